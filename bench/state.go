package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/cli"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/githubtest"
	"github.com/berth/berth/internal/wiring"
)

// size says how much a state holds.
type size struct {
	name string
	// scale multiplies the workspaces, branches, repositories, hosts, tickets and reviews.
	scale     int
	functions int
	// full fills the logs, timelines and metrics to what berth keeps.
	full bool
}

func small() size { return size{"small", 1, 6, false} }

func large() size { return size{"large", 10, 64, true} }

func appNames() []string { return []string{"web", "api", "worker"} }

// state is one user's berth: a repository whose worktrees all run, a server,
// and stand-ins for the remotes.
type state struct {
	*bench
	size
	*inventor
	home     home.Dir
	store    *db.DB
	registry *command.Registry
	client   *client
	hub      *githubtest.Server

	// workspaces are the worktrees. The first is in focus: commands are about it.
	workspaces []apps.Workspace
	branches   []string
	reviewID   string

	// Only some commands need these, so each starts at its first use.
	bridge                       func() *bridge
	desktop, database, gitDaemon func() string
	sshHost                      func() string
}

func newRegistry(dir home.Dir, store *db.DB) *command.Registry {
	var shell cli.Shell
	wiring.Wire(&shell, dir, store)
	return shell.Registry
}

func newState(parent *bench, of size) *state {
	began := time.Now()
	s := &state{bench: newBench(parent.options, parent.path(of.name)), size: of, inventor: newInventor(1)}
	parent.atClose(s.close)
	s.home = home.Dir(s.path("state"))
	s.env = append(s.env, berthtest.Isolation(string(s.home))...)
	s.env = append(s.env, "HOME="+filepath.Dir(s.write("home/.hushlogin", "")), "SSH_AUTH_SOCK=", "DBUS_SESSION_BUS_ADDRESS=")
	s.client, s.store = s.serve(), db.New(s.home.Database())
	s.atClose(func() { s.store.Close() })
	s.registry = newRegistry(s.home, s.store)
	s.bridge = sync.OnceValue(func() *bridge { return s.startBridge(s.command(s.berth, "-C", s.focus(), "mcp-stdio")) })
	s.desktop, s.database = sync.OnceValue(s.startDesktop), sync.OnceValue(s.startDatabase)
	s.gitDaemon, s.sshHost = sync.OnceValue(s.startGitDaemon), sync.OnceValue(s.startSSHHost)

	s.startHub()
	s.addWorktrees(s.makeRepository())
	s.addOutput(s.focused(), appNames()...)
	s.shareOutput()
	s.startAll()
	for _, w := range s.workspaces {
		s.addTimeline(w.ID, appNames()...)
	}
	s.addRecords()
	s.addFunctions()
	fmt.Fprintf(os.Stderr, "The %s state took %.0f s to set up.\n", of.name, time.Since(began).Seconds())
	return s
}

func (s *state) focused() apps.Workspace { return s.workspaces[0] }

func (s *state) focus() string { return s.focused().WorktreePath }

func (s *state) find(name string) *command.Command {
	c, failure := s.registry.Find(command.Caller{Operator: true}, name)
	if failure != nil {
		panic(failure)
	}
	return c
}

// do calls a command that must succeed, through its quickest door.
func (s *state) do(name string, args arguments) []byte {
	c, quickest := s.find(name), shellDoor
	if c.Audience == command.Anyone {
		quickest = restDoor
	}
	return s.through(quickest, c, args, false).must(name)
}

func (s *state) manifest() string {
	var entries []string
	for _, name := range appNames() {
		entries = append(entries, fmt.Sprintf(`{"name": %q, "command": [%q, "http", "{{PORT}}", 0], "ports": [{"variable": "PORT"}]}`, name, s.tiny))
	}
	return fmt.Sprintf(`{"name": "shop", "applications": [%s]}`, strings.Join(entries, ","))
}

func (s *state) describe(dir string) apps.Workspace {
	return decode[apps.Workspace](s.do("get_workspace_status", arguments{"workspaceId": dir}))
}

func (s *state) startAll() {
	inParallel(len(s.workspaces), 4, func(i int) {
		s.client.another().overREST("start_workspace", arguments{"workspaceId": s.workspaces[i].WorktreePath}).must("start_workspace")
	})
}

// addRecords adds the other repositories, the hosts, and the browsers' access.
func (s *state) addRecords() {
	ctx, now := context.Background(), time.Now()
	for range 3*s.scale - 1 {
		s.do("open-repository", arguments{"path": s.initRepository("src/" + s.inventor.name())})
	}
	s.do("open-repository", nil)
	for range 3 * s.scale {
		host := db.HostDefinition{ID: fmt.Sprintf("%016x%016x", s.Uint64(), s.Uint64()), Name: s.inventor.name(), Address: s.word() + "@127.0.0.1:1"}
		check(s.store.AddHost(ctx, "", host))
	}
	for range 10 * s.scale {
		id := decode[struct{ ID string }](s.do("issue_ticket", arguments{"workspaceId": oneOf(s.inventor, s.workspaces[1:]...).ID, "application": "web"})).ID
		check(s.store.RedeemTicket(ctx, db.Ticket{ID: id, Hash: fmt.Appendf(nil, "%032x", s.Uint64()), ExpiresAt: now.Add(time.Hour).UnixMilli()}))
	}
}

func toJSON(value any) string { return string(must(json.Marshal(value))) }
