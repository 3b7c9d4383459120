package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/berth/berth/command"
)

const followUsage = "keep printing what comes next"

// groupSummary describes a word that only gathers subcommands.
func groupSummary(word string) string {
	return map[string]string{
		"apps":       "Run and inspect workspaces' apps",
		"accounts":   "Save GitHub accounts, and select one for a repository",
		"functions":  "Publish single GitHub calls to agents",
		"reviews":    "Read and decide agents' GitHub writes",
		"workflows":  "Run GitHub Actions workflows",
		"database":   "Read an app's PostgreSQL, MySQL or MariaDB server",
		"desktop":    "See and drive desktop apps",
		"hosts":      "Save SSH hosts, and clone onto them",
		"ports":      "Inspect leased ports",
		"profile":    "Keep separate sets of settings",
		"tickets":    "Give and revoke browser access to apps",
		"automation": "Commit, push and merge in one step, or on a timer",
		"git":        "Commit, merge and sync, behind berth's gates",
		"tabs":       "Keep track of the open repositories",
		"worktrees":  "Make and remove worktrees",
		"repos":      "Manage repositories",
	}[word]
}

// errWholeTree asks for the command line to be run again on the whole tree.
var errWholeTree = errors.New("the whole tree is needed")

// mentioned picks the commands that a command line may be for. Building only
// their part of the tree saves every call a millisecond or two.
func mentioned(commands []*command.Command, args []string) []*command.Command {
	return slices.DeleteFunc(commands, func(c *command.Command) bool {
		words, _ := shellWords(c)
		return !slices.Contains(args, words[len(words)-1])
	})
}

func asksForHelp(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return slices.Contains([]string{"h", "help", "generate-shell-completion"}, strings.TrimLeft(arg, "-"))
	})
}

func (s *Shell) tree(commands []*command.Command) *cli.Command {
	root := &cli.Command{
		Name:    "berth",
		Usage:   "run each worktree's stack on ports that never collide",
		Version: s.Version,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "json", Usage: "print the result as JSON", HideDefault: true},
			&cli.StringFlag{Name: "C", Usage: "act as if started in `DIR`", TakesFile: true},
			&cli.StringFlag{Name: "profile", Usage: "use the profile `NAME` in place of the active one"},
		},
		Reader: s.Stdin, Writer: s.Stdout, ErrWriter: s.Stderr,
		Action:                s.showGroup,
		EnableShellCompletion: true,
		OnUsageError: func(_ context.Context, cmd *cli.Command, err error, _ bool) error {
			if !s.wholeTree {
				return errWholeTree // The flag may be that of a misspelt command.
			}
			return usageError(cmd, "%v", err)
		},
		ExitErrHandler: func(context.Context, *cli.Command, error) {}, // Run reports it, and only main exits.
	}
	for _, c := range commands {
		if words, variant := shellWords(c); c.TopLevel {
			s.mount(s.subcommand(root, words[len(words)-1:]), c, variant)
		}
	}
	s.subcommand(root, []string{"apps"})
	s.addPrograms(root)
	for _, c := range commands {
		words, variant := shellWords(c)
		s.mount(s.subcommand(root, words), c, variant)
	}
	return root
}

// shellWords splits a command's place in the tree from the flag, if any, that
// picks it there.
func shellWords(c *command.Command) (words []string, variant string) {
	path, variant, _ := strings.Cut(c.Shell, " --")
	return strings.Fields(path), variant
}

// subcommand finds the subcommand at the end of words, making groups on the way.
func (s *Shell) subcommand(parent *cli.Command, words []string) *cli.Command {
	for _, word := range words {
		child := parent.Command(word)
		if child == nil {
			// An app may be named "help".
			child = &cli.Command{Name: word, Usage: groupSummary(word), Action: s.showGroup, HideHelpCommand: true}
			parent.Commands = append(parent.Commands, child)
		}
		parent = child
	}
	return parent
}

// showGroup lists a group's subcommands, or explains a word that is none of them.
func (s *Shell) showGroup(_ context.Context, cmd *cli.Command) error {
	if !s.wholeTree {
		return errWholeTree
	}
	if cmd.Args().Present() {
		return unknownCommand(cmd)
	}
	if cmd.Root() == cmd {
		return cli.ShowRootCommandHelp(cmd)
	}
	return cli.ShowSubcommandHelp(cmd)
}

func unknownCommand(cmd *cli.Command) error {
	word := cmd.Args().First()
	unknown := usageError(cmd, "%q is not a %s command", word, cmd.FullName())
	var names []string
	for _, child := range cmd.VisibleCommands() {
		if names = append(names, child.Name); child.Command(word) != nil {
			return unknown.WithHint("did you mean %q?", child.FullName()+" "+word)
		}
	}
	if hint := command.DidYouMean(word, names); hint != "" {
		unknown.Hint = hint
	}
	return unknown
}

// mount makes node run the command, or do so when the variant flag is given.
func (s *Shell) mount(node *cli.Command, c *command.Command, variant string) {
	run := func(ctx context.Context, cmd *cli.Command) error { return s.invoke(ctx, cmd, c, variant) }
	if variant == "" {
		node.Usage, node.ArgsUsage, node.Action = c.Summary, argsUsage(c), run
		node.Description = description(c.Description, c.Examples)
	} else {
		plain := node.Action
		node.Flags = append(node.Flags, &cli.BoolFlag{Name: variant, Usage: lowerFirst(c.Summary), HideDefault: true, Local: true})
		node.Action = func(ctx context.Context, cmd *cli.Command) error {
			if cmd.Bool(variant) {
				return run(ctx, cmd)
			}
			return plain(ctx, cmd)
		}
	}
	for _, flag := range flagsOf(c) {
		if !slices.ContainsFunc(node.Flags, func(other cli.Flag) bool { return other.Names()[0] == flag.Names()[0] }) {
			node.Flags = append(node.Flags, flag)
		}
	}
	node.DisableSliceFlagSeparator = true
}

func flagsOf(c *command.Command) (flags []cli.Flag) {
	for _, p := range c.Params() {
		if len(p.Flags) == 0 {
			continue
		}
		name, aliases := p.Flags[0], p.Flags[1:]
		switch p.Type {
		case command.Boolean:
			flags = append(flags, &cli.BoolFlag{Name: name, Aliases: aliases, Usage: p.Description, HideDefault: true, Local: true})
		case command.Integer:
			flags = append(flags, &cli.IntFlag{Name: name, Aliases: aliases, Usage: p.Description, HideDefault: true, Local: true, Config: cli.IntegerConfig{Base: 10}})
		case command.Strings:
			flags = append(flags, &cli.StringSliceFlag{Name: name, Aliases: aliases, Usage: p.Description, Local: true})
		default:
			flags = append(flags, &cli.StringFlag{Name: name, Aliases: aliases, Usage: p.Description, Local: true})
		}
	}
	if c.Pictures() {
		flags = append(flags, &cli.StringFlag{Name: outputFlag, Aliases: []string{"o"}, Usage: outputUsage, TakesFile: true, Local: true})
	}
	if c.Follows() {
		flags = append(flags, &cli.BoolFlag{Name: "follow", Aliases: []string{"f"}, Usage: followUsage, HideDefault: true, Local: true})
	}
	return flags
}

func argsUsage(c *command.Command) string {
	var words []string
	for _, p := range c.Params() {
		word := p.Arg
		if word == "" {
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
	if c.Trailing != "" {
		words = append(words, "--", c.Trailing)
	}
	return strings.Join(words, " ")
}

func description(text string, examples []string) string {
	if len(examples) > 0 {
		text += "\n\nExamples:\n  " + strings.Join(examples, "\n  ")
	}
	return strings.TrimSpace(text)
}

func lowerFirst(sentence string) string { return strings.ToLower(sentence[:1]) + sentence[1:] }
