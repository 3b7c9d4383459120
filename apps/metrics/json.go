package metrics

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
)

// parseJSON yields the numbers and booleans of an object, or of its "metrics"
// member if that is an object too.
func parseJSON(page []byte, yield func(name string, number float64)) error {
	page = withoutNonFinite(page)
	var root struct{ Metrics json.RawMessage }
	if json.Unmarshal(page, &root) != nil {
		return errors.New("sent JSON that is not valid")
	}
	if bytes.HasPrefix(root.Metrics, []byte("{")) {
		page = root.Metrics
	}
	tokens := json.NewDecoder(bytes.NewReader(page))
	tokens.UseNumber()
	return walk(tokens, "", func(path string, number float64) { yield(path[1:], number) })
}

// walk reads one value. Each step of its path begins with a dot.
func walk(tokens *json.Decoder, path string, yield func(path string, number float64)) error {
	if len(path) > 1+longestKey { // This also bounds the recursion.
		yield(path, 0) // Its length has it counted as left out.
		return tokens.Decode(new(json.RawMessage))
	}
	token, err := tokens.Token()
	switch token := token.(type) {
	case json.Number:
		number, _ := token.Float64() // One out of range is infinite.
		yield(path, number)
	case bool:
		if token {
			yield(path, 1)
		} else {
			yield(path, 0)
		}
	case json.Delim:
		for i := 0; tokens.More(); i++ {
			step := strconv.Itoa(i)
			if token == '{' {
				key, _ := tokens.Token() // The page is valid.
				step, _ = key.(string)
			}
			if err := walk(tokens, path+"."+step, yield); err != nil {
				return err
			}
		}
		_, err = tokens.Token()
	}
	return err
}

// withoutNonFinite puts null for the bare NaN and Infinity that Python writes.
func withoutNonFinite(page []byte) []byte {
	out := make([]byte, 0, len(page))
	for len(page) > 0 {
		taken := 1
		if page[0] == '"' {
			taken = quotedLength(page)
		}
		piece := page[:taken]
		for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
			if bytes.HasPrefix(page, []byte(word)) {
				piece, taken = []byte("null"), len(word)
			}
		}
		out, page = append(out, piece...), page[taken:]
	}
	return out
}

// quotedLength measures the quoted string that text begins with, escapes and
// quotes included. If it has no end, it is all of text.
func quotedLength(text []byte) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}
