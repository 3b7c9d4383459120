package cli

import (
	"strings"
	"unicode"
)

// bashLine is a command line up to the cursor. bash hands it over as it was
// typed, and inserts what it gets back with no quoting of its own.
type bashLine struct {
	// words have lost their quotes. The last is being typed, and may be empty.
	words []string
	// quote is the quotation mark that is still open, or 0.
	quote rune
	// replaced is the end of the line, which bash takes for the word being typed.
	replaced string
}

// splitBash removes quotes and expands nothing. A shell parser would refuse a
// line that is half typed.
func splitBash(text, replaced string) bashLine {
	b := bashLine{replaced: replaced}
	var word strings.Builder
	begun, escaped := false, false
	for _, r := range text {
		switch {
		case escaped:
			if b.quote == '"' && !strings.ContainsRune("$`\"\\", r) {
				word.WriteByte('\\')
			}
			word.WriteRune(r)
			escaped = false
		case r == '\\' && b.quote != '\'':
			escaped = true
		case r == b.quote:
			b.quote = 0
		case b.quote != 0:
			word.WriteRune(r)
		case r == '\'' || r == '"':
			b.quote = r
		case r == ' ' || r == '\t' || r == '\n':
			if begun {
				b.words = append(b.words, word.String())
			}
			word.Reset()
			begun = false
			continue
		default:
			word.WriteRune(r)
		}
		begun = true
	}
	if b.words = append(b.words, word.String()); escaped {
		b.replaced = strings.TrimSuffix(replaced, `\`)
	}
	return b
}

// replacement makes the last word into value, which it is the start of.
func (b bashLine) replacement(value string) string {
	text := b.replaced
	for _, r := range value[len(b.words[len(b.words)-1]):] {
		switch {
		case b.quote == '\'' && r == '\'':
			text += `'\''`
		case b.quote == '"' && r == '!':
			text += `"\!"`
		case b.quote == '"' && strings.ContainsRune("$`\"\\", r),
			b.quote == 0 && r <= unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.,/+%", r):
			text += `\` + string(r)
		default:
			text += string(r)
		}
	}
	// bash closes the quotation, unless the text already ends in its mark.
	if b.quote != 0 && strings.HasSuffix(text, string(b.quote)) {
		text += string(b.quote)
	}
	return text
}
