package redact

import "strings"

// maxJudged is how much of a value is read before deciding whether it is a secret.
const maxJudged = 128

// assignment finds the value that the ':' or '=' at i gives to a secret name.
func assignment(s string, i int) span {
	nameEnd := skipBack(s, i, isBlank)
	if isQuote(at(s, nameEnd-1)) {
		nameEnd = skipBack(s, nameEnd-1, isBackslash)
	}
	nameStart := skipBack(s, nameEnd, isName)
	name := s[nameStart:nameEnd]
	k := secretKind(name)
	if k == ordinary || s[i] == ':' && at(s, nameStart-1) == '/' { // "/etc/passwd: not found"
		return span{}
	}
	start := i + 1
	switch s[i:min(i+2, len(s))] {
	case "==", "::":
		return span{}
	case ":=", "=>":
		start++
	}
	// NAME=value is data. The looser forms are also how prose and source code read.
	tight := s[i] == '=' && start == i+1 && !isBlank(at(s, i-1))
	if !tight {
		start = skip(s, start, isBlank)
	}
	prose := s[i] == ':' && nameEnd == i && !has(name, func(c byte) bool { return !isLetter(c) }) &&
		!has(name[1:], isUpper) && at(s, nameStart-1) == ' ' && isLetter(at(s, nameStart-2))

	if value, ok := quotedValue(s, start); ok {
		text := s[value.start:value.end]
		if placeholder(text) || prose && k != password && !opaque(text) {
			return span{}
		}
		return value
	}
	return bareValue(s, start, k, tight, prose)
}

// quotedValue finds the inside of the string at i. Its quotes may be escaped,
// as in JSON inside JSON, and it may open a list. An open string ends with its line.
func quotedValue(s string, i int) (span, bool) {
	if at(s, i) == '[' {
		i++
	}
	open := skip(s, i, isBackslash)
	if !isQuote(at(s, open)) {
		return span{}, false
	}
	quote := s[i : open+1]
	end := open + 1
	for end < len(s) && s[end] != '\n' && !strings.HasPrefix(s[end:], quote) {
		if s[end] == '\\' {
			end = skip(s, end, isBackslash) - 1 + (skip(s, end, isBackslash)-end)%2
		}
		end++
	}
	return span{open + 1, min(end, len(s))}, true
}

func bareValue(s string, start int, k kind, tight, prose bool) span {
	inValue := func(c byte) bool { return c > ' ' && c != '"' && (k == password || !isQuote(c) && c != '&') }
	wordAt := func(i int) string { return s[i:skip(clip(s, i, maxJudged), i, inValue)] }
	word := wordAt(start)
	if k != password && authScheme(word) && at(s, start+len(word)) == ' ' && !prose {
		start += len(word) + 1
		word = wordAt(start)
	}
	if placeholder(word) || !has(word, func(c byte) bool { return isAlnum(c) || c >= 0x80 }) {
		return span{}
	}
	if k == cookie && strings.Contains(word, "=") {
		return span{start, skip(s, start, func(c byte) bool { return c >= ' ' && c != '\'' })}
	}
	if !opaque(word) {
		trimmed := strings.TrimRight(word, ",;.)}")
		endsLine := at(s, start+len(word)) < ' '
		if keyword(trimmed) || !tight && code(trimmed) || prose && (k != password || !endsLine) {
			return span{}
		}
	}
	end := skip(s, start, inValue)
	return span{start, skipBack(s, end, func(c byte) bool { return c == ',' || c == ';' || c == '\\' })}
}

// authScheme reports whether word only announces the credential that follows it.
func authScheme(word string) bool {
	return oneOf(word, "bearer", "basic", "token", "negotiate", "ntlm", "apikey", "api-key", "key", "bot", "oauth", "dpop", "jwt", "ssws")
}

// placeholder reports whether value only stands for a secret.
func placeholder(value string) bool {
	switch at(value, 0) {
	case '$':
		name := strings.TrimRight(value[1:], ",;'")
		return at(name, 0) == '{' || at(name, 0) == '(' || isUpper(at(name, 0)) && !has(name, isLower)
	case '<':
		return strings.Contains(value, ">") || !has(value, isDigit)
	case '%':
		return len(value) == len("%s")
	}
	return strings.HasPrefix(value, Mask) || strings.HasPrefix(value, "{{") || value != "" && strings.Trim(value, "*") == ""
}

// opaque reports whether value looks generated rather than written.
func opaque(value string) bool {
	if strings.ContainsAny(value, " ([{") || at(value, 0) == '/' {
		return false
	}
	return len(value) >= 6 && has(value, isDigit) && has(value, isLetter) || len(value) >= 24 && !strings.Contains(value, ".")
}

// keyword reports whether word states a type or a condition.
func keyword(word string) bool {
	return oneOf(word, "true", "false", "yes", "no", "null", "nil", "none", "undefined", "eof", "string", "str", "bool",
		"boolean", "await", "new", "required", "missing", "invalid", "expired", "empty", "not", "unset")
}

// code reports whether word is an expression, such as req.token or getToken().
func code(word string) bool {
	end := skip(word, 0, func(c byte) bool { return isLetter(c) || c == '_' || c == '.' || c == '&' })
	if end == len(word) {
		return strings.Contains(word, ".")
	}
	return strings.IndexByte("([{<", word[end]) >= 0
}
