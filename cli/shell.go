// Package cli is the shell's door to the commands. It builds the tree of
// subcommands from the registry, and lays out results for people or as JSON.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/command"
	"github.com/berth/berth/serve"
)

// The exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// Shell runs one command line.
type Shell struct {
	Registry *command.Registry
	Apps     *apps.Service
	Server   *serve.Service
	Version  string

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Env            []string

	// Successor is set, after Run, if the process is to become that program.
	Successor *exec.Cmd

	// afterDashes holds the words after "--", and is nil if there is none.
	afterDashes []string
	wholeTree   bool
}

// Run runs the command line, whose first word is the program's name, and returns
// the exit status.
func (s *Shell) Run(ctx context.Context, args []string) int {
	own := args
	if i := slices.Index(args, "--"); i >= 0 {
		own, s.afterDashes = args[:i], args[i+1:]
	}
	var root *cli.Command
	err := errWholeTree
	if !asksForHelp(own) {
		root = s.tree(mentioned(s.Registry.All(), args))
		err = root.Run(ctx, args)
	}
	if s.wholeTree = errors.Is(err, errWholeTree); s.wholeTree {
		root = s.tree(s.Registry.All())
		err = root.Run(ctx, args)
	}
	if err == nil {
		return exitDone
	}
	if _, parsing := errors.AsType[cli.ExitCoder](err); parsing {
		err = command.Errorf(command.InvalidArguments, "%v", err).WithHint("berth --help lists the commands")
	}
	// A usage error can come before the flag was reached.
	return s.Fail(err, root.Bool("json") || slices.Contains(own, "--json"))
}

// Fail reports an error, and returns the exit status for it.
func (s *Shell) Fail(err error, asJSON bool) int {
	failure := command.AsError(err)
	s.printer(asJSON).failure(failure)
	if failure.Code == command.InvalidArguments {
		return exitUsage
	}
	return exitFailed
}

// operator is the caller that a subcommand's global flags describe.
func (s *Shell) operator(cmd *cli.Command) (command.Caller, error) {
	caller := command.Caller{
		Operator: true,
		Env:      s.Env,
		Profile:  cmd.String("profile"),
		Reading:  !cmd.Bool("json"),
		Stdin:    s.Stdin,
		HandOver: func(program *exec.Cmd) { s.Successor = program },
	}
	// In a folder that was deleted, commands that need none still work.
	caller.Dir, _ = filepath.Abs(cmd.String("C"))
	if info, err := os.Stat(caller.Dir); cmd.IsSet("C") && (err != nil || !info.IsDir()) {
		return caller, command.Errorf(command.InvalidArguments, "-C %s is not a folder", cmd.String("C"))
	}
	return caller, nil
}

func usageError(cmd *cli.Command, format string, args ...any) *command.Error {
	return command.Errorf(command.InvalidArguments, format, args...).WithHint("see %s --help", cmd.FullName())
}
