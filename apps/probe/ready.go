package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/command"
)

// settling is how long an app with no other sign of life must live.
const settling = 500 * time.Millisecond

// AwaitReady returns nil once the app is ready, and otherwise says why it will
// not be. A task is never ready while it runs.
func (s *Subject) AwaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.App.ReadyTimeout)
	defer cancel()
	obstacle := s.await(ctx)
	if _, explained := errors.AsType[*command.Error](obstacle); explained || obstacle == nil {
		return obstacle
	}
	late := command.Errorf(command.StartFailed, "was not ready after %v: %v", s.App.ReadyTimeout, obstacle)
	if _, taken := errors.AsType[*strangerError](obstacle); taken {
		return late.WithHint(`berth up moves it to a free port; if the listener is its own doing, as with "docker run", set "readyLog"`)
	}
	return late.WithHint(`if it needs longer, raise "readyTimeout"`)
}

func (s *Subject) await(ctx context.Context) error {
	checked, first := slices.IndexFunc(s.App.Ports, hasHealthCheck), slices.IndexFunc(s.App.Ports, isTCP)
	switch {
	case s.App.Once:
		<-ctx.Done()
		return errors.New("the task had not finished")
	case checked >= 0:
		return s.pollPort(ctx, checked, s.answersHealthChecks)
	case s.App.ReadyLog != "":
		select {
		case <-s.Logged:
			return nil
		case <-ctx.Done():
			return fmt.Errorf("no line matched %q", s.App.ReadyLog)
		}
	case first >= 0:
		return s.pollPort(ctx, first, func(ctx context.Context) error { return s.serves(ctx, first) })
	case s.AwaitWindow != nil:
		return s.AwaitWindow(ctx)
	}
	return s.lives(ctx)
}

func (s *Subject) lives(ctx context.Context) error {
	for s.ContainerRuns != nil && !s.containerStarted(ctx) {
		if !sleep(ctx, 20*time.Millisecond) {
			return errContainerNotRunning
		}
	}
	if !sleep(ctx, settling) {
		return fmt.Errorf("an app with no port is ready after %v", settling)
	}
	return nil
}

// pollPort repeats check until it passes. The pause grows with the wait, so
// that readiness is seen within a few per cent of the app's boot time.
func (s *Subject) pollPort(ctx context.Context, index int, check func(context.Context) error) (obstacle error) {
	began := time.Now()
	watch := misplacement{subject: s, index: index, lookedAt: began}
	for {
		checkBegan := time.Now()
		err := check(ctx)
		if err == nil {
			return nil
		}
		if ctx.Err() == nil || obstacle == nil {
			obstacle = err // The deadline's own error explains nothing.
		}
		if verdict := watch.look(); verdict != nil {
			return verdict
		}
		pause := min(max(time.Since(began)/64, time.Millisecond), 50*time.Millisecond)
		if _, refused := errors.AsType[*unhealthyError](err); refused {
			pause = max(4*pause, min(time.Since(checkBegan), time.Second)) // The app logs each request.
		}
		if !sleep(ctx, pause) {
			if verdict := watch.verdict(); verdict != nil {
				return verdict
			}
			return obstacle
		}
	}
}

func hasHealthCheck(port manifest.Port) bool { return port.HealthCheck != "" }

// sleep reports whether it slept to the end.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
