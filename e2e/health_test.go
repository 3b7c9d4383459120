package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
)

func TestHealthChecksComeAndGo(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(`{"name": "web", "command": "testapp", "ports": [{"variable": "PORT", "healthCheck": "/health"}]}`))
	d.Up()
	d.Write("sick", "")
	d.Await("web", supervisor.Unhealthy)
	wantEqual(t, "state", d.Status().State, apps.Degraded)
	wantAll(t, d.OK("apps", "diagnose"), "web: its health check /health answered 500")

	berthtest.Must(t, os.Remove(filepath.Join(d.Path, "sick")))
	d.OK("apps", "wait")
	wantEqual(t, "state", d.Status().State, apps.Running)
	wantEqual(t, "generation", d.App("web").Generation, 1)
}

func TestRestartPolicies(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("no"), served("failure", `"restart": "on-failure"`), served("always", `"restart": "always"`)))
	d.Up()
	restarted := func(name string) {
		berthtest.Eventually(t, name+" has restarted", func() bool {
			app := d.App(name)
			return app.State == supervisor.Running && app.Restarts == 1 && app.Generation == 2
		})
	}
	d.Get("no", "/exit/1")
	d.Await("no", supervisor.Failed)
	d.Get("always", "/exit/0")
	restarted("always")
	d.Get("failure", "/exit/1")
	restarted("failure")
	d.Get("failure", "/exit/0")
	d.Await("failure", supervisor.Completed)
	wantEqual(t, "state", d.Status().State, apps.Degraded)
}

func TestACrashLoopBacksOffAndGivesUp(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(`{"name": "loop", "command": ["sh", "-c", "echo boom; exit 7"], "restart": "always"}`))
	failure := d.Fails(command.StartFailed, "up")
	wantAll(t, failure.Message+string(failure.Details), "crash loop", "status 7", "boom")
	wantAll(t, d.OK("apps", "diagnose"), "crash loop", "boom")
	wantEqual(t, "launches", strings.Count(d.OK("logs"), "boom"), 6)

	ended := make(chan berthtest.Result)
	go func() { ended <- d.Run("up") }()
	berthtest.Eventually(t, "it is backing off", func() bool { return d.App("loop").Generation > 8 })
	d.OK("down")
	<-ended
	wantEqual(t, "state", d.App("loop").State, supervisor.Stopped)
}

func TestAKillBySignalIsNamed(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("web")))
	signalOwn(d, *d.Up().Applications[0].PID, syscall.SIGKILL)
	wantEqual(t, "signal", d.Await("web", supervisor.Failed).Signal, "SIGKILL")
	wantAll(t, d.OK("apps", "diagnose"), "web: was killed by SIGKILL", "memory")
}

func TestDependentsStopFirst(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(
		`{"name": "store", "command": "./app store 0", "readyLog": "^ready$", "database": true}`,
		`{"name": "api", "command": "./app api 0.2", "readyLog": "^ready$"}`,
	))
	d.Write("app", "#!/bin/sh\ntrap 'sleep $2; echo stop $1 >> order; exit' TERM\necho start $1 >> order; echo ready\nread _\n")
	d.Up()
	d.OK("down")
	wantEqual(t, "order", d.Read("order"), "start store\nstart api\nstop api\nstop store\n")
}

func TestATrialListenerIsNotReadiness(t *testing.T) {
	t.Parallel()
	berthtest.Need(t, "python3")
	d := berthtest.New(t).Workspace(stackOf(
		`{"name": "web", "command": "python3 trial.py", "ports": [{"variable": "PORT"}]}`,
		`{"name": "rude", "command": "python3 rude.py", "ports": [{"variable": "PORT"}]}`,
	))
	const listen = `import os, select, socket, struct, time
s = socket.create_server(("127.0.0.1", int(os.environ["PORT"])))
`
	d.Write("trial.py", listen+`select.select([s], [], [])
time.sleep(0.02)
s.close()
time.sleep(0.7)
os.execvp("testapp", ["testapp"])
`)
	// A server that resets each connection is a server all the same.
	d.Write("rude.py", listen+`while True:
    conn = s.accept()[0]
    conn.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    conn.close()
`)
	d.Up("web")
	wantEqual(t, "web's answer", d.Get("web", "/env/AGENT_UP_APPLICATION"), "web")
	d.Up("rude")
}

func TestHintsNameAnAppThatStartsOnlyByName(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("web"), served("tool", `"autostart": false`),
		`{"name": "-my $job", "command": "cat", "install": "false", "autostart": false}`))
	wantAll(t, d.Fails(command.StartFailed, "up", "--", "-my $job").Hint, "then run berth up -- '-my $job';")

	for _, app := range d.Up("web", "tool").Applications[:2] {
		signalOwn(d, *app.PID, syscall.SIGTERM)
	}
	wantAll(t, d.Await("web", supervisor.Failed).Hint, "berth up starts it again")
	wantAll(t, d.Await("tool", supervisor.Failed).Hint, "berth up tool starts it again")

	d.Up("web", "tool")
	signalOwn(d, d.Supervisor(), syscall.SIGKILL)
	wantAll(t, d.Await("web", supervisor.Failed).Hint, "berth up starts it afresh")
	wantAll(t, d.App("tool").Hint, "berth up tool starts it afresh")
}
