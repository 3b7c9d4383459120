// Package dnslabel turns people's names for things into DNS labels.
package dnslabel

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Max is the length of the longest label.
const Max = 63

// Of keeps the letters and digits of text, without their accents, and joins the
// runs with hyphens. The label has at most limit characters, and may be empty.
func Of(text string, limit int) string {
	plain := strings.Map(func(r rune) rune {
		switch r = unicode.ToLower(r); {
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			return r
		case unicode.Is(unicode.Mn, r):
			return -1
		}
		return ' '
	}, norm.NFD.String(text))
	label := strings.Join(strings.Fields(plain), "-")
	return strings.TrimSuffix(label[:min(len(label), limit)], "-")
}
