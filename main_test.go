package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/berth/berth/cli"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/wiring"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

func TestMain(m *testing.M) { berthtest.Main(m) }

func TestTranscripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, berthtest.Isolation(filepath.Join(env.WorkDir, ".state"))...)
			env.Defer(func() {
				for _, args := range [][]string{{"serve", "stop"}, {"down", "--all"}} {
					cleanUp := exec.Command(berthtest.Binary(), args...)
					cleanUp.Env = env.Vars
					_ = cleanUp.Run() // The transcript has given its verdict.
				}
			})
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits runs a program that must exit with a status: exits 2 berth nonsense
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[1], args[2:]...); err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
}

func wired(t *testing.T) *cli.Shell {
	shell, dir := new(cli.Shell), home.Dir(t.TempDir())
	wiring.Wire(shell, dir, db.New(dir.Database()))
	t.Cleanup(func() { shell.Store.Close() })
	return shell
}

func registry(t *testing.T) *command.Registry { return wired(t).Registry }

func TestTheReferenceIsCurrent(t *testing.T) {
	const path = "docs/commands.md"
	want := wired(t).Reference()
	if *update {
		berthtest.Must(t, os.WriteFile(path, []byte(want), 0o644))
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("%s is out of date; run go test . -update", path)
	}
}
