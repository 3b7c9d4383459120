// Berth runs each git worktree's stack on ports that never collide, and offers
// the same commands to the shell and to coding agents.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/berth/berth/cli"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
	"github.com/berth/berth/internal/wiring"
)

// release is set by the linker in a packaged build.
var release string

func main() { os.Exit(run()) }

func run() int {
	shell := &cli.Shell{Version: version(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Env: os.Environ()}
	dir, err := home.Locate()
	if err != nil {
		return shell.Fail(err, false)
	}
	store := db.New(dir.Database())
	wiring.Wire(shell, dir, store)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	status := shell.Run(ctx, os.Args)
	store.Close()
	if shell.Successor != nil {
		return shell.Fail(become(shell.Successor), false)
	}
	return status
}

// become returns only if the program cannot be run.
func become(program *exec.Cmd) error {
	err := os.Chdir(program.Dir)
	if err == nil {
		err = syscall.Exec(program.Path, program.Args, program.Env)
	}
	return fmt.Errorf("cannot run %s: %w", program.Path, err)
}

// version falls back on what go build took from the module or the clone.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && release == "" {
		return build.Main.Version
	}
	return release
}
