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

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/desktop"
	"github.com/berth/berth/apps/explorer"
	"github.com/berth/berth/cli"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/github"
	"github.com/berth/berth/home"
	"github.com/berth/berth/hosts"
	"github.com/berth/berth/profiles"
	"github.com/berth/berth/proxy"
	"github.com/berth/berth/proxy/viewer"
	"github.com/berth/berth/repos"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/dashboard"
)

func main() { os.Exit(run()) }

func run() int {
	shell := &cli.Shell{Version: version(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Env: os.Environ()}
	dir, err := home.Locate()
	if err != nil {
		return shell.Fail(err, false)
	}
	store := db.New(dir.Database())
	wire(shell, dir, store)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	status := shell.Run(ctx, os.Args)
	store.Close()
	if shell.Successor != nil {
		return shell.Fail(become(shell.Successor), false)
	}
	return status
}

// wire gives the shell every feature.
func wire(shell *cli.Shell, dir home.Dir, store *db.DB) {
	shell.Registry = command.NewRegistry(store, func(ctx context.Context) error { return serve.Reload(ctx, dir) })
	shell.Apps = apps.New(dir, store)
	shell.Server = serve.New(dir, store, shell.Registry, shell.Version)
	shell.Registry.Add(shell.Apps.Commands()...)
	shell.Registry.Add(dashboard.Command(store, shell.Server.Start))
	shell.Registry.Add(proxy.New(dir, store, shell.Apps, shell.Server.Start).Commands()...)
	desktops := desktop.New(dir, store, shell.Apps)
	shell.Server.Desktops = desktops
	shell.Registry.Add(desktops.Commands()...)
	shell.Registry.Add(viewer.New(store, desktops, shell.Server.Start).Commands()...)
	shell.Registry.Add(explorer.New(dir, store, shell.Apps).Commands()...)
	repositories := repos.New(dir, store, shell.Apps)
	shell.Server.Background = append(shell.Server.Background, repositories.RunTimers)
	shell.Registry.Add(repositories.Commands()...)
	forge := github.New(dir, store, repositories)
	repositories.Accounts = forge.Accounts.Lookup()
	shell.Registry.Add(forge.Commands()...)
	shell.Registry.AddSource(forge.Source())
	shell.Registry.Add(hosts.New(store, repositories).Commands()...)
	shell.Registry.Add(profiles.New(store).Commands()...)
	shell.Registry.Add(shell.Server.Commands()...)
}

// become returns only if the program cannot be run.
func become(program *exec.Cmd) error {
	err := os.Chdir(program.Dir)
	if err == nil {
		err = syscall.Exec(program.Path, program.Args, program.Env)
	}
	return fmt.Errorf("cannot run %s: %w", program.Path, err)
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
