package repos

import (
	"context"
	"errors"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/repos/turn"
)

// What the holder of a turn can be doing.
const (
	branching   = "branching"
	checking    = "checking"
	committing  = "committing"
	configuring = "configuring"
	fetching    = "fetching"
	merging     = "merging"
	pulling     = "pulling"
	pushing     = "pushing"
	removing    = "removing"
)

// A call takes turns in the order in which they stand here, so none waits for
// another in a ring.

// mergeAllTurn is held by the automations that merge a repository's work.
func (s *Service) mergeAllTurn(t Target) string { return s.home.Turn("merge-all " + t.Checkout.Common) }

// commitPushTurn is held by the automation that commits a worktree's.
func (s *Service) commitPushTurn(t Target) string {
	return s.home.Turn("commit-push " + t.Checkout.Dir)
}

// worktreeTurn covers a worktree's files, index and HEAD, with their hooks.
func (w *worktree) worktreeTurn() string { return w.home.Turn("worktree " + w.Checkout.Dir) }

// fetchTurn covers the remote-tracking branches.
func (w *worktree) fetchTurn() string { return w.home.Turn("fetch " + w.Checkout.Common) }

// sharedTurn covers the configuration and the list of worktrees. It is never
// held over the network or a checkout.
func (w *worktree) sharedTurn() string { return w.home.Turn("shared " + w.Checkout.Common) }

// inTurn does work in a turn.
func (w *worktree) inTurn(ctx context.Context, path, activity string, work func() error) error {
	held, err := w.take(ctx, path, activity)
	if err != nil {
		return err
	}
	defer held.End()
	return work()
}

func (w *worktree) take(ctx context.Context, path, activity string) (*turn.Turn, error) {
	return take(ctx, w.timeout, path, activity, func(other string) { w.call.Progress("waiting for a call that is " + other) })
}

func take(ctx context.Context, timeout time.Duration, path, note string, waiting func(string)) (*turn.Turn, error) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	held, err := turn.Take(limited, path, note, waiting)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, command.Errorf(command.Timeout, "other writes still came first after %s, so this one did not run", timeout).WithHint("try again")
	}
	return held, err
}
