package cli

import (
	"bytes"
	"hash/crc32"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/berth/berth/command"
)

const columnGap = 2

func (s stream) render(out *bytes.Buffer, block command.Block) {
	if block.Picture && s.width == 0 {
		return
	}
	if block.Header != nil {
		s.renderTable(out, block)
		return
	}
	for _, text := range block.Rows[0] {
		out.WriteString(s.paint(text))
	}
	out.WriteByte('\n')
}

// renderTable aligns by itself, since text/tabwriter counts colour codes as text
// and a wide character as one column.
func (s stream) renderTable(out *bytes.Buffer, table command.Block) {
	header := make([]command.Text, len(table.Header))
	for i, title := range table.Header {
		header[i] = command.Faint.Of(title)
	}
	rows := append([][]command.Text{header}, table.Rows...)
	widths := make([]int, len(header))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], columns(cell.Value))
		}
	}
	for _, row := range rows {
		owed := 0 // Padding waits for a cell, so that no line ends in spaces.
		for i, cell := range row {
			if cell.Value != "" {
				out.WriteString(strings.Repeat(" ", owed) + s.paint(cell))
				owed = 0
			}
			owed += widths[i] - columns(cell.Value) + columnGap
		}
		out.WriteByte('\n')
	}
}

func columns(text string) (count int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			count += 2
		case !unicode.Is(unicode.Mn, r):
			count++
		}
	}
	return count
}

func (s stream) paint(text command.Text) string {
	if text.Tone == command.Verbatim {
		return text.Value
	}
	value := strings.Map(disarm, text.Value)
	if code := colourOf(text); s.colour && code != "" {
		return "\x1b[" + code + "m" + value + "\x1b[0m"
	}
	return value
}

// disarm keeps an app's output, or a name in a manifest, from driving the terminal.
func disarm(r rune) rune {
	if unicode.IsControl(r) && r != '\t' && r != '\n' {
		return unicode.ReplacementChar
	}
	return r
}

func colourOf(text command.Text) string {
	switch text.Tone {
	case command.Strong:
		return "1"
	case command.Faint:
		return "2"
	case command.Good:
		return "32"
	case command.Caution:
		return "33"
	case command.Bad:
		return "31"
	case command.Stark:
		return "97;40"
	case command.Label:
		palette := [...]string{"36", "35", "34", "32", "33", "96", "95", "94"}
		return palette[crc32.ChecksumIEEE([]byte(strings.TrimSpace(text.Value)))%uint32(len(palette))]
	}
	return ""
}
