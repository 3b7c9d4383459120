package picture

import (
	"encoding/binary"
	"image"
	"runtime"
	"sync"
)

// Fit shrinks the frame until neither side is longer than side. Each new pixel
// is the mean of the area that it covers, so that thin strokes fade and do not
// vanish.
func (f Frame) Fit(side int) Frame {
	longest := max(f.Width, f.Height)
	if longest <= side {
		return f
	}
	shrink := func(length int) int { return max(1, (length*side+longest/2)/longest) }
	small := New(image.Pt(shrink(f.Width), shrink(f.Height)))
	columns, rows := spans(f.Width, small.Width), spans(f.Height, small.Height)
	inBands(small.Height, bandsFor(f), func(_, top, bottom int) {
		sums := make([]uint64, f.Width)
		for y := top; y < bottom; y++ {
			clear(sums)
			for i, weight := range rows[y].weights {
				addRow(sums, f.row(rows[y].first+i), weight)
			}
			shrinkRow(small.row(y), sums, columns)
		}
	})
	return small
}

// The three colours of a pixel are summed at once, in lanes of 20 bits: 8 for a
// colour and 12 for its weight.
const (
	laneBits   = 20
	weightBits = 12
	eachLane   = 1 | 1<<laneBits | 1<<(2*laneBits)
)

func addRow(sums []uint64, row []byte, weight uint64) {
	for x := range sums {
		pixel := uint64(binary.LittleEndian.Uint32(row[x*BytesPerPixel:]))
		sums[x] += weight * (pixel&0xff | pixel&0xff00<<(laneBits-8) | pixel&0xff0000<<(2*laneBits-16))
	}
}

func shrinkRow(row []byte, sums []uint64, columns []span) {
	for x, column := range columns {
		var sum uint64
		for i, weight := range column.weights {
			sum += weight * mean(sums[column.first+i])
		}
		lanes := mean(sum)
		binary.LittleEndian.PutUint32(row[x*BytesPerPixel:], uint32(lanes&0xff|lanes>>(laneBits-8)&0xff00|lanes>>(2*laneBits-16)&0xff0000))
	}
}

func mean(sum uint64) uint64 {
	return (sum + eachLane<<(weightBits-1)) >> weightBits & (0xff * eachLane)
}

// span is the old pixels that one new pixel covers. Its weights add up to exactly
// 1<<weightBits, so that a flat colour stays what it was.
type span struct {
	first   int
	weights []uint64
}

func spans(from, to int) []span {
	all := make([]span, to)
	for i := range all {
		// In these units an old pixel is to long, and a new one from.
		start, given := i*from, 0
		all[i].first = start / to
		for old := all[i].first; old*to < start+from; old++ {
			upToHere := min((old+1)*to-start, from) << weightBits / from
			all[i].weights = append(all[i].weights, uint64(upToHere-given))
			given = upToHere
		}
	}
	return all
}

// bandsFor says how many cores are worth waking for a frame.
func bandsFor(f Frame) int {
	const pixelsPerBand, most = 1 << 17, 8
	return max(1, min(runtime.GOMAXPROCS(0), f.Width*f.Height/pixelsPerBand, f.Height, most))
}

// inBands shares rows out among goroutines.
func inBands(rows, bands int, work func(band, top, bottom int)) {
	var working sync.WaitGroup
	for band := 1; band < bands; band++ {
		working.Go(func() { work(band, rows*band/bands, rows*(band+1)/bands) })
	}
	work(0, 0, rows/bands)
	working.Wait()
}
