// Package wiring joins berth's parts, for main and for whatever must know every command.
package wiring

import (
	"context"
	"slices"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/adopt"
	"github.com/berth/berth/apps/desktop"
	"github.com/berth/berth/apps/explorer"
	"github.com/berth/berth/cli"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/doctor"
	"github.com/berth/berth/github"
	"github.com/berth/berth/home"
	"github.com/berth/berth/hosts"
	"github.com/berth/berth/profiles"
	"github.com/berth/berth/proxy"
	"github.com/berth/berth/proxy/viewer"
	"github.com/berth/berth/repos"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/clients"
	"github.com/berth/berth/serve/dashboard"
)

// Wire gives the shell every feature.
func Wire(shell *cli.Shell, dir home.Dir, store *db.DB) {
	shell.Registry = command.NewRegistry(store, func(ctx context.Context) error { return serve.Reload(ctx, dir) })
	shell.Store = store
	shell.Apps = apps.New(dir, store)
	shell.Server = serve.New(dir, store, shell.Registry, shell.Version)
	shell.Registry.Add(shell.Apps.Commands()...)
	shell.Registry.Add(adopt.Commands()...)
	shell.Registry.Add(dashboard.Command(store, shell.Server.Start))
	shell.Registry.Add(proxy.New(dir, store, shell.Apps, shell.Server.Start).Commands()...)
	desktops := desktop.New(shell.Apps)
	shell.Server.Desktops = desktops
	shell.Registry.Add(desktops.Commands()...)
	shell.Registry.Add(viewer.New(store, desktops, shell.Server.Start).Commands()...)
	shell.Registry.Add(explorer.New(dir, shell.Apps).Commands()...)
	repositories := repos.New(dir, store, shell.Apps)
	shell.Server.Background = append(shell.Server.Background, repositories.RunTimers)
	shell.Registry.Add(repositories.Commands()...)
	forge := github.New(dir, store, repositories)
	repositories.Accounts = forge.Accounts.Lookup()
	shell.Registry.Add(forge.Commands()...)
	shell.Registry.AddSource(forge.Source())
	machines, settings := hosts.New(store, repositories), profiles.New(store)
	shell.Registry.Add(machines.Commands()...)
	shell.Registry.Add(settings.Commands()...)
	shell.Registry.Add(shell.Server.Commands()...)
	shell.Registry.Add(clients.Command(dir), doctor.Command(dir, shell.Server, shell.Version))
	shell.Lists = slices.Concat(shell.ProgramLists(), shell.Apps.Lists(), repositories.Lists(), forge.Lists(), machines.Lists(), settings.Lists())
	shell.Lists = append(shell.Lists, command.FixedList("clients", clients.Names))
}
