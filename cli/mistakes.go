package cli

import (
	"slices"
	"strings"

	"github.com/berth/berth/command"
)

func (t *topic) usageError(format string, args ...any) *command.Error {
	return command.Errorf(command.InvalidArguments, format, args...).WithHint("see %s --help", t.path())
}

func (t *topic) unknownCommand(word string) error {
	unknown := t.usageError("%.200q is not a %s command", word, t.path())
	if meant := t.commandMeant(word); meant != "" {
		return unknown.WithHint("did you mean %q?", meant)
	}
	return unknown
}

// commandMeant prefers the right word in the wrong place to a near one here.
func (t *topic) commandMeant(word string) string {
	if usual := usualWord(word); t.child(usual) != nil {
		return t.child(usual).path()
	} else if t.parent == nil && word == versionFlag {
		return "berth --version"
	}
	root := t
	for root.parent != nil {
		root = root.parent
	}
	elsewhere := root.subcommands()
	for _, group := range root.subcommands() {
		elsewhere = append(elsewhere, group.subcommands()...)
	}
	pathTo := func(name string) string {
		if i := slices.Index(namesOf(elsewhere), name); i >= 0 {
			return elsewhere[i].path()
		}
		return ""
	}
	if path := pathTo(word); path != "" {
		return path
	}
	if near := command.Nearest(word, namesOf(t.subcommands())); near != "" || t != root {
		return near
	}
	return pathTo(command.Nearest(word, namesOf(elsewhere)))
}

// usualWord is berth's word for what like tools call otherwise.
func usualWord(word string) string {
	return map[string]string{
		"start": "up", "stop": "down", "ps": "status", "dashboard": "ui", "ls": "list", "rm": "remove", "delete": "remove",
		"add": "new", "create": "new",
	}[word]
}

func namesOf(topics []*topic) []string {
	names := make([]string, len(topics))
	for i, t := range topics {
		names[i] = t.name
	}
	return names
}

func (t *topic) unknownFlag(typed string) error {
	unknown := t.usageError("%s has no flag %.200s", t.path(), typed)
	var names []string
	for _, flag := range t.flags() {
		names = append(names, flag.Flags[0])
	}
	if near := command.Nearest(strings.TrimLeft(typed, "-"), names); near != "" {
		return unknown.WithHint("did you mean %s?", dashed(near))
	}
	if t.isGroup() {
		return unknown.WithHint("a command's own flags go after it; see %s --help", t.path())
	}
	return unknown
}
