package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
)

// stackOf is a manifest with these applications.
func stackOf(entries ...string) string {
	return `{"name": "shop", "applications": [` + strings.Join(entries, ",\n") + `]}`
}

// served is an entry that runs testapp on the port NAME_PORT, with further members.
func served(name string, members ...string) string {
	variable := strings.ToUpper(name) + "_PORT"
	entry := fmt.Sprintf(`{"name": %q, "command": "testapp -port {{%s}}", "ports": [{"variable": %[2]q}]`, name, variable)
	return strings.Join(append([]string{entry}, members...), ", ") + "}"
}

func portOf(app supervisor.Application) int { return app.AllocatedPorts[0].AllocatedPort }

func portsOf(w apps.Workspace) (ports []int) {
	for _, app := range w.Applications {
		ports = append(ports, portOf(app))
	}
	return ports
}

func generationsOf(w apps.Workspace) map[string]int64 {
	generations := map[string]int64{}
	for _, app := range w.Applications {
		generations[app.Name] = app.Generation
	}
	return generations
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// allAtOnce runs a command in each folder at the same moment. All must succeed.
func allAtOnce(t *testing.T, dirs []*berthtest.Dir, args ...string) {
	t.Helper()
	var calls sync.WaitGroup
	for _, d := range dirs {
		calls.Go(func() {
			if result := d.Run(args...); result.Status != 0 || result.Stderr != "" {
				t.Errorf("berth %v: %+v", args, result)
			}
		})
	}
	calls.Wait()
}

func TestTenWorktreesOfTheExampleStartAtOnce(t *testing.T) {
	t.Parallel()
	m := berthtest.New(t)
	// This halves the time of twenty links. Without the flags that are set, each would also compile the standard library.
	m.Env = append(m.Env, "GOFLAGS=-ldflags=-s "+os.Getenv("GOFLAGS"))
	m.Env = append(m.Env, "GOTMPDIR="+t.TempDir()) // A go run that is stopped leaves its build there.
	main := m.Folder()
	berthtest.Must(t, os.CopyFS(main.Path, os.DirFS("../examples/shop")))
	main.Write("go.mod", "module shop\ngo 1.24\n")
	main.Git("init", "--quiet")
	main.Commit()
	var worktrees []*berthtest.Dir
	for i := range 10 {
		worktrees = append(worktrees, main.Worktree(fmt.Sprintf("fix/Bug_%d", i)))
	}

	allAtOnce(t, worktrees, "up")
	owners, before := map[int]string{}, map[string][]int{}
	for i, d := range worktrees {
		w := d.Status()
		wantEqual(t, "state", w.State, apps.Running)
		wantEqual(t, "name", w.Name, fmt.Sprintf("shop-fix-bug-%d", i))
		wantEqual(t, "repository", w.RepositoryPath, main.Path)
		wantEqual(t, "commit", w.Commit, main.Git("rev-parse", "HEAD"))
		wantAll(t, d.Get("web", "/"), "From the API of workspace "+w.ID)
		before[w.ID] = portsOf(w)
		for _, port := range portsOf(w) {
			owners[port] = w.ID
		}
	}
	wantEqual(t, "distinct ports", len(owners), 20)

	allAtOnce(t, worktrees, "down")
	wantEqual(t, "processes after down", m.Processes(), nil)
	allAtOnce(t, worktrees, "up")
	for _, d := range worktrees {
		w := d.Status()
		wantEqual(t, "ports after down and up", portsOf(w), before[w.ID])
	}
}

func TestRealProgramsRunUnmodified(t *testing.T) {
	t.Parallel()
	modules, err := filepath.Abs("node/node_modules/.bin")
	berthtest.Must(t, err)
	berthtest.Need(t, "node", "python3", filepath.Join(modules, "vite"))
	d := berthtest.New(t).Workspace(stackOf(
		`{"name": "vite", "command": "vite --port {{WEB_PORT}}", "ports": [{"variable": "WEB_PORT", "defaultPort": 5173}]}`,
		`{"name": "node", "command": "node server.js", "ports": [{"variable": "PORT"}]}`,
		`{"name": "python", "command": "python3 -m http.server --bind 127.0.0.1 {{PORT}}", "ports": [{"variable": "PORT"}]}`,
	))
	d.Env = append(d.Env, "PATH="+modules+":"+os.Getenv("PATH"))
	d.Write("index.html", "<h1>hello</h1>")
	d.Write("server.js", `require("http").createServer((_, res) => res.end("node on " + process.env.PORT)).listen(process.env.PORT, "localhost")`)
	d.Up()
	wantAll(t, d.Get("vite", "/"), "<h1>hello</h1>", "/@vite/client")
	wantAll(t, d.Get("node", "/"), "node on "+strconv.Itoa(portOf(d.App("node"))))
	wantAll(t, d.Get("python", "/"), "<h1>hello</h1>")
	wantAll(t, d.OK("apps", "wait", "python", "--log", "GET / HTTP"), "200")
}

func TestUpRestartsOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	withFile := served("api", `"environmentFiles": [".env"]`)
	d := berthtest.New(t).Workspace(stackOf(served("web"), withFile, served("old")))
	d.Write(".env", "MODE=one\n")
	first := d.Up()
	wantEqual(t, "a second up", d.Up(), first)

	d.Write(".env", "# A comment changes nothing.\nMODE='one'\n")
	wantEqual(t, "after a comment", generationsOf(d.Up()), generationsOf(first))

	d.Write(".env", "MODE=two\n")
	wantEqual(t, "after a new value", generationsOf(d.Up()), map[string]int64{"web": 1, "api": 2, "old": 1})
	wantEqual(t, "MODE", d.Get("api", "/env/MODE"), "two")

	dropped := *d.App("old").PID
	d.Write("agent-up.json", stackOf(served("new"), served("web", `"environment": {"A": 1}`), withFile))
	last := d.Up()
	wantEqual(t, "after an edit", generationsOf(last), map[string]int64{"new": 1, "web": 2, "api": 2})
	wantEqual(t, "ports", portsOf(last)[1:], portsOf(first)[:2])
	wantEqual(t, "the dropped app", berthtest.CommandLine(dropped), "")

	d.Write(".env", "not an assignment\n")
	wantAll(t, d.Fails(command.StartFailed, "up").Message, "api", "line 1")
	wantEqual(t, "MODE after a refused change", d.Get("api", "/env/MODE"), "two")
}

func TestRestartKeepsThePortAndAdvancesTheGeneration(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("web"), served("api")))
	before := d.Up()
	after := berthtest.JSON[apps.Workspace](d, "apps", "restart", "WEB")
	wantEqual(t, "ports", portsOf(after), portsOf(before))
	wantEqual(t, "generations", generationsOf(after), map[string]int64{"web": 2, "api": 1})
	d.OK("down")
	wantEqual(t, "generations after down and up", generationsOf(d.Up()), map[string]int64{"web": 3, "api": 2})
}

func TestDownCancelsAStart(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(
		`{"name": "slow", "command": "testapp -after never", "ports": [{"variable": "PORT"}]}`,
		served("web", `"dependsOn": ["slow"]`),
	))
	ended := make(chan berthtest.Result)
	go func() { ended <- d.Run("up") }()
	d.Await("slow", supervisor.Starting)
	wantAll(t, d.Fails(command.Timeout, "apps", "wait", "--timeout", "1").Message, "Starting")
	wantEqual(t, "state", berthtest.JSON[apps.Workspace](d, "down").State, apps.Stopped)
	result := <-ended
	wantEqual(t, "the status of up", result.Status, 1)
	wantAll(t, result.Stderr, "was stopped before it was ready")
}

func TestAStackStopsAfterItsManifestIsGone(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Repository(stackOf(served("web")))
	before := d.Up()
	d.Git("switch", "--quiet", "--orphan", "empty")
	after := d.Status()
	wantEqual(t, "after a branch switch", []any{after.ID, after.Name, after.Branch, after.State}, []any{before.ID, before.Name, "empty", apps.Running})
	d.OK("down")
	wantEqual(t, "processes", d.Processes(), nil)
}
