package picture

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/klauspost/compress/flate"
)

// The row filters of PNG that are used.
const (
	filterNone = 0
	filterSub  = 1
	filterUp   = 2
)

// batchBytes is how much is converted before it is compressed, and so stays in the cache.
const batchBytes = 64 << 10

// Encoder writes lossless PNGs, about ten times as fast as image/png. It keeps
// its buffers from one frame to the next, and is not safe for concurrent use.
type Encoder struct{ bands []*band }

// band compresses some rows. Its output ends on a byte, so that the bands of a
// frame join into one deflate stream.
type band struct {
	deflater   *flate.Writer
	rows       []byte
	compressed bytes.Buffer
	sum        checksum
}

// PNG encodes a frame.
func (e *Encoder) PNG(f Frame) []byte {
	count := bandsFor(f)
	for len(e.bands) < count {
		e.bands = append(e.bands, new(band))
	}
	inBands(f.Height, count, func(i, top, bottom int) { e.bands[i].compress(f, top, bottom) })

	const zlibHeader, lastBlock, eightBitRGB = "\x78\x01", "\x01\x00\x00\xff\xff", "\x08\x02\x00\x00\x00"
	data := [][]byte{[]byte(zlibHeader)}
	var sum checksum
	for _, b := range e.bands[:count] {
		data = append(data, b.compressed.Bytes())
		sum.join(b.sum)
	}
	data = append(data, []byte(lastBlock), bigEndian(sum.adler32()))

	png := []byte("\x89PNG\r\n\x1a\n")
	png = appendChunk(png, "IHDR", bigEndian(uint32(f.Width)), bigEndian(uint32(f.Height)), []byte(eightBitRGB))
	png = appendChunk(png, "IDAT", data...)
	return appendChunk(png, "IEND")
}

func bigEndian(n uint32) []byte { return binary.BigEndian.AppendUint32(nil, n) }

func appendChunk(png []byte, kind string, parts ...[]byte) []byte {
	const framing = 12
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	png = binary.BigEndian.AppendUint32(slices.Grow(png, length+2*framing), uint32(length))
	start := len(png)
	png = append(png, kind...)
	for _, part := range parts {
		png = append(png, part...)
	}
	return binary.BigEndian.AppendUint32(png, crc32.ChecksumIEEE(png[start:]))
}

// compress ignores the deflater's errors, which only a failing writer causes.
func (b *band) compress(f Frame, top, bottom int) {
	b.compressed.Reset()
	b.compressed.Grow(f.Width * (bottom - top)) // Enough for a screen full of text.
	if b.deflater == nil {
		b.deflater, _ = flate.NewWriter(&b.compressed, flate.BestSpeed)
	} else {
		b.deflater.Reset(&b.compressed)
	}
	b.sum = checksum{}
	length := 1 + 3*f.Width
	b.rows = slices.Grow(b.rows[:0], batchBytes+length+spill)
	for y := top; y < bottom; y++ {
		b.rows = b.rows[:len(b.rows)+length]
		line := b.rows[len(b.rows)-length:]
		if y > 0 && bytes.Equal(f.row(y), f.row(y-1)) {
			clear(line)
			line[0] = filterUp
			b.sum.add(line[:1])
			b.sum.join(checksum{length: uint64(length - 1)})
		} else {
			convert(line, f.row(y))
			b.sum.add(line)
		}
		if len(b.rows) >= batchBytes || y == bottom-1 {
			_, _ = b.deflater.Write(b.rows)
			b.rows = b.rows[:0]
		}
	}
	_ = b.deflater.Flush()
}

// spill is how far past the end of a line convert may write.
const spill = 8

// convert writes a row of pixels as a line of PNG: its filter, then RGB.
func convert(line, row []byte) {
	out := line[1 : len(line)+spill]
	if isFlat(row) {
		line[0] = filterNone
		for ; len(row) >= 8 && len(out) >= 8; row, out = row[8:], out[6:] {
			pair := binary.BigEndian.Uint64(row)
			binary.LittleEndian.PutUint64(out, pair>>40|pair&0xffffff00<<16)
		}
		if len(row) > 0 {
			binary.LittleEndian.PutUint32(out, binary.BigEndian.Uint32(row)>>8)
		}
		return
	}
	line[0] = filterSub
	const high = 0x80808080 // With these bits set aside, no byte borrows from the next.
	for left := uint32(0); len(row) >= 4 && len(out) >= 4; row, out = row[4:], out[3:] {
		pixel := binary.BigEndian.Uint32(row) >> 8
		binary.LittleEndian.PutUint32(out, ((pixel|high)-left&^high)^(pixel^^left)&high)
		left = pixel
	}
}

// isFlat tells a row of an interface, which compresses best as it is, from a row
// of a photograph, where few pixels equal their neighbour.
func isFlat(row []byte) bool {
	const step = 31 * BytesPerPixel
	same, looked := 0, 0
	for at := 0; at+8 <= len(row); at += step {
		if looked++; binary.LittleEndian.Uint32(row[at:]) == binary.LittleEndian.Uint32(row[at+4:]) {
			same++
		}
	}
	return 4*same >= looked
}
