package supervisor

import (
	"context"
	"fmt"
	"time"

	"github.com/berth/berth/daemon"
)

// afterFailure is how long a start that has failed waits for its other apps.
const afterFailure = 5 * time.Second

func isReady(s State) bool   { return s.Up() || s == Completed }
func isHealthy(s State) bool { return s == Running || s == Completed }

// await calls done, under mu, after each change until it is true or ctx ends.
func (s *supervisor) await(ctx context.Context, done func() bool) error {
	for {
		s.mu.Lock()
		finished, changed := done(), s.changed
		s.mu.Unlock()
		if finished {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// awaited picks the apps that a wait is for: those named, or else all that have
// been started.
func (s *supervisor) awaited(names []string) (apps []*app) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		if a := s.apps[name]; a != nil {
			apps = append(apps, a)
		}
	}
	for _, a := range inOrder(s.apps) {
		if len(names) == 0 && a.State != Stopped {
			apps = append(apps, a)
		}
	}
	return apps
}

// tally is how far a set of apps has come.
type tally struct {
	// ready and all leave out the apps that are only being dropped.
	ready, all int
	pending    *app
	// culprit is the app that failed first, which the others' failures follow from.
	culprit *app
}

func tallyOf(apps []*app, ready func(State) bool) (t tally) {
	for _, a := range apps {
		if !a.dropped() {
			t.all++
		}
		switch {
		case a.State.Live() && !ready(a.State):
			if t.pending == nil || t.pending.StartedAt.IsZero() && !a.StartedAt.IsZero() {
				t.pending = a
			}
		case a.dropped():
		case ready(a.State):
			t.ready++
		case t.culprit == nil || a.movedAt.Before(t.culprit.movedAt):
			t.culprit = a
		}
	}
	return t
}

// awaitReady waits until the apps are ready, or have come to rest without being
// so, or the client hangs up.
func (s *supervisor) awaitReady(conn *daemon.Conn, req request, apps []*app, ready func(State) bool) reply {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() { // It ends when serve closes the connection.
		conn.AwaitHangUp()
		cancel()
	}()

	var (
		culprit        *Application
		told, progress string
	)
	for {
		pending := false
		err := s.await(ctx, func() bool {
			t := tallyOf(apps, ready)
			if t.culprit != nil && culprit == nil {
				culprit = new(t.culprit.Application)
				time.AfterFunc(afterFailure, cancel)
			}
			if pending = t.pending != nil; pending && req.Progress {
				progress = fmt.Sprintf("%d of %d ready; %s is %s", t.ready, t.all, t.pending.Name, t.pending.doing())
			}
			return !pending || progress != told
		})
		if err != nil || !pending || conn.Send(reply{Progress: progress}) != nil {
			return s.snapshot(culprit)
		}
		told = progress
	}
}
