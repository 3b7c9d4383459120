package e2e_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
)

// escapist starts a daemon that leaves its session, loses its parent, clears
// its environment and ignores TERM, and then becomes a server itself.
const escapist = `#!/bin/sh
(setsid env -i "$(command -v testapp)" -ignore-term -port "$SIDE_PORT" &)
exec testapp
`

func escapistStack(t *testing.T) *berthtest.Dir {
	berthtest.Need(t, "setsid")
	d := berthtest.New(t).Workspace(stackOf(
		`{"name": "web", "command": "./start", "stopTimeout": 0.2,
		  "ports": [{"variable": "PORT", "healthCheck": "/"}, {"variable": "SIDE_PORT", "healthCheck": "/"}]}`))
	d.Write("start", escapist)
	d.Up()
	return d
}

func wantPortsFree(t *testing.T, app supervisor.Application) {
	t.Helper()
	for _, port := range app.AllocatedPorts {
		if !ports.Free(port.AllocatedPort) {
			t.Errorf("port %d of %s is still bound", port.AllocatedPort, app.Name)
		}
	}
}

// signalOwn signals a process that the test's own commands led to.
func signalOwn(d *berthtest.Dir, pid int, signal syscall.Signal) {
	d.T.Helper()
	if !slices.Contains(d.Processes(), pid) {
		d.T.Fatalf("process %d is not this test's", pid)
	}
	berthtest.Must(d.T, syscall.Kill(pid, signal))
}

func TestStopEndsADaemonThatEscaped(t *testing.T) {
	t.Parallel()
	d := escapistStack(t)
	d.OK("down")
	wantPortsFree(t, d.App("web"))
	wantEqual(t, "processes", d.Processes(), nil)
}

// The daemon also holds the output pipe, so this shows that an exit is seen without its end.
func TestACrashEndsADaemonThatEscaped(t *testing.T) {
	t.Parallel()
	d := escapistStack(t)
	d.Get("web", "/exit/3")
	app := d.Await("web", supervisor.Failed)
	wantEqual(t, "exit code", app.ExitCode, new(3))
	wantPortsFree(t, app)
}

func TestRestartEndsADaemonThatEscaped(t *testing.T) {
	t.Parallel()
	d := escapistStack(t)
	before := d.App("web")
	d.OK("apps", "restart", "web") // It is ready only if its new daemon holds the port.
	wantEqual(t, "ports", d.App("web").AllocatedPorts, before.AllocatedPorts)
}

func TestAKilledSupervisorLeavesNothingAfterDown(t *testing.T) {
	t.Parallel()
	d := escapistStack(t)
	signalOwn(d, d.Supervisor(), syscall.SIGKILL)
	w := d.Status()
	wantEqual(t, "state", w.State, apps.Failed)
	wantAll(t, w.LastError, "supervisor died")

	wantEqual(t, "state after down", berthtest.JSON[apps.Workspace](d, "down").State, apps.Stopped)
	wantPortsFree(t, d.App("web"))
	wantEqual(t, "processes", d.Processes(), nil)
}

func TestUpReplacesWhatAKilledSupervisorLeft(t *testing.T) {
	t.Parallel()
	d := escapistStack(t)
	before := d.App("web")
	signalOwn(d, d.Supervisor(), syscall.SIGKILL)
	after := d.Up().Applications[0]
	wantEqual(t, "ports", after.AllocatedPorts, before.AllocatedPorts)
	wantEqual(t, "generation", after.Generation, before.Generation+1)
	wantEqual(t, "the old process", berthtest.CommandLine(*before.PID), "")
}

func TestDownEndsAFrozenSupervisor(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("web")))
	d.Up()
	signalOwn(d, d.Supervisor(), syscall.SIGSTOP)
	d.OK("down")
	wantEqual(t, "processes", d.Processes(), nil)
}

func TestAStrangerWithARecordedPIDIsLeftAlone(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("web")))
	d.Up()
	supervisorPID := d.Supervisor()
	signalOwn(d, supervisorPID, syscall.SIGKILL)

	// The stranger has even the app's environment, and the dead supervisor's pid on record.
	stranger := d.Program("sleep", "600")
	stranger.Env = append(stranger.Env, "AGENT_UP_APPLICATION=web", "AGENT_UP_WORKSPACE_ID="+d.Status().ID)
	berthtest.Must(t, stranger.Start())
	defer func() { _, _ = stranger.Process.Kill(), stranger.Wait() }()
	notes, _ := filepath.Glob(filepath.Join(d.Home, "run", "*", "run.json"))
	note, err := os.ReadFile(notes[0])
	berthtest.Must(t, err)
	reused := strings.Replace(string(note), fmt.Sprintf(`"pid":%d`, supervisorPID), fmt.Sprintf(`"pid":%d`, stranger.Process.Pid), 1)
	berthtest.Must(t, os.WriteFile(notes[0], []byte(reused), 0o600))

	d.OK("down")
	wantEqual(t, "processes", d.Processes(), []int{stranger.Process.Pid})
}

func TestAStackStopsWhenItsFolderIsDeleted(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("web")))
	name := d.Up().Name
	berthtest.Must(t, os.RemoveAll(d.Path))
	berthtest.Eventually(t, "the stack has stopped", func() bool { return d.Processes() == nil })

	elsewhere := d.Folder()
	wantEqual(t, "pruned", berthtest.JSON[[]apps.Removed](elsewhere, "apps", "prune")[0].Name, name)
	wantEqual(t, "leases", elsewhere.OK("ports", "list", "--json"), "[]\n")
}

func TestTenFirstCallsStartOneSupervisorUnderLongPaths(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("long é ", 30)
	m := berthtest.NewAt(t, filepath.Join(t.TempDir(), long, "state"))
	parent := m.Folder()
	parent.Write(long+"/agent-up.json", stackOf(served("web")))
	d := m.In(filepath.Join(parent.Path, long))

	allAtOnce(t, slices.Repeat([]*berthtest.Dir{d}, 10), "up")
	wantEqual(t, "generation", d.App("web").Generation, 1)
	wantEqual(t, "processes", len(d.Processes()), 2)

	d.OK("down") // It leaves its socket file behind.
	wantEqual(t, "state", d.Up().State, apps.Running)
}

func TestUpDetachesFully(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("web")))
	reader, writer, err := os.Pipe()
	berthtest.Must(t, err)
	defer reader.Close()
	up := d.Command("up")
	up.Stdout, up.Stderr, up.ExtraFiles = writer, writer, slices.Repeat([]*os.File{writer}, 5)
	berthtest.Must(t, up.Run())
	writer.Close()
	output, err := io.ReadAll(reader) // It ends only if no daemon holds the pipe.
	berthtest.Must(t, err)
	wantAll(t, string(output), "Running")
}

func TestAWatchersInputStaysOpen(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(`{"name": "watcher", "command": "cat"}`, `{"name": "task", "command": "cat", "once": true}`))
	d.Up()
	wantEqual(t, "the watcher", d.App("watcher").State, supervisor.Running)
	wantEqual(t, "the task", d.App("task").State, supervisor.Completed)
}

func TestEachUpUsesItsOwnShellsPath(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("keeper"), `{"name": "web", "command": "tool", "ports": [{"variable": "PORT"}]}`))
	for _, version := range []string{"old", "new"} {
		d.Write(version+"/tool", "#!/bin/sh\nVERSION="+version+" exec testapp\n")
		d.Env = append(d.Env, "PATH="+filepath.Join(d.Path, version)+":"+os.Getenv("PATH"))
		d.Up()
		wantEqual(t, "the tool", d.Get("web", "/env/VERSION"), version)
		d.OK("down", "web")
	}
}

func TestATimerOfAnEarlierRunSparesTheNext(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(
		served("keeper"),
		`{"name": "web", "command": "testapp -after go", "ports": [{"variable": "PORT"}], "readyTimeout": 2, "stopTimeout": 2, "autostart": false}`,
		`{"name": "clock", "command": "sleep 2.5", "once": true, "autostart": false}`,
	))
	d.Up()
	ended := make(chan berthtest.Result)
	go func() { ended <- d.Run("up", "web") }()
	berthtest.Eventually(t, "web has been launched", func() bool { return d.App("web").Generation > 0 })
	d.OK("down", "web")
	<-ended

	d.Write("go", "")
	d.Write("agent-up.json", strings.Replace(d.Read("agent-up.json"), `"readyTimeout": 2`, `"readyTimeout": 60`, 1))
	second := d.Up("web").Applications[1]
	d.Up("clock") // Both timeouts of the first run fall due meanwhile.
	wantEqual(t, "web", d.App("web"), second)
}

func strangerOn(t *testing.T, host string, port int) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	berthtest.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func TestATakenPortMovesAlone(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("web"), served("api")))
	before := d.Up()
	d.OK("down", "api")
	strangerOn(t, "127.0.0.1", portsOf(before)[1])

	after := d.Up()
	if got, old := portsOf(after), portsOf(before); got[0] != old[0] || got[1] == old[1] {
		t.Errorf("the ports went from %v to %v", old, got)
	}
	wantEqual(t, "what web was told", d.Get("web", "/env/API_PORT"), strconv.Itoa(portsOf(after)[1]))
}

func TestAStrangersListenerIsNeverReadiness(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(
		`{"name": "web", "command": "sleep 600", "install": "./await-stranger", "ports": [{"variable": "PORT"}], "readyTimeout": 1}`))
	d.Write("await-stranger", "#!/bin/sh\nuntil [ -e taken ]; do sleep 0.02; done\n")
	ended := make(chan berthtest.Result)
	go func() { ended <- d.Run("up") }()
	strangerOn(t, "127.0.0.1", portOf(d.Await("web", supervisor.Starting)))
	d.Write("taken", "")
	wantAll(t, (<-ended).Stderr, "a program that it did not start listens on its port")
}

func TestAnAppOnIPv6AloneGetsAURLThatWorks(t *testing.T) {
	t.Parallel()
	if listener, err := net.Listen("tcp", "[::1]:0"); err != nil {
		berthtest.Lacks(t, "an IPv6 loopback address")
	} else {
		listener.Close()
	}
	d := berthtest.New(t).Workspace(stackOf(`{"name": "web", "command": "testapp -host ::1", "ports": [{"variable": "PORT", "healthCheck": "/health"}]}`))
	before := d.Up().Applications[0]
	wantAll(t, before.AllocatedPorts[0].URL, "http://[::1]:")
	wantEqual(t, "pid", d.Get("web", "/pid"), strconv.Itoa(*before.PID))

	d.OK("down")
	strangerOn(t, "::1", portOf(before))
	if after := d.Up().Applications[0]; portOf(after) == portOf(before) {
		t.Error("the port stayed, though a stranger has it on IPv6")
	}
}

func TestAnAppThatIgnoresItsPortIsToldSo(t *testing.T) {
	t.Parallel()
	spare := berthtest.New(t).Workspace(stackOf(served("web")))
	own := berthtest.JSON[apps.Environment](spare, "apps", "env").Variables["WEB_PORT"]
	d := spare.Workspace(stackOf(fmt.Sprintf(
		`{"name": "web", "command": "testapp -port %s", "ports": [{"variable": "PORT", "defaultPort": %[1]s}], "readyTimeout": 3600}`, own)))

	failure := d.Fails(command.StartFailed, "up")
	explanation := fmt.Sprintf("given %d, listening on %s", portOf(d.App("web")), own)
	wantAll(t, failure.Message+failure.Hint, explanation, "--port {{PORT}}")
	wantAll(t, d.OK("apps", "diagnose"), explanation, "--port {{PORT}}")
}
