package picture

import "encoding/binary"

const adlerModulus = 65521

// checksum is the Adler-32 of a stretch of bytes, in a form that can be joined to
// the next stretch's. hash/adler32 cannot do that, and takes a byte at a time.
type checksum struct {
	length uint64
	// plain is the sum of the bytes, and weighted counts each once for every
	// byte from it to the end.
	plain, weighted uint64
}

func (c *checksum) join(next checksum) {
	c.weighted = (c.weighted + next.length*c.plain + next.weighted) % adlerModulus
	c.plain = (c.plain + next.plain) % adlerModulus
	c.length += next.length
}

// add takes up to a megabyte. It multiplies four bytes at once, each in 16 bits,
// by weights that leave their sum in the top 16.
func (c *checksum) add(data []byte) {
	const (
		alternate   = 0x00ff00ff00ff00ff
		once        = 0x0001000100010001
		evenWeights = 0x0008000600040002
		oddWeights  = 0x0007000500030001
	)
	length := uint64(len(data))
	var plain, weighted uint64
	for ; len(data) >= 8; data = data[8:] {
		word := binary.LittleEndian.Uint64(data)
		even, odd := word&alternate, word>>8&alternate
		weighted += 8*plain + (even*evenWeights+odd*oddWeights)>>48
		plain += (even + odd) * once >> 48
	}
	for _, b := range data {
		plain += uint64(b)
		weighted += plain
	}
	c.join(checksum{length, plain, weighted})
}

func (c checksum) adler32() uint32 {
	return uint32((c.weighted+c.length)%adlerModulus<<16 | (c.plain+1)%adlerModulus)
}
