package supervisor

import (
	"context"
	"regexp"
	"sync"
	"time"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/apps/probe"
	"github.com/berth/berth/apps/proc"
	"github.com/berth/berth/command"
)

// locatePatience is how long after it is ready an app may open its other ports
// on IPv6 alone, and still get a URL that works.
const locatePatience = time.Minute

func (r *run) runProcess(plan launch.Plan) outcome {
	return r.attend(plan, &probe.Subject{}, noWindDown)
}

func noWindDown(time.Duration) error { return nil }

// attend runs the app's program until it exits, proves unready or is cancelled,
// and then ends all that is left of it, starting with a call of windDown.
func (r *run) attend(plan launch.Plan, subject *probe.Subject, windDown func(grace time.Duration) error) outcome {
	watch, logged := watchFor(r.entry.ReadyLog)
	began := time.Now()
	p, err := r.spawn(plan, spawning{args: plan.Command, keepStdin: !r.entry.Once, watch: watch})
	if err != nil {
		r.survivor = windDown(0)
		return outcome{problem: err}
	}
	r.tell(func(a *app) { a.launched(p.Family) })
	subject.App, subject.Ports, subject.Family = r.entry, r.stack.Ports[r.entry.Name], p.Family
	subject.Logged, subject.Run = logged, r.supervisor.reaper.Run

	ctx, stopProbing := context.WithCancel(r.ctx)
	var (
		probing sync.WaitGroup
		readyAt time.Time
		result  outcome
	)
	unready := make(chan error, 1)
	probing.Go(func() {
		if err := subject.AwaitReady(ctx); err != nil {
			unready <- err
			return
		}
		readyAt = time.Now()
		r.watchReady(ctx, subject, &meter{run: r, subject: *subject, secrets: plan.Secrets, ctx: ctx, cpuAt: began})
	})
	select {
	case <-p.Exited():
		result.exit, result.mayRestart = new(p.Exit()), true
	case result.problem = <-unready:
	case result.problem = <-r.lost:
		result.mayRestart = true
	case <-r.ctx.Done():
	}
	stopProbing()
	r.tell((*app).exited)
	probing.Wait()
	if !readyAt.IsZero() {
		result.upFor = time.Since(readyAt)
	}

	grace := r.grace()
	r.survivor = windDown(grace)
	if err := p.end(grace); err != nil {
		r.survivor = err
	}
	report(r.survivor)
	if result.exit != nil {
		result.problem = r.explainExit(*result.exit, !readyAt.IsZero())
	}
	return result
}

// watchReady reports that the app is ready, and then how it fares.
func (r *run) watchReady(ctx context.Context, subject *probe.Subject, m *meter) {
	hosts, complete := subject.Hosts()
	r.tell(func(a *app) {
		a.located(hosts)
		a.becameReady()
		r.startMeter(m)
	})
	if !complete {
		var locating sync.WaitGroup
		defer locating.Wait()
		late := *subject
		locating.Go(func() { r.locateLate(ctx, &late) })
	}
	subject.WatchHealth(ctx, func(problem error) { r.tell(func(a *app) { a.healthChecked(problem) }) })
}

func (r *run) locateLate(ctx context.Context, subject *probe.Subject) {
	for pause := 20 * time.Millisecond; pause < locatePatience; pause *= 2 {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		hosts, complete := subject.Hosts()
		if r.tell(func(a *app) { a.located(hosts) }); complete {
			return
		}
	}
}

// watchFor returns a log watcher that closes matched at the pattern's first match.
func watchFor(pattern string) (watch func(line string) bool, matched <-chan struct{}) {
	if pattern == "" {
		return nil, nil
	}
	compiled := regexp.MustCompile(pattern) // The manifest was checked.
	seen, markSeen := context.WithCancel(context.Background())
	return func(line string) bool {
		if compiled.MatchString(line) {
			markSeen()
		}
		return seen.Err() != nil
	}, seen.Done()
}

// explainExit returns nil for an exit that is no failure.
func (r *run) explainExit(exit proc.Exit, wasReady bool) error {
	if exit.Success() && (wasReady || r.entry.Once) {
		return nil
	}
	problem := command.Errorf(command.StartFailed, "%v", exit)
	if !wasReady && !r.entry.Once {
		problem.Message += " before it was ready"
		for i, port := range r.stack.Ports[r.entry.Name] {
			if !ports.FreeFor(r.entry.Ports[i].Protocol, port) {
				return command.Errorf(command.StartFailed, "%v, and another program has its port %d", problem, port).
					WithHint("berth up moves it to a free port")
			}
		}
	}
	switch {
	case exit.Success():
		return problem.WithHint(`if it is a task, set "once": true; if it is a server, keep it in the foreground`)
	case exit.Signal == "SIGKILL":
		return problem.WithHint("berth did not send that; the kernel does when memory runs out, and says so in dmesg")
	case exit.Signal != "":
		return problem.WithHint(`berth did not send that; berth up starts it again, and "restart": "on-failure" does so each time`)
	}
	return problem
}
