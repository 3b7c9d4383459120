package e2e_test

import (
	"context"
	"sync"
	"syscall"
	"testing"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/internal/berthtest"
)

// The server keeps the connection on which it last got a status, so each step
// here happens to a supervisor that has one open.
func TestTheServersStatusFollowsTheSupervisor(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("web")))
	agent := startServer(d)
	status := func() apps.Workspace { return parseJSON[apps.Workspace](t, agent.want(200, "GET "+routeOf(d), "")) }
	up := func() (supervisorPID int) {
		t.Helper()
		started := d.Up()
		for range 2 {
			wantEqual(t, "the status", status(), started)
		}
		return d.Supervisor()
	}
	// The asking renews a kept connection, which therefore never expires.
	awaitExit := func(pid int) {
		t.Helper()
		berthtest.Eventually(t, "the supervisor has exited", func() bool {
			status()
			return berthtest.CommandLine(pid) == ""
		})
	}

	pid := up()
	d.OK("down")
	awaitExit(pid)
	wantEqual(t, "after a stop", status().State, apps.Stopped)

	up()
	d.OK("down")
	pid = up() // The server last spoke to the one before.
	d.Get("web", "/exit/3")
	awaitExit(pid)
	wantAll(t, status().LastError, "exited with status 3")

	signalOwn(d, up(), syscall.SIGKILL)
	wantAll(t, status().LastError, "supervisor died")

	pid = up()
	d.OK("apps", "events") // It has the states saved, which is all that a frozen supervisor leaves to read.
	signalOwn(d, pid, syscall.SIGSTOP)
	berthtest.Eventually(t, "the freeze shows", func() bool { return status().LastError == "web: its supervisor does not answer" })
	signalOwn(d, pid, syscall.SIGCONT)
	// The answer that was given up on must not pass for that of a later question.
	restarted := berthtest.JSON[apps.Workspace](d, "apps", "restart", "web")
	wantEqual(t, "after a thaw", status(), restarted)
}

func TestReadersDoNotEndASupervisorThatHasJustStarted(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("web")))
	agent, route := startServer(d), routeOf(d)
	reading, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stop()
	for range 4 {
		readers.Go(func() {
			for reading.Err() == nil {
				agent.want(200, "GET "+route, "")
			}
		})
	}
	for range 15 {
		wantEqual(t, "the state", d.Up().State, apps.Running)
		d.OK("down")
	}
}
