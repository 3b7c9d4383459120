package cli

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/berth/berth/command"
)

// parse turns a line into the JSON that every door hands over, and the words
// that its entry takes after "--".
func (l line) parse(ctx context.Context) (args json.RawMessage, trailing []string, err error) {
	words := l.words
	if name := l.entry().Trailing; name != "" {
		if l.trailing == 0 {
			return nil, nil, l.topic.usageError("missing -- %s", name)
		}
		words, trailing = words[:len(words)-l.trailing], words[len(words)-l.trailing:]
	}
	if err := l.checkFlags(); err != nil {
		return nil, nil, err
	}
	parser := &cli.Command{
		Flags: parserFlags(l.topic.flags()), HideHelp: true, DisableSliceFlagSeparator: true,
		Action: func(_ context.Context, parsed *cli.Command) (err error) {
			args, err = l.arguments(parsed, words)
			return err
		},
		OnUsageError: func(_ context.Context, _ *cli.Command, err error, _ bool) error {
			message, _, _ := strings.Cut(err.Error(), ": strconv.") // The rest is in Go's words.
			return l.topic.usageError("%s", message)
		},
		ExitErrHandler: func(context.Context, *cli.Command, error) {}, // Run reports it, and only main exits.
	}
	err = parser.Run(ctx, append([]string{l.topic.name}, l.given...))
	return args, trailing, err
}

// checkFlags refuses the flags that the entry would ignore: those of a command
// above it, as in "serve --detach stop", and for a variant those of the plain command.
func (l line) checkFlags() error {
	e := l.entry()
	own := slices.Concat(e.params(), globalFlags())
	for _, name := range slices.Sorted(maps.Keys(l.flags)) {
		switch {
		case name == e.variant || flagNamed(own, name) != nil:
		case flagNamed(l.topic.flags(), name) == nil:
			return l.topic.unknownFlag(dashed(name))
		case e.variant != "":
			return l.topic.usageError("--%s cannot be used with --%s", name, e.variant)
		}
	}
	return nil
}

func parserFlags(params []command.Param) (flags []cli.Flag) {
	for _, p := range params {
		switch name := p.Flags[0]; p.Type {
		case command.Boolean:
			flags = append(flags, &cli.BoolFlag{Name: name})
		case command.Integer:
			flags = append(flags, &cli.IntFlag{Name: name, Config: cli.IntegerConfig{Base: 10}})
		case command.Strings:
			flags = append(flags, &cli.StringSliceFlag{Name: name})
		default:
			flags = append(flags, &cli.StringFlag{Name: name})
		}
	}
	return flags
}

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
