package manifest

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/berth/berth/command"
)

// checker gathers the problems of one file.
type checker struct {
	Report
	root        string
	lineEnds    []int
	suggestions int
	keys        map[reflect.Type][]declaration
}

func newChecker(root, text string) *checker {
	c := &checker{root: root, keys: map[reflect.Type][]declaration{}}
	for i := range len(text) {
		if text[i] == '\n' {
			c.lineEnds = append(c.lineEnds, i)
		}
	}
	return c
}

// node is a place in the file. Reading one as the wrong type reports a fault
// and yields the zero value, so that one pass finds every fault.
type node struct {
	*checker
	declaration
	key    string
	offset int
	// value is nil where the file has nothing.
	value hujson.ValueTrimmed
}

func (n node) fault(hint, format string, args ...any) { n.note(&n.Faults, hint, format, args...) }
func (n node) warn(hint, format string, args ...any)  { n.note(&n.Warnings, hint, format, args...) }

func (n node) note(list *[]Problem, hint, format string, args ...any) {
	if len(*list) < MaxProblems {
		message := command.Clip(fmt.Sprintf(format, args...), maxMessageLength)
		*list = append(*list, Problem{Line: n.line(), Key: n.key, Message: message, Hint: command.Clip(hint, maxMessageLength)})
	}
}

// suggest is the hint for a misspelt name. Each costs a comparison with every known one.
func (c *checker) suggest(name string, known []string) string {
	if c.suggestions++; c.suggestions > maxSuggestions {
		return ""
	}
	return command.DidYouMean(name, known)
}

func (n node) line() int {
	above, _ := slices.BinarySearch(n.lineEnds, n.offset)
	return above + 1
}

// kind is the first character of the value's type, and 'n' for null or nothing.
func (n node) kind() hujson.Kind {
	if n.value == nil {
		return 'n'
	}
	return n.value.Kind()
}

func (n node) given() bool { return n.kind() != 'n' }

// is reports whether the value has one of the kinds. A value of any other is a fault.
func (n node) is(kinds, expected string) bool {
	matches := strings.ContainsRune(kinds, rune(n.kind()))
	if !matches && n.given() {
		n.fault("", "must be %s", expected)
	}
	return matches
}

func (n node) literal() hujson.Literal {
	literal, _ := n.value.(hujson.Literal)
	return literal
}

func (n node) text() string {
	if !n.is(`"`, "a string") {
		return ""
	}
	text := n.literal().String()
	if strings.Contains(text, "\x00") {
		n.fault("", "cannot hold a NUL character")
	}
	if limit := n.limit(); limit > 0 && utf8.RuneCountInString(text) > limit {
		n.fault("", "is over %d characters", limit)
		return ""
	}
	return text
}

// word is text in lower case, which must be one of the key's choices if it has any.
func (n node) word() string {
	word, choices := strings.ToLower(cmp.Or(n.text(), n.fallback())), n.choices()
	if len(choices) > 0 && !slices.Contains(choices, word) {
		last := len(choices) - 1
		others := `"` + strings.Join(choices[:last], `", "`) + `" or `
		n.fault("", "must be %s%q", strings.TrimPrefix(others, `"" or `), choices[last])
	}
	return word
}

// scalar takes a number or a boolean as the text that the file has for it.
func (n node) scalar() string {
	if n.kind() == '"' {
		return n.text()
	}
	n.is("0tf", "a string, a number or a boolean")
	if !n.given() {
		return ""
	}
	return string(n.literal())
}

func (n node) boolean() bool {
	if !n.is("tf", "true or false") {
		return n.fallback() == "true"
	}
	return n.kind() == 't'
}

func (n node) number() float64 {
	absent := tagNumber(n.fallback())
	if !n.is("0", "a number, with no quotes") {
		return absent
	}
	number, _ := strconv.ParseFloat(string(n.literal()), 64) // One that overflows is infinite.
	if least, most, _ := n.bounds(); number < least || number > most {
		n.fault("", "must be from %v to %v", least, most)
		return absent
	}
	return number
}

func (n node) integer() int {
	number := n.number()
	if number != math.Trunc(number) {
		n.fault("", "must be a whole number")
	}
	return int(number)
}

func (n node) items() (items []node) {
	if !n.is("[", "an array") {
		return nil
	}
	for i, element := range n.value.(*hujson.Array).Elements {
		item := node{n.checker, declaration{typ: n.typ}, fmt.Sprintf("%s[%d]", n.key, i), element.StartOffset, element.Value}
		if !item.given() {
			item.fault("", "cannot be null")
			continue
		}
		items = append(items, item)
	}
	return items
}

// atMost cuts a list at the key's limit.
func (n node) atMost(items []node, noun string) []node {
	if limit := n.limit(); len(items) > limit {
		items[limit].fault("", "is past the limit of %d %s", limit, noun)
		return items[:limit]
	}
	return items
}

// oneOrMany lets a lone string stand for an array of it.
func (n node) oneOrMany() []node {
	if n.kind() == '"' {
		n.tag = "" // What it says is of the list.
		return []node{n}
	}
	return n.items()
}
