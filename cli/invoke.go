package cli

import (
	"context"
	"encoding/json"

	"github.com/urfave/cli/v3"

	"github.com/berth/berth/command"
)

// request is a command line that is fit to run.
type request struct {
	line
	caller command.Caller
	out    *printer
}

// run parses a line that leads to an entry, and runs that.
func (s *Shell) run(ctx context.Context, l line, args []string, asJSON bool) error {
	e := l.entry()
	return l.topic.parser(func(ctx context.Context, parsed *cli.Command) error {
		words, trailing := l.words, []string(nil)
		if e.Trailing != "" {
			if l.trailing == 0 {
				return l.topic.usageError("missing -- %s", e.Trailing)
			}
			words, trailing = words[:len(words)-l.trailing], words[len(words)-l.trailing:]
		}
		if err := l.checkVariantFlags(); err != nil {
			return err
		}
		args, err := l.arguments(parsed, words)
		if err != nil {
			return err
		}
		r := request{line: l, out: s.printer(asJSON)}
		if r.caller, err = s.operator(l); err != nil {
			return err
		}
		if r.caller.Trailing = trailing; e.program != nil {
			return e.program(ctx, r, args)
		}
		return s.invoke(ctx, r, e.Command, args)
	}).Run(ctx, args)
}

// parser is the one branch of the urfave/cli tree that leads to the topic.
func (t *topic) parser(action cli.ActionFunc) *cli.Command {
	branch := &cli.Command{Name: t.name, Flags: parserFlags(t.params(), true), Action: action, DisableSliceFlagSeparator: true}
	for above := t.parent; above != nil; above = above.parent {
		branch = &cli.Command{
			Name: above.name, Commands: []*cli.Command{branch},
			Action: func(context.Context, *cli.Command) error { return t.usageError("cannot read the command line") },
		}
	}
	branch.Flags, branch.HideHelp = parserFlags(globalFlags(), false), true
	branch.OnUsageError = func(_ context.Context, _ *cli.Command, err error, _ bool) error { return t.usageError("%v", err) }
	branch.ExitErrHandler = func(context.Context, *cli.Command, error) {} // Run reports it, and only main exits.
	return branch
}

// invoke calls a command of the registry, and prints the result.
func (s *Shell) invoke(ctx context.Context, r request, c *command.Command, args json.RawMessage) (err error) {
	if c.Follows() && r.has(followFlag) {
		ctx, stop := whileRead(ctx, s.Stdout)
		defer stop()
		emit := func(item json.RawMessage) error { return r.out.result(item, c.ShowItem) }
		if failure := s.Registry.Follow(ctx, r.caller, c.Name, args, emit); failure != nil {
			return failure
		}
		return nil
	}
	if r.caller.Canvas, err = r.canvasFor(c); err != nil {
		return err
	}
	progress := r.out.progress()
	if r.caller.Ask = r.out.asker(s.Stdin, progress); progress.watched {
		r.caller.OnProgress = progress.show
	}
	data, failure := s.Registry.Invoke(ctx, r.caller, c.Name, args)
	if progress.clear(); failure != nil {
		return failure
	}
	if s.Successor != nil {
		return nil
	}
	if r.caller.Canvas != nil && r.caller.Canvas.PNG != nil {
		return r.out.pictured(data, c, r.caller, r.flags[outputFlag])
	}
	return r.out.result(data, c.Show)
}

// checkVariantFlags refuses the flags of the plain command, which a variant
// would otherwise ignore.
func (l line) checkVariantFlags() error {
	e := l.entry()
	if e.variant == "" {
		return nil
	}
	for _, p := range l.topic.params() {
		if len(p.Flags) > 0 && p.Flags[0] != e.variant && l.has(p.Flags[0]) && flagNamed(e.params(), p.Flags[0]) == nil {
			return l.topic.usageError("--%s cannot be used with --%s", p.Flags[0], e.variant)
		}
	}
	return nil
}

// arguments turns flags and words into the JSON that every door hands over.
func (l line) arguments(parsed *cli.Command, words []string) (json.RawMessage, error) {
	args := map[string]any{}
	for _, p := range l.entry().Params() {
		switch {
		case len(p.Flags) > 0 && parsed.IsSet(p.Flags[0]):
			args[p.Name] = parsed.Value(p.Flags[0])
		case p.Arg != "" && len(words) > 0:
			taken := 1
			if p.Type == command.Strings {
				taken = len(words)
			}
			args[p.Name], words = p.FromText(words[:taken]...), words[taken:]
		case p.Required && len(spellings(p)) > 0:
			return nil, l.topic.usageError("missing %s: %s", spellings(p)[0], p.Description)
		}
	}
	if len(words) > 0 {
		return nil, l.topic.usageError("unexpected argument %q", words[0])
	}
	return command.Encode(args)
}
