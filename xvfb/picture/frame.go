// Package picture scales, compares and encodes a display's pixels.
package picture

import (
	"bytes"
	"image"
)

// BytesPerPixel counts blue, green, red and one unused byte, as X lays them out.
const BytesPerPixel = 4

// tile is the side of the squares that Changes compares.
const tile = 64

// Frame is a rectangle of pixels. It does not own them.
type Frame struct {
	Pix           []byte
	Stride        int
	Width, Height int
}

// Over lays a frame of the size over the start of pix.
func Over(pix []byte, size image.Point) Frame {
	return Frame{Pix: pix[:size.X*size.Y*BytesPerPixel], Stride: size.X * BytesPerPixel, Width: size.X, Height: size.Y}
}

// New makes a black frame.
func New(size image.Point) Frame { return Over(make([]byte, size.X*size.Y*BytesPerPixel), size) }

// Bounds starts at the origin.
func (f Frame) Bounds() image.Rectangle { return image.Rect(0, 0, f.Width, f.Height) }

// Crop returns a part of the frame, which shares its pixels.
func (f Frame) Crop(r image.Rectangle) Frame {
	return Frame{Pix: f.Pix[r.Min.Y*f.Stride+r.Min.X*BytesPerPixel:], Stride: f.Stride, Width: r.Dx(), Height: r.Dy()}
}

func (f Frame) row(y int) []byte { return f.Pix[y*f.Stride:][:f.Width*BytesPerPixel] }

// Changes returns disjoint rectangles that cover every pixel in which two frames
// of one size differ.
func Changes(before, after Frame) (changes []image.Rectangle) {
	for top := 0; top < after.Height; top += tile {
		for _, run := range changedRuns(before, after, top) {
			changes = joinBelow(changes, run)
		}
	}
	return changes
}

// changedRuns gives the runs of changed tiles in one row of tiles.
func changedRuns(before, after Frame, top int) (runs []image.Rectangle) {
	changed := make([]bool, (after.Width+tile-1)/tile)
	for y := top; y < min(top+tile, after.Height); y++ {
		was, is := before.row(y), after.row(y)
		if bytes.Equal(was, is) {
			continue
		}
		for i := range changed {
			from, to := i*tile*BytesPerPixel, min((i+1)*tile*BytesPerPixel, len(is))
			changed[i] = changed[i] || !bytes.Equal(was[from:to], is[from:to])
		}
	}
	for i := range changed {
		square := image.Rect(i*tile, top, (i+1)*tile, top+tile).Intersect(after.Bounds())
		switch {
		case changed[i] && i > 0 && changed[i-1]:
			runs[len(runs)-1].Max = square.Max
		case changed[i]:
			runs = append(runs, square)
		}
	}
	return runs
}

// joinBelow adds run, as part of the rectangle above it if that is as wide.
func joinBelow(changes []image.Rectangle, run image.Rectangle) []image.Rectangle {
	for i, above := range changes {
		if above.Max.Y == run.Min.Y && above.Min.X == run.Min.X && above.Max.X == run.Max.X {
			changes[i].Max = run.Max
			return changes
		}
	}
	return append(changes, run)
}
