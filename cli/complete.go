package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/command"
)

// completeWord starts the calls that the completion scripts make. They never
// reach urfave/cli, and so can run nothing.
const completeWord = "__complete"

// offer is the answer to one Tab.
type offer struct {
	// paths is command.Files or command.Folders if the shell is to find them.
	paths   string
	choices []command.Choice
}

// complete prints "files", "folders" or "values", then a line for each value.
// zsh and fish give the words after "berth", of which the last is being typed.
func (s *Shell) complete(ctx context.Context, shell string, words []string) {
	format := func(c command.Choice) string {
		return c.Value + "\t" + strings.Map(disarm, strings.Join(strings.Fields(c.Note), " "))
	}
	if shell == "bash" && len(words) == 2 {
		typed := splitBash(words[0], words[1])
		words, format = typed.words[1:], func(c command.Choice) string { return typed.replacement(c.Value) }
	}
	if len(words) == 0 {
		return
	}
	s.Store.LeaveAsIs()
	current := words[len(words)-1]
	found := s.offer(ctx, words[:len(words)-1], current)
	lines := []string{found.paths}
	if found.paths == "" {
		lines[0] = "values"
	}
	for _, choice := range found.choices {
		if strings.HasPrefix(choice.Value, current) && !strings.ContainsFunc(choice.Value, unicode.IsControl) {
			lines = append(lines, format(choice))
		}
	}
	fmt.Fprintln(s.Stdout, strings.Join(lines, "\n"))
}

func (s *Shell) offer(ctx context.Context, before []string, current string) (found offer) {
	l := readLine(s.tree(), before)
	atFlag := l.awaiting == nil && !l.dashes && strings.HasPrefix(current, "-")
	switch flag, value, joined := strings.Cut(current, "="); {
	case l.awaiting != nil:
		return s.offerFor(ctx, l, *l.awaiting, "", current)
	case len(l.topic.children) > 0 && len(l.words) > 0:
	case atFlag && joined:
		if p := flagNamed(l.topic.flags(), strings.TrimLeft(flag, "-")); p != nil {
			return s.offerFor(ctx, l, *p, flag+"=", value)
		}
	case atFlag:
		for _, p := range l.topic.flags() {
			if !l.has(p.Flags[0]) || p.Type == command.Strings {
				found.choices = append(found.choices, command.Choice{Value: dashed(p.Flags[0]), Note: p.Description})
			}
		}
	case len(l.topic.children) > 0:
		for _, child := range l.topic.subcommands() {
			found.choices = append(found.choices, command.Choice{Value: child.name, Note: child.summary()})
		}
	case l.dashes && l.entry().Trailing != "":
		found.paths = command.Files
	default:
		if p, expected := l.nextArgument(); expected {
			found = s.offerFor(ctx, l, p, "", current)
			found.choices = slices.DeleteFunc(found.choices, func(c command.Choice) bool { return p.Type == command.Strings && slices.Contains(l.words, c.Value) })
		}
	}
	return found
}

// nextArgument is the argument that one more word would be.
func (l line) nextArgument() (_ command.Param, expected bool) {
	taken := len(l.words)
	for _, p := range l.entry().Params() {
		if p.Arg == "" || len(p.Flags) > 0 && l.has(p.Flags[0]) {
			continue
		}
		if taken == 0 || p.Type == command.Strings {
			return p, true
		}
		taken--
	}
	return command.Param{}, false
}

// offerFor completes the value of an argument, which follows lead in its word.
func (s *Shell) offerFor(ctx context.Context, l line, p command.Param, lead, value string) (found offer) {
	if p.List == command.Files || p.List == command.Folders {
		return offer{paths: p.List}
	}
	// What defaults to the caller's folder also takes another.
	if p.Here && (strings.ContainsAny(value, "/~") || strings.HasPrefix(value, ".")) {
		return offer{paths: command.Folders}
	}
	if len(p.Flags) > 0 { // A flag takes several names with commas between them.
		lead += value[:strings.LastIndexByte(value, ',')+1]
	}
	for _, choice := range s.choices(ctx, l, p) {
		found.choices = append(found.choices, command.Choice{Value: lead + choice.Value, Note: choice.Note})
	}
	return found
}

// choices is empty on any error, since a Tab is no place to report one.
func (s *Shell) choices(ctx context.Context, l line, p command.Param) (choices []command.Choice) {
	for _, value := range p.Choices {
		choices = append(choices, command.Choice{Value: value})
	}
	named := slices.IndexFunc(s.Lists, func(list command.List) bool { return list.Name == p.List })
	if named < 0 {
		return choices
	}
	for name, value := range l.flags {
		// The shell has not yet expanded it.
		if value == "~" || strings.HasPrefix(value, "~/") {
			l.flags[name] = filepath.Join(launch.Getenv(s.Env, "HOME"), value[1:])
		}
	}
	given := map[string]any{}
	for _, other := range l.topic.params() {
		if len(other.Flags) > 0 && other.Type == command.String && l.has(other.Flags[0]) {
			given[other.Name] = l.flags[other.Flags[0]]
		}
	}
	args, _ := command.Encode(given) // Strings always encode.
	if caller, err := s.operator(l); err == nil {
		choices, _ = s.Lists[named].Choices(ctx, &command.Call{Caller: caller, Command: &command.Spec{Risk: command.Read}}, args)
	}
	return choices
}
