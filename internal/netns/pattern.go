package netns

import (
	"regexp"
	"strings"
)

// narrow turns a -run pattern into one for a single top-level test, and those
// of its subtests that the pattern asks for.
func narrow(pattern, test string) string {
	var kept []string
	for _, alternative := range split(pattern, '|') {
		levels := split(alternative, '/')
		if matched, _ := regexp.MatchString(levels[0], test); matched { // The testing package has compiled it.
			levels[0] = "^" + regexp.QuoteMeta(test) + "$"
			kept = append(kept, strings.Join(levels, "/"))
		}
	}
	return strings.Join(kept, "|")
}

// split cuts where go test does: at a separator that is not escaped, nor within
// brackets or parentheses.
func split(pattern string, separator byte) (parts []string) {
	start, depth, inClass := 0, 0, false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case inClass:
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == separator && depth == 0:
			parts, start = append(parts, pattern[start:i]), i+1
		}
	}
	return append(parts, pattern[start:])
}
