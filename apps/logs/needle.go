package logs

import (
	"bytes"
	"encoding/binary"
)

const (
	gramSize = 4
	// mostGrams keeps a long needle from filling its table.
	mostGrams = 32
	gramBits  = 11
)

// A needle is a value to search much text for. bytes.Index stops at every
// occurrence of the first byte, which for a few secrets costs more than all the
// rest of a capture. A needle samples the text instead, at such a stride that
// every occurrence holds a sample, and searches only near those that it knows.
type needle struct {
	value  []byte
	stride int
	// grams has a bit set for each of the first stride runs of gramSize bytes.
	grams [1 << gramBits / 64]uint64
}

// newNeedle needs a value of at least gramSize bytes.
func newNeedle(value string) *needle {
	n := &needle{value: []byte(value), stride: min(len(value)-gramSize+1, mostGrams)}
	for i := range n.stride {
		hash := hashGram(n.value[i : i+gramSize])
		n.grams[hash/64] |= 1 << (hash % 64)
	}
	return n
}

func hashGram(gram []byte) uint32 {
	const scatter = 0x9E3779B1 // 2³² over the golden ratio
	return binary.LittleEndian.Uint32(gram) * scatter >> (32 - gramBits)
}

// index returns where the value first occurs in text, or -1.
func (n *needle) index(text []byte) int {
	for at, stride := n.stride-1, n.stride; at+gramSize <= len(text); at += stride {
		if hash := hashGram(text[at : at+gramSize]); n.grams[hash/64]&(1<<(hash%64)) == 0 {
			continue
		}
		from := at - stride + 1
		if i := bytes.Index(text[from:min(at+len(n.value), len(text))], n.value); i >= 0 {
			return from + i
		}
	}
	return -1
}
