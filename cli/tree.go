package cli

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/berth/berth/command"
)

// topic is a place in the tree of subcommands. The tree holds only names, so
// that it costs a call next to nothing; arguments are looked at for one topic.
type topic struct {
	parent *topic
	name   string
	// entries is empty for a word that only gathers subcommands.
	entries  []entry
	children []*topic
}

// entry is something that a command line can run.
type entry struct {
	*command.Command
	// variant is the flag that picks it among its topic's entries. The plain one has none.
	variant string
	// program is set for what is no command of the registry.
	program func(context.Context, request, json.RawMessage) error
	// hidden marks what berth runs for itself.
	hidden     bool
	alwaysJSON bool
}

// entries lists all that berth can run.
func (s *Shell) entries() (all []entry) {
	for _, c := range s.Registry.All() {
		all = append(all, entry{Command: c})
	}
	return append(all, s.programs()...)
}

func (s *Shell) tree() *topic {
	root := &topic{name: "berth"}
	for _, e := range s.entries() {
		var path string
		path, e.variant, _ = strings.Cut(e.Shell, " --")
		if root.add(path, e); e.TopLevel {
			root.add(path[strings.LastIndexByte(path, ' ')+1:], e)
		}
	}
	return root
}

func (t *topic) add(path string, e entry) {
	for word := range strings.FieldsSeq(path) {
		child := t.child(word)
		if child == nil {
			child = &topic{parent: t, name: word}
			t.children = append(t.children, child)
		}
		t = child
	}
	if e.variant == "" {
		t.entries = slices.Insert(t.entries, 0, e)
	} else {
		t.entries = append(t.entries, e)
	}
}

func (t *topic) child(name string) *topic {
	for _, child := range t.children {
		if child.name == name {
			return child
		}
	}
	return nil
}

// subcommands lists the children that people are told of.
func (t *topic) subcommands() []*topic {
	return slices.DeleteFunc(slices.Clone(t.children), func(child *topic) bool { return !child.isGroup() && child.entries[0].hidden })
}

func (t *topic) isGroup() bool { return len(t.entries) == 0 }

// path is what a user types to get here.
func (t *topic) path() string {
	if t.parent == nil {
		return t.name
	}
	return t.parent.path() + " " + t.name
}

func (t *topic) summary() string {
	if t.isGroup() {
		return groupSummary(t.name)
	}
	return t.entries[0].Summary
}

// params lists the plain entry's arguments, then the flags that pick the
// variants, each followed by those that it adds.
func (t *topic) params() (params []command.Param) {
	for _, e := range t.entries {
		if e.variant != "" {
			params = append(params, switchFlag(lowerFirst(e.Summary), e.variant))
		}
		for _, p := range e.params() {
			if e.variant == "" || len(p.Flags) > 0 && flagNamed(params, p.Flags[0]) == nil {
				params = append(params, p)
			}
		}
	}
	return params
}

// flags lists every flag that is accepted here.
func (t *topic) flags() []command.Param {
	flags := slices.Concat(slices.DeleteFunc(t.params(), func(p command.Param) bool { return len(p.Flags) == 0 }), globalFlags())
	if t.parent == nil {
		flags = append(flags, switchFlag("print the release", versionFlag, "v"))
	}
	return flags
}

// params is the command's arguments, and the flags that the shell adds to them,
// which have no wire name.
func (e entry) params() []command.Param {
	params := e.Params()
	if e.Pictures() {
		params = append(params, command.Param{
			Flags: []string{outputFlag, "o"}, Type: command.String, List: command.Files,
			Description: "write the picture to this file, or to standard output if that is -",
		})
	}
	if e.Follows() {
		params = append(params, switchFlag("keep printing what comes next", followFlag, "f"))
	}
	return params
}

// usage is the entry's synopsis, under the path that leads to it.
func (e entry) usage(path string) string {
	words := []string{path}
	for _, p := range e.Params() {
		word := p.Arg
		if word == "" && p.Required && len(p.Flags) > 0 {
			word = dashed(p.Flags[0]) + " " + placeholder(p)
		} else if word == "" {
			continue
		}
		if p.Type == command.Strings {
			word += "..."
		}
		if !p.Required {
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	if e.Trailing != "" {
		words = append(words, "--", e.Trailing)
	}
	return strings.Join(words, " ")
}

func lowerFirst(sentence string) string { return strings.ToLower(sentence[:1]) + sentence[1:] }
