package redact

import (
	"encoding/json"
	"strings"
)

// JSON scrubs every string of a valid JSON document, and masks those that lie,
// at any depth, under a key that is a [SecretName]. Everything else keeps its
// bytes, so the document keeps its types. If nothing changes, JSON returns doc itself.
func (s Scrubber) JSON(doc []byte) []byte {
	var (
		src         = string(doc)
		out         []byte
		copied      int
		depth       int
		secretDepth int // of the member whose value is being masked, or 0
		// harmless remembers keys, since a long list repeats a few of them.
		harmless [64]string
	)
	for i := 0; i < len(src); i++ {
		switch src[i] {
		case '{', '[':
			depth++
		case '}', ']', ',':
			if depth == secretDepth {
				secretDepth = 0
			}
			if src[i] != ',' {
				depth--
			}
		case '"':
			end := stringEnd(src, i)
			literal, isKey := src[i:end], at(src, skip(src, end, isSpace)) == ':'
			known := &harmless[(len(literal)+7*int(at(literal, 1)))%len(harmless)]
			if isKey && *known == literal {
				i = end - 1
				continue
			}
			text := unquote(literal)
			isSecret := isKey && SecretName(text)
			if isSecret && secretDepth == 0 && !namesAccount(text, src[end:]) {
				secretDepth = depth
			}
			scrubbed := Mask
			if isKey || secretDepth == 0 || text == "" {
				scrubbed = s.Text(text)
			}
			if scrubbed != text {
				quoted, _ := json.Marshal(scrubbed) // a string always encodes
				out = append(append(out, src[copied:i]...), quoted...)
				copied = end
			} else if isKey && !isSecret {
				*known = literal
			}
			i = end - 1
		}
	}
	if out == nil {
		return doc
	}
	return append(out, src[copied:]...)
}

// namesAccount tells berth's own accountKey, which is an address, from a cloud's.
func namesAccount(key, rest string) bool {
	value := strings.TrimLeft(rest, ": ")
	return key == "accountKey" && (strings.HasPrefix(value, `"https://`) || strings.HasPrefix(value, `"http://`))
}

// stringEnd returns the index just after the literal that opens at start.
func stringEnd(src string, start int) int {
	for i := start + 1; ; i++ {
		n := strings.IndexByte(src[i:], '"')
		if n < 0 {
			return len(src)
		}
		i += n
		if backslashes := i - skipBack(src, i, isBackslash); backslashes%2 == 0 {
			return i + 1
		}
	}
}

func unquote(literal string) string {
	if !strings.Contains(literal, `\`) {
		return strings.TrimSuffix(literal[1:], `"`)
	}
	var text string
	if json.Unmarshal([]byte(literal), &text) != nil {
		return literal
	}
	return text
}
