package browser

import (
	"image"
	"image/color"
	"strings"

	"github.com/boombuler/barcode/qr"
)

// margin is the light border that a scanner needs, in modules.
const margin = 4

// QRCode draws a link in block characters, light on dark, two modules to each.
// It is empty if the link is too long for one.
func QRCode(link string) string {
	code, err := qr.Encode(link, qr.L, qr.Unicode)
	if err != nil {
		return ""
	}
	dark := func(x, y int) bool { return image.Pt(x, y).In(code.Bounds()) && code.At(x, y) == color.Black }
	size := code.Bounds().Dx()
	var lines []string
	for y := -margin; y < size+margin; y += 2 {
		var line strings.Builder
		for x := -margin; x < size+margin; x++ {
			line.WriteString(block(dark(x, y), dark(x, y+1)))
		}
		lines = append(lines, line.String())
	}
	return strings.Join(lines, "\n")
}

func block(darkAbove, darkBelow bool) string {
	switch {
	case darkAbove && darkBelow:
		return " "
	case darkAbove:
		return "▄"
	case darkBelow:
		return "▀"
	}
	return "█"
}
