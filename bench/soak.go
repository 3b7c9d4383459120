package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/daemon"
)

const (
	idleLimitMiB = 20
	// calming is how long after the load the server counts as idle again.
	calming = 10 * time.Second
	// gaugesEachSoak is how often the processes are looked at.
	gaugesEachSoak = 100
)

// footprint is what some processes hold together.
type footprint struct{ memory, files, threads, goroutines float64 }

func footprintOf(pids ...int) (sum footprint) {
	for _, pid := range pids {
		sum.memory += privateMiB(pid)
		sum.files += float64(len(must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid)))))
		sum.threads += procField(pid, "Threads")
	}
	return sum
}

// gauge is the server, and the supervisors that last, at one moment.
type gauge struct{ server, supervisors footprint }

func benchSoak(b *bench) {
	usual := small()
	usual.full = true // Or the logs and timelines would first have to fill.
	s := newState(b, usual)
	s.do("stop_server", nil)
	s.client = s.serve()
	s.client.request("tools/list", "{}", published)()
	for _, name := range []string{"list_workspaces", "get_workspace_status", "get_workspace_console", "get-status", published, "start_workspace"} {
		s.through(mcpDoor, s.find(name), nil, false).must(name)
	}
	time.Sleep(settling)

	l := newLoad(s)
	supervisors := l.supervisors()
	look := func() gauge {
		g := gauge{footprintOf(s.client.PID), footprintOf(supervisors...)}
		g.server.goroutines = float64(s.serverStatus().Goroutines)
		return g
	}
	fresh := look()
	l.admit()

	ctx, stop := context.WithTimeout(context.Background(), b.soak)
	defer stop()
	var gauges []gauge
	jobs := []func(){func() { l.restartApps(ctx) }, func() {
		for ; ctx.Err() == nil; time.Sleep(b.soak / gaugesEachSoak) {
			gauges = append(gauges, look())
			s.hub.Take() // It keeps every request.
		}
	}}
	for i := range soakClients {
		jobs = append(jobs, func() { l.runClient(ctx, uint64(i)) })
	}
	inParallel(len(jobs), len(jobs), func(i int) {
		defer stop() // If it has panicked, the others end too.
		jobs[i]()
	})
	s.client.transport.CloseIdleConnections()
	time.Sleep(calming)
	after := look()

	fmt.Printf("\n%d clients for %v, while apps restarted %d times\n", soakClients, b.soak, l.restarts)
	b.failure = errors.Join(l.tally.print(os.Stdout), printFlatness(os.Stdout, fresh, gauges, after), checkIdle(fresh, after), l.checkDaemons())
	b.row("Private memory of the idle server, after a tool list and a few calls", "MiB", atMost(idleLimitMiB, subject)).add(subject, fresh.server.memory)
	b.row(fmt.Sprintf("The same, %v after the load", calming), "MiB", atMost(idleLimitMiB, subject)).add(subject, after.server.memory)
}

// supervisors are the process ids of those whose stacks are never stopped.
func (l *load) supervisors() (pids []int) {
	for _, stack := range l.stacks {
		if stack.fate != stopsWhole {
			pids = append(pids, int(procField(*l.describe(stack.ID).Applications[0].PID, "PPid")))
		}
	}
	return pids
}

// checkDaemons looks for what went wrong out of the clients' sight.
func (l *load) checkDaemons() (faults error) {
	folders := []string{l.home.Server()}
	for _, stack := range l.stacks {
		folders = append(folders, l.home.Supervisor(stack.ID))
		for _, app := range l.describe(stack.ID).Applications {
			if app.State != supervisor.Running {
				faults = errors.Join(faults, fmt.Errorf("%s of %s ended as %s: %s", app.Name, stack.Name, app.State, app.Error))
			}
		}
	}
	for _, folder := range folders {
		if text, _ := os.ReadFile(daemon.Dir(folder).Log()); len(text) > 0 { // A quiet daemon may have none.
			faults = errors.Join(faults, fmt.Errorf("a daemon complained: %.1000s", text))
		}
	}
	return faults
}
