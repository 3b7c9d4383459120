package supervisor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/berth/berth/apps/container"
	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/proc"
)

// order is what a launch is to do.
type order struct {
	stack *launch.Stack
	entry *manifest.App
	// installed is shared by the launches of one start.
	installed   *installResults
	skipInstall bool
	// retries counts the restarts by policy that led here.
	retries int
}

// run is one launch of an app, from its wait for others to the end of its last
// process.
type run struct {
	order
	supervisor   *supervisor
	app          *app
	generation   int64
	predecessors []string

	ctx    context.Context
	cancel context.CancelFunc
	done   chan struct{}
	// survivor is set, by the time done is closed, if something could not be ended.
	survivor error
	// lost says why the app cannot go on, when something that it runs on has died.
	lost      chan error
	container *container.Container

	// The rest needs the supervisor's mutex.

	// latest is the last order that the run was found to satisfy. Its restart
	// policy, stopTimeout and environment apply from then on.
	latest order
	// dependents are the runs that are to stop before this one.
	dependents []*run
	// meter is set once the app is ready.
	meter *meter
}

// outcome is how a run ended by itself.
type outcome struct {
	// problem is nil for a success.
	problem error
	// exit is that of the program that ended the run, if one did.
	exit *proc.Exit
	// mayRestart says that this program was the app itself.
	mayRestart bool
	upFor      time.Duration
}

// last completes "it last".
func (o outcome) last() string {
	if o.exit == nil {
		return o.problem.Error()
	}
	return o.exit.String()
}

// startRun needs mu.
func (s *supervisor) startRun(a *app, o order) *run {
	r := &run{
		order: o, supervisor: s, app: a, generation: a.Generation,
		predecessors: predecessors(o.stack.Manifest, o.entry),
		latest:       o,
		done:         make(chan struct{}),
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	previous := a.run
	if previous != nil {
		previous.cancel()
	}
	s.runs.Go(func() {
		defer r.cancel()
		if previous != nil {
			<-previous.done
		}
		result := r.execute()
		r.tell(func(a *app) {
			if a.ended(result); a.dropped() {
				s.logs.Forget(a.Name)
			}
			s.exitIfIdle()
		})
		close(r.done)
	})
	return r
}

// tell delivers an event to the app, unless a later launch has taken over.
func (r *run) tell(event func(*app)) {
	r.supervisor.locked(func() {
		if r.app.Generation == r.generation {
			event(r.app)
		}
	})
}

func (r *run) cancelled() bool { return r.ctx.Err() != nil }

// cancelAfter needs mu.
func (r *run) cancelAfter(ending []*run) {
	if !r.cancelled() {
		r.dependents = slices.DeleteFunc(slices.Clone(ending), func(other *run) bool {
			return !slices.Contains(other.predecessors, r.entry.Name)
		})
		r.cancel()
	}
}

func (r *run) execute() outcome {
	if r.retries > 0 {
		r.tell(func(a *app) { a.busy("waiting to restart") })
		select {
		case <-time.After(firstBackoff << (r.retries - 1)):
		case <-r.ctx.Done():
		}
	}
	if err := errors.Join(r.awaitPredecessors(r.ctx), r.ctx.Err()); err != nil {
		return outcome{problem: err}
	}
	plan, err := r.stack.Plan(r.entry)
	if err != nil {
		return outcome{problem: err}
	}
	r.tell(func(a *app) { a.planned(plan.Fingerprint) })
	r.supervisor.saveGenerations()

	if r.entry.SDK != "" {
		if err := plan.CheckSDK(r.ctx, r.entry.SDK, r.supervisor.reaper.Run); err != nil {
			return outcome{problem: err}
		}
	}
	if len(plan.Install) > 0 && !r.skipInstall && r.retries == 0 {
		if result := r.install(plan); result.problem != nil {
			return result
		}
	}
	switch r.entry.Kind {
	case manifest.Container:
		return r.runContainer(plan)
	case manifest.Desktop:
		return r.runDesktop(plan)
	}
	return r.runProcess(plan)
}

// grace waits for the run's dependents to stop, though no longer than it would
// for the app itself, and returns how long the app then has.
func (r *run) grace() time.Duration {
	var (
		dependents []*run
		grace      time.Duration
	)
	r.supervisor.locked(func() { dependents, grace = r.dependents, r.latest.entry.StopTimeout })
	deadline := time.After(grace)
	for _, dependent := range dependents {
		select {
		case <-dependent.done:
		case <-deadline:
			return grace
		}
	}
	return grace
}
