package logs

import (
	"strings"
	"unicode/utf16"
)

const (
	mostStyles = 64
	// longestCodes holds a 24-bit colour each for the text and its background.
	longestCodes = 48
	// styleOverhead covers a Style's keys, offset and punctuation, and the list's own key.
	styleOverhead = len(`,"styles":[{"at":99999,"codes":""}]`)
)

// Style is a change of colour or emphasis within a line.
type Style struct {
	// At counts the UTF-16 units of the text before it, as a browser does.
	At int `json:"at"`
	// Codes are the parameters of an ECMA-48 SGR sequence, such as "1;31".
	Codes string `json:"codes"`
}

// stylesOf finds the styles of plain(line). They travel beside the text, since
// inside it they could hide a credential from the scrubber.
func stylesOf(line string) (styles []Style) {
	for at := 0; len(styles) < mostStyles; {
		start := strings.IndexByte(line, escape)
		if start < 0 {
			break
		}
		for _, r := range plain(line[:start]) {
			at += utf16.RuneLen(r)
		}
		end := start + escapeLength(line[start:])
		codes, opens := strings.CutPrefix(line[start:end], "\x1b[")
		codes, closes := strings.CutSuffix(codes, "m")
		if opens && closes && len(codes) <= longestCodes && skipRange(codes, 0, '0', ';') == len(codes) {
			styles = append(styles, Style{at, codes})
		}
		line = line[end:]
	}
	return styles
}
