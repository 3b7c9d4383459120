package redact

import "strings"

// at returns s[i], or 0 outside s.
func at(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// skip returns the end of the run of class that starts at i.
func skip(s string, i int, class func(byte) bool) int {
	for i < len(s) && class(s[i]) {
		i++
	}
	return i
}

// skipBack returns the start of the run of class that ends at i.
func skipBack(s string, i int, class func(byte) bool) int {
	for i > 0 && class(s[i-1]) {
		i--
	}
	return i
}

// clip ends s at most n bytes after i. Looking no further before deciding
// keeps the whole scan linear.
func clip(s string, i, n int) string { return s[:min(len(s), i+n)] }

// startsWord reports whether a run of class starts at i. The letter that ends
// a terminal colour code or a written \n belongs to no word.
func startsWord(s string, i int, class func(byte) bool) bool {
	switch c := at(s, i-1); c {
	case 'n', 'r', 't':
		return isBackslash(at(s, i-2))
	case 'm':
		params := skipBack(s, i-1, func(c byte) bool { return isDigit(c) || c == ';' })
		return strings.HasSuffix(s[:params], "\x1b[")
	default:
		return !class(c)
	}
}

func has(s string, class func(byte) bool) bool {
	return skip(s, 0, func(c byte) bool { return !class(c) }) < len(s)
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

func hasSuffixFold(s, suffix string) bool {
	return len(s) >= len(suffix) && strings.EqualFold(s[len(s)-len(suffix):], suffix)
}

func isLower(c byte) bool     { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool     { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool    { return isLower(c | 0x20) }
func isDigit(c byte) bool     { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool     { return isLetter(c) || isDigit(c) }
func isHex(c byte) bool       { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
func isBlank(c byte) bool     { return c == ' ' || c == '\t' }
func isSpace(c byte) bool     { return isBlank(c) || c == '\n' || c == '\r' }
func isQuote(c byte) bool     { return c == '"' || c == '\'' || c == '`' }
func isBackslash(c byte) bool { return c == '\\' }
func isBase64(c byte) bool    { return isAlnum(c) || c == '+' || c == '/' || c == '=' }
func isBase64URL(c byte) bool { return isAlnum(c) || c == '-' || c == '_' }
func isName(c byte) bool      { return isBase64URL(c) || c == '.' }
func isToken68(c byte) bool   { return isName(c) || isBase64(c) || c == '~' }
