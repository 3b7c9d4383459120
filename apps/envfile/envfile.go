// Package envfile reads env files. The libraries for this expand "$", which
// corrupts passwords, or quote the file in their errors, which leaks them.
package envfile

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/apps/textfile"
)

// Var is one assignment.
type Var struct{ Name, Value string }

// Read parses the file at path.
func Read(path string) ([]Var, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(text)
}

// Parse returns the assignments in order. Its error is a *textfile.LineError.
func Parse(text string) (vars []Var, _ error) {
	for rest := text; rest != ""; {
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
		if line, after, _ := strings.Cut(rest, "\n"); line == "" || line[0] == '#' {
			rest = after
			continue
		}
		v, after, reason := assignment(rest)
		if reason != "" {
			return nil, &textfile.LineError{Line: 1 + strings.Count(text[:len(text)-len(rest)], "\n"), Reason: reason}
		}
		vars, rest = append(vars, v), after
	}
	return vars, nil
}

// assignment parses the assignment that text starts with, or says why it cannot.
func assignment(text string) (v Var, rest, reason string) {
	line, rest, _ := strings.Cut(text, "\n")
	left, right, found := strings.Cut(line, "=")
	if !found {
		return v, "", "is not KEY=value"
	}
	words := strings.Fields(left)
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	if len(words) != 1 || !validName(words[0]) {
		return v, "", `has no valid name before its "="`
	}
	v.Name = words[0]

	value := strings.TrimLeftFunc(right, unicode.IsSpace)
	if value == "" || strings.IndexByte("\"'`", value[0]) < 0 {
		if v.Value = strings.TrimSpace(withoutComment(right)); inCurlyQuotes(v.Value) {
			return v, "", "has curly quotes around its value; use straight ones"
		}
		return v, rest, ""
	}
	v.Value, rest, found = unquote(text[len(line)-len(value):])
	if !found {
		return v, "", "opens a quote that is never closed"
	}
	trailing, rest, _ := strings.Cut(rest, "\n")
	// In "a"#b" the "#" is part of a value that has a quote in it.
	inValue := strings.HasPrefix(trailing, "#") && strings.Contains(trailing, value[:1])
	if trailing = strings.TrimSpace(trailing); inValue || trailing != "" && trailing[0] != '#' {
		return v, "", "has text after its closing quote; put a value that holds quotes in the other kind"
	}
	return v, rest, ""
}

// inCurlyQuotes knows the work of an editor that turns quotes into typographic ones.
func inCurlyQuotes(value string) bool {
	first, size := utf8.DecodeRuneInString(value)
	last, _ := utf8.DecodeLastRuneInString(value[size:])
	return strings.ContainsRune("“”„‘’", first) && strings.ContainsRune(`“”‘’"'`, last)
}

// isWindowsPath reports whether text starts as C:\temp does, with a backslash
// that was not doubled and so is no escape.
func isWindowsPath(text string) bool {
	return len(text) > 3 && unicode.IsLetter(rune(text[0])) && text[1:3] == `:\` && text[3] != '\\' && text[3] != '"'
}

func validName(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-:", r)
	})
}

// withoutComment cuts at a "#" that follows a blank, so that "a#b" stays whole.
func withoutComment(value string) string {
	for i := 1; i < len(value); i++ {
		if value[i] == '#' && (value[i-1] == ' ' || value[i-1] == '\t') {
			return value[:i]
		}
	}
	return value
}

// unquote reads the quoted value that text starts with. Only double quotes have
// escapes, and a backslash before any other character is itself.
func unquote(text string) (value, rest string, closed bool) {
	const escapes, meanings = `nrt"\$`, "\n\r\t\"\\$"
	var out strings.Builder
	quote := text[0]
	escaping := quote == '"' && !isWindowsPath(text[1:])
	for i := 1; i < len(text); i++ {
		c := text[i]
		if c == quote {
			return out.String(), text[i+1:], true
		}
		if c == '\\' && escaping && i+1 < len(text) {
			if n := strings.IndexByte(escapes, text[i+1]); n >= 0 {
				c = meanings[n]
				i++
			}
		}
		out.WriteByte(c)
	}
	return "", "", false
}
