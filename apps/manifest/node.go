package manifest

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/berth/berth/command"
)

// checker gathers the problems of one file.
type checker struct {
	Report
	root        string
	lineEnds    []int
	suggestions int
}

func newChecker(root, text string) *checker {
	c := &checker{root: root}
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
	return text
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

func (n node) boolean(absent bool) bool {
	if !n.is("tf", "true or false") {
		return absent
	}
	return n.kind() == 't'
}

func (n node) number(absent, least, most float64) float64 {
	if !n.is("0", "a number, with no quotes") {
		return absent
	}
	number, _ := strconv.ParseFloat(string(n.literal()), 64) // One that overflows is infinite.
	if number < least || number > most {
		n.fault("", "must be from %v to %v", least, most)
		return absent
	}
	return number
}

func (n node) integer(absent, least, most int) int {
	number := n.number(float64(absent), float64(least), float64(most))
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
		item := node{n.checker, fmt.Sprintf("%s[%d]", n.key, i), element.StartOffset, element.Value}
		if !item.given() {
			item.fault("", "cannot be null")
			continue
		}
		items = append(items, item)
	}
	return items
}

// oneOrMany lets a lone string stand for an array of it.
func (n node) oneOrMany() []node {
	if n.kind() == '"' {
		return []node{n}
	}
	return n.items()
}

// object is a node with members. It remembers the keys that were asked for, and
// so knows which of its own are unknown.
type object struct {
	node
	members []member
	known   []string
}

type member struct {
	name string
	node
}

func (n node) object() (*object, bool) {
	if n.key == "" && !n.given() {
		n.fault("", "must be an object")
	}
	if !n.is("{", "an object") {
		return nil, false
	}
	o := &object{node: n}
	for _, m := range n.value.(*hujson.Object).Members {
		name := m.Name.Value.(hujson.Literal).String()
		o.members = append(o.members, member{name, node{n.checker, o.keyOf(name), m.Name.StartOffset, m.Value.Value}})
	}
	return o, true
}

func (o *object) keyOf(name string) string {
	return strings.TrimPrefix(o.key+"."+command.Clip(name, maxNameLength), ".")
}

// get finds a member in any letter case.
func (o *object) get(name string) node {
	o.known = append(o.known, name)
	found := node{checker: o.checker, key: o.keyOf(name), offset: o.offset}
	for _, m := range o.members {
		if !strings.EqualFold(m.name, name) {
			continue
		}
		if found.value != nil {
			found.warn("remove one of the two", "is given again below, and only the last one counts")
		}
		found = m.node
	}
	return found
}

func (o *object) required(name string) node {
	found := o.get(name)
	if !found.given() {
		found.fault("", "is required")
	}
	return found
}

func (o *object) warnOfUnknown() {
	for _, m := range o.members {
		if len(o.Warnings) < MaxProblems && !slices.ContainsFunc(o.known, func(name string) bool { return strings.EqualFold(name, m.name) }) {
			m.warn(o.suggest(m.name, o.known), "is not a known key here, and is ignored")
		}
	}
}
