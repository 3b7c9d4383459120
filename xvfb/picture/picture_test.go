package picture

import (
	"bytes"
	"flag"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

// painted mixes rows that are flat, noisy and repeated.
func painted(size image.Point, seed uint64) Frame {
	f, random := New(size), rand.New(rand.NewPCG(seed, 0))
	for y := range f.Height {
		row := f.row(y)
		switch kind := random.IntN(3); {
		case kind == 0 && y > 0:
			copy(row, f.row(y-1))
		case kind == 1:
			copy(row, bytes.Repeat([]byte{byte(y), 0xff, 0x80, 0x55}, f.Width))
			row[random.IntN(len(row))]++
		default:
			for i := range row {
				row[i] = byte(random.Uint32())
			}
		}
	}
	return f
}

func anyFrame(t *rapid.T) Frame {
	side := rapid.IntRange(1, 200)
	return painted(image.Pt(side.Draw(t, "width"), side.Draw(t, "height")), rapid.Uint64().Draw(t, "seed"))
}

func anyPoint(t *rapid.T, f Frame) image.Point {
	return image.Pt(rapid.IntRange(0, f.Width-1).Draw(t, "x"), rapid.IntRange(0, f.Height-1).Draw(t, "y"))
}

func (f Frame) at(x, y int) color.RGBA {
	pixel := f.row(y)[x*BytesPerPixel:]
	return color.RGBA{pixel[2], pixel[1], pixel[0], 0xff}
}

func wantLossless(t rapid.TB, e *Encoder, f Frame) {
	decoded, err := png.Decode(bytes.NewReader(e.PNG(f)))
	if err != nil || decoded.Bounds() != f.Bounds() {
		t.Fatalf("%v does not decode: %v", f.Bounds(), err)
	}
	for y := range f.Height {
		for x := range f.Width {
			if got := decoded.(*image.RGBA).RGBAAt(x, y); got != f.at(x, y) {
				t.Fatalf("at %d,%d: got %v, want %v", x, y, got, f.at(x, y))
			}
		}
	}
}

func TestPNGIsLossless(t *testing.T) {
	var e Encoder
	wantLossless(t, &e, painted(image.Pt(1001, 703), 1)) // Several bands.
	rapid.Check(t, func(t *rapid.T) {
		f := anyFrame(t)
		wantLossless(t, &e, f.Crop(image.Rectangle{anyPoint(t, f), f.Bounds().Max}))
	})
}

func TestFitKeepsFlatColours(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, side := anyFrame(t), rapid.IntRange(1, 220).Draw(t, "side")
		copy(f.Pix, bytes.Repeat(rapid.SliceOfN(rapid.Byte(), 4, 4).Draw(t, "colour"), f.Width*f.Height))
		small := f.Fit(side)
		if max(small.Width, small.Height) != min(side, max(f.Width, f.Height)) {
			t.Fatalf("%v became %v", f.Bounds(), small.Bounds())
		}
		if at := anyPoint(t, small); small.at(at.X, at.Y) != f.at(0, 0) {
			t.Fatalf("%v became %v", f.at(0, 0), small.at(at.X, at.Y))
		}
	})
}

func TestFitAverages(t *testing.T) {
	f := Over([]byte{0, 0, 240, 0, 0, 90, 0, 0, 30, 0, 0, 0}, image.Pt(3, 1)).Fit(2)
	if left, right := f.at(0, 0), f.at(1, 0); left != (color.RGBA{160, 30, 0, 255}) || right != (color.RGBA{0, 30, 20, 255}) {
		t.Errorf("got %v and %v", left, right)
	}
}

func TestChangesCoverEachChangeOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := anyFrame(t)
		after := Over(bytes.Clone(before.Pix), before.Bounds().Max)
		touched := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) image.Point { return anyPoint(t, before) }), 0, 6).Draw(t, "touched")
		for _, p := range touched {
			after.row(p.Y)[p.X*BytesPerPixel]++
		}
		changes, area := Changes(before, after), 0
		for _, r := range changes {
			area += r.Dx() * r.Dy()
		}
		if area > len(touched)*tile*tile {
			t.Fatalf("%v is too much for %v", changes, touched)
		}
		for _, p := range touched {
			covers := 0
			for _, r := range changes {
				if p.In(r) && r.In(before.Bounds()) {
					covers++
				}
			}
			if covers != 1 {
				t.Fatalf("%v is in %d of %v", p, covers, changes)
			}
		}
	})
}
