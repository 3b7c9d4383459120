package manifest

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/berth/berth/command"
)

// object is a node with members.
type object struct {
	node
	members []member
}

type member struct {
	name string
	node
}

// object has no members, and is not ok, where the file has none.
func (n node) object() (_ *object, ok bool) {
	o := &object{node: n}
	if n.key == "" && !n.given() {
		n.fault("", "must be an object")
	}
	if !n.is("{", "an object") {
		return o, false
	}
	for _, m := range n.value.(*hujson.Object).Members {
		name := m.Name.Value.(hujson.Literal).String()
		o.members = append(o.members, member{name, node{checker: n.checker, key: o.keyOf(name), offset: m.Name.StartOffset, value: m.Value.Value}})
	}
	return o, true
}

func (o *object) keyOf(name string) string {
	return strings.TrimPrefix(o.key+"."+command.Clip(name, maxNameLength), ".")
}

// get finds a member in any letter case. File must declare it.
func (o *object) get(name string) node {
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
	keys := o.keysOf(o.declaration)
	found.declaration = keys[slices.IndexFunc(keys, func(d declaration) bool { return d.name == name })]
	if found.isRequired() && !found.given() {
		found.fault("", "is required")
	}
	return found
}

func (o *object) warnOfUnknown() {
	var known []string
	for _, d := range o.keysOf(o.declaration) {
		known = append(known, d.name)
	}
	for _, m := range o.members {
		if len(o.Warnings) < MaxProblems && !slices.ContainsFunc(known, func(name string) bool { return strings.EqualFold(name, m.name) }) {
			m.warn(o.suggest(m.name, known), "is not a known key here, and is ignored")
		}
	}
}
