package berthtest

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
)

// Dir is a shell in a folder. Its methods fail the test when a step goes wrong.
type Dir struct {
	*Machine
	Path string
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Failure is an error as berth prints it.
type Failure struct {
	command.Error
	Details json.RawMessage `json:"details"`
}

// Program prepares any program to run here. It is killed if it takes minutes.
func (d *Dir) Program(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithCancel(context.Background())
	time.AfterFunc(3*Patience, cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env = d.Path, d.Env
	return cmd
}

// Command prepares a berth command.
func (d *Dir) Command(args ...string) *exec.Cmd { return d.Program(Binary(), args...) }

// Run runs berth, and never fails the test, so any goroutine may call it.
func (d *Dir) Run(args ...string) Result { return Capture(d.Command(args...)) }

// Capture runs a prepared program to its end.
func Capture(cmd *exec.Cmd) Result {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return Result{Stderr: err.Error(), Status: -1}
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Output runs a prepared program that must succeed.
func (d *Dir) Output(cmd *exec.Cmd) string {
	d.T.Helper()
	result := Capture(cmd)
	if result.Status != 0 {
		d.T.Fatalf("%v exited with %d:\n%s%s", cmd.Args, result.Status, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// OK runs a berth command that must succeed, and returns its output.
func (d *Dir) OK(args ...string) string {
	d.T.Helper()
	return d.Output(d.Command(args...))
}

// JSON is OK with --json, decoded.
func JSON[T any](d *Dir, args ...string) (value T) {
	d.T.Helper()
	Must(d.T, json.Unmarshal([]byte(d.OK(append([]string{"--json"}, args...)...)), &value))
	return value
}

// Fails runs a berth command that must fail with the code.
func (d *Dir) Fails(code command.Code, args ...string) Failure {
	d.T.Helper()
	result := d.Run(append([]string{"--json"}, args...)...)
	var printed struct{ Error Failure }
	if err := json.Unmarshal([]byte(result.Stderr), &printed); err != nil || printed.Error.Code != code || result.Status == 0 || result.Stdout != "" {
		d.T.Fatalf("berth %v: want %s, got %+v", args, code, result)
	}
	return printed.Error
}

// Up runs berth up.
func (d *Dir) Up(args ...string) apps.Workspace {
	d.T.Helper()
	return JSON[apps.Workspace](d, append([]string{"up"}, args...)...)
}

// Status runs berth status.
func (d *Dir) Status() apps.Workspace {
	d.T.Helper()
	return JSON[apps.Workspace](d, "status")
}

// App is one app of Status.
func (d *Dir) App(name string) supervisor.Application {
	d.T.Helper()
	app, err := d.Status().Application(name)
	Must(d.T, err)
	return app
}

// Await waits until an app is in the state.
func (d *Dir) Await(name string, state supervisor.State) (app supervisor.Application) {
	d.T.Helper()
	Eventually(d.T, name+" is "+string(state), func() bool {
		app = d.App(name)
		return app.State == state
	})
	return app
}

// Get fetches a path from an app's first port.
func (d *Dir) Get(app, path string) string {
	d.T.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: Patience}
	response, err := client.Get(d.App(app).AllocatedPorts[0].URL + path)
	Must(d.T, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Must(d.T, err)
	return string(body)
}

// Supervisor is the process id of the workspace's supervisor, or 0.
func (d *Dir) Supervisor() int {
	d.T.Helper()
	suffix := " apps supervise " + d.Status().ID
	for _, pid := range d.Processes() {
		if strings.HasSuffix(CommandLine(pid), suffix) {
			return pid
		}
	}
	return 0
}

// Write writes a file here, with its folders. One that starts with #! is executable.
func (d *Dir) Write(name, content string) {
	d.T.Helper()
	path, mode := filepath.Join(d.Path, name), os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	Must(d.T, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(d.T, os.WriteFile(path, []byte(content), mode))
}

// Read returns a file's content, or nothing if it does not exist.
func (d *Dir) Read(name string) string {
	content, _ := os.ReadFile(filepath.Join(d.Path, name))
	return string(content)
}

// Git runs git here, and returns its trimmed output.
func (d *Dir) Git(args ...string) string {
	d.T.Helper()
	return strings.TrimSpace(d.Output(d.Program("git", args...)))
}

// Commit commits every file.
func (d *Dir) Commit() {
	d.T.Helper()
	d.Git("add", "--all")
	d.Git("commit", "--quiet", "--message", "Change files")
}

// Worktree adds a worktree on a new branch, and returns a shell in it.
func (d *Dir) Worktree(branch string) *Dir {
	d.T.Helper()
	worktree := d.Folder()
	d.Git("worktree", "add", "--quiet", "-b", branch, worktree.Path)
	return worktree
}
