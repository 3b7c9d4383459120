package logs

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const escape = '\x1b'

// plain returns a line as valid UTF-8 with nothing that a terminal would obey,
// tabs aside.
func plain(line string) string {
	start := skipRange(line, 0, ' ', '~')
	if start == len(line) {
		return line
	}
	var out strings.Builder
	out.Grow(len(line))
	out.WriteString(line[:start])
	for rest := line[start:]; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case r == escape:
			size = escapeLength(rest)
		case r == '\t' || !unicode.IsControl(r):
			out.WriteRune(r)
		}
		end := skipRange(rest, size, ' ', '~')
		out.WriteString(rest[size:end])
		rest = rest[end:]
	}
	return out.String()
}

// escapeLength measures the ECMA-48 sequence that text starts with, which may
// be unfinished.
func escapeLength(text string) int {
	if len(text) == 1 {
		return 1
	}
	var final int
	switch text[1] {
	case '[':
		final = skipRange(text, 2, ' ', '?')
	case ']', 'P', 'X', '^', '_':
		// A string, such as a title or a link, ends at a bell or at the next sequence.
		if n := strings.IndexAny(text[2:], "\a\x1b"); n >= 0 {
			return 2 + n
		}
		return len(text)
	default:
		final = skipRange(text, 1, ' ', '/')
	}
	return skipRange(text[:min(final+1, len(text))], final, '0', '~')
}

// skipRange returns the end of the run of bytes from low to high that starts at i.
func skipRange(text string, i int, low, high byte) int {
	for i < len(text) && low <= text[i] && text[i] <= high {
		i++
	}
	return i
}
