package manifest

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/berth/berth/command"
)

const lineWidth = 110

// MarshalJSON gives a string where no argument needs quotes, and otherwise an array.
func (a Arguments) MarshalJSON() ([]byte, error) {
	line := strings.Join(a, " ")
	if again, direct := Split(line); direct && slices.Equal(again, a) {
		return command.Encode(line)
	}
	return command.Encode([]string(a))
}

// Text lays a file out as a person would: each key of the root and of an entry on
// a line of its own, with its value there too if it fits.
func (f File) Text() (string, error) {
	data, err := command.Encode(f)
	if err != nil {
		return "", err
	}
	document, err := hujson.Parse(data)
	if err != nil {
		return "", err
	}
	return layOut(document, 0, 0) + "\n", nil
}

// layOut formats a value whose key has taken up some of its first line.
func layOut(value hujson.Value, depth, taken int) string {
	const entryDepth = 2
	var parts []string
	var opening, closing, padding string
	switch v := value.Value.(type) {
	case *hujson.Object:
		opening, closing, padding = "{", "}", " "
		for _, m := range v.Members {
			key := m.Name.String() + ": "
			parts = append(parts, key+layOut(m.Value, depth+1, len(key)))
		}
	case *hujson.Array:
		opening, closing = "[", "]"
		for _, element := range v.Elements {
			parts = append(parts, layOut(element, depth+1, 0))
		}
	default:
		return value.String()
	}
	indent := strings.Repeat("  ", depth)
	line := opening + padding + strings.Join(parts, ", ") + padding + closing
	if depth > entryDepth && len(indent)+taken+len(line) <= lineWidth {
		return line
	}
	return opening + "\n  " + indent + strings.Join(parts, ",\n  "+indent) + "\n" + indent + closing
}
