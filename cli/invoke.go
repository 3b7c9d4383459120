package cli

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/berth/berth/command"
)

// invoke calls a command with what its subcommand parsed, and prints the result.
func (s *Shell) invoke(ctx context.Context, cmd *cli.Command, c *command.Command, variant string) error {
	caller, err := s.operator(cmd)
	if err != nil {
		return err
	}
	words := cmd.Args().Slice()
	if c.Trailing != "" {
		if len(s.afterDashes) == 0 || len(s.afterDashes) > len(words) {
			return usageError(cmd, "missing -- %s", c.Trailing)
		}
		words, caller.Trailing = words[:len(words)-len(s.afterDashes)], s.afterDashes
	}
	if err := checkVariantFlags(cmd, c, variant); err != nil {
		return err
	}
	args, err := arguments(cmd, c, words)
	if err != nil {
		return err
	}

	out := s.printer(cmd.Bool("json"))
	if c.Follows() && cmd.Bool("follow") {
		ctx, stop := whileRead(ctx, s.Stdout)
		defer stop()
		emit := func(item json.RawMessage) error { return out.result(item, c.ShowItem) }
		if failure := s.Registry.Follow(ctx, caller, c.Name, args, emit); failure != nil {
			return failure
		}
		return nil
	}
	if caller.Canvas, err = canvasFor(cmd, c); err != nil {
		return err
	}
	caller.OnProgress, caller.Ask = out.progress(), out.asker(s.Stdin)
	data, failure := s.Registry.Invoke(ctx, caller, c.Name, args)
	if out.endProgress(); failure != nil {
		return failure
	}
	if s.Successor != nil {
		return nil
	}
	if caller.Canvas != nil && caller.Canvas.PNG != nil {
		return out.pictured(data, c, caller, cmd.String(outputFlag))
	}
	return out.result(data, c.Show)
}

// checkVariantFlags refuses the flags of the plain command, which a variant
// would otherwise ignore.
func checkVariantFlags(cmd *cli.Command, c *command.Command, variant string) error {
	for _, flag := range cmd.Flags {
		name := flag.Names()[0]
		own := slices.ContainsFunc(c.Params(), func(p command.Param) bool { return slices.Contains(p.Flags, name) })
		if variant != "" && flag.IsSet() && name != variant && !own {
			return usageError(cmd, "--%s cannot be used with --%s", name, variant)
		}
	}
	return nil
}

// arguments turns flags and words into the JSON that every door hands over.
func arguments(cmd *cli.Command, c *command.Command, words []string) (json.RawMessage, error) {
	args := map[string]any{}
	for _, p := range c.Params() {
		switch {
		case len(p.Flags) > 0 && cmd.IsSet(p.Flags[0]):
			args[p.Name] = cmd.Value(p.Flags[0])
		case p.Arg != "" && len(words) > 0:
			taken := 1
			if p.Type == command.Strings {
				taken = len(words)
			}
			args[p.Name], words = p.FromText(words[:taken]...), words[taken:]
		case p.Required && p.Arg != "":
			return nil, usageError(cmd, "missing %s: %s", p.Arg, p.Description)
		case p.Required && len(p.Flags) > 0:
			return nil, usageError(cmd, "missing --%s: %s", p.Flags[0], p.Description)
		}
	}
	if len(words) > 0 {
		return nil, usageError(cmd, "unexpected argument %q", words[0])
	}
	return command.Encode(args)
}
