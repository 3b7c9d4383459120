// Package cli is the shell's door to the commands. It builds the tree of
// subcommands from the registry, with their help and their completion, and lays
// out results for people or as JSON.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/serve"
)

// The exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// timingVariable has a command tell its handler's time, as a reply over HTTP does.
const timingVariable = "BERTH_TIMING"

// Shell runs one command line.
type Shell struct {
	Registry *command.Registry
	Apps     *apps.Service
	Server   *serve.Service
	Store    *db.DB
	// Lists are what the features offer for completion.
	Lists   []command.List
	Version string

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Env            []string

	// Successor is set, after Run, if the process is to become that program.
	Successor *exec.Cmd
}

// Run runs the command line, whose first word is the program's name, and returns
// the exit status.
func (s *Shell) Run(ctx context.Context, args []string) int {
	if len(args) > 2 && args[1] == completeWord {
		s.complete(ctx, args[2], args[3:])
		return exitDone
	}
	l := readLine(s.tree(), args[1:])
	asJSON := l.has(jsonFlag) || !l.topic.isGroup() && l.entry().alwaysJSON
	if err := s.dispatch(ctx, l, asJSON); err != nil {
		return s.Fail(err, asJSON)
	}
	return exitDone
}

func (s *Shell) dispatch(ctx context.Context, l line, asJSON bool) (err error) {
	switch {
	case l.mistake != nil:
		return l.mistake
	case l.has(versionFlag):
		_, err = fmt.Fprintln(s.Stdout, "berth version", s.Version)
		return err
	case l.awaiting != nil:
		return l.topic.usageError("%s needs a value", dashed(l.awaiting.Flags[0]))
	case l.has(helpFlag) || l.topic.isGroup():
		return s.printer(false).help(l.topic)
	}
	return s.run(ctx, l, asJSON)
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

// operator is the caller that a line's global flags describe.
func (s *Shell) operator(l line) (command.Caller, error) {
	caller := command.Caller{
		Operator: true,
		Env:      s.Env,
		Profile:  l.flags[profileFlag],
		Reading:  !l.has(jsonFlag),
		Stdin:    s.Stdin,
		HandOver: func(program *exec.Cmd) { s.Successor = program },
	}
	if launch.Getenv(s.Env, timingVariable) != "" {
		caller.OnHandled = func(took time.Duration) { fmt.Fprintln(s.Stderr, command.Timing(took)) }
	}
	folder, given := l.flags[folderFlag]
	// In a folder that was deleted, commands that need none still work.
	caller.Dir, _ = filepath.Abs(folder)
	if !given {
		return caller, nil
	}
	if info, err := os.Stat(caller.Dir); err != nil || !info.IsDir() {
		return caller, command.Errorf(command.InvalidArguments, "-C %s is not a folder", folder)
	}
	return caller, nil
}
