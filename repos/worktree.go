package repos

import (
	"context"
	"time"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/gitdir"
	"github.com/berth/berth/command"
	"github.com/berth/berth/repos/git"
	"github.com/berth/berth/repos/turn"
)

// worktree is one call's hold on a worktree.
type worktree struct {
	*Service
	Target
	call *command.Call
	git  git.Runner
	// timeout bounds each git, and each wait for a turn.
	timeout time.Duration
	// turn is set while the call may write.
	turn *turn.Turn
}

// inWorktree makes a handler of work on the worktree that the arguments pick.
func inWorktree[In interface{ selector() Selector }, Out any](s *Service, work func(*worktree, context.Context, In) (Out, error)) func(context.Context, *command.Call, In) (Out, error) {
	return func(ctx context.Context, call *command.Call, in In) (none Out, _ error) {
		target, err := s.Resolve(ctx, call, in.selector())
		if err != nil {
			return none, err
		}
		w, err := s.open(ctx, call, target)
		if err != nil {
			return none, err
		}
		if call.Command.Risk != command.Read {
			call.ActsOn(s.workspaceOf(ctx, target))
		}
		return work(w, ctx, in)
	}
}

func (s *Service) open(ctx context.Context, call *command.Call, target Target) (*worktree, error) {
	if target.Checkout.Root == "" && Missing(target.Repository) {
		return nil, command.Errorf(command.PreconditionFailed, "the repository %s is missing", target.Path).WithHint("put it back, or run berth repos forget")
	} else if target.Checkout.Root == "" {
		return nil, command.Errorf(command.PreconditionFailed, "the repository %s is bare", target.Path).WithHint("give the path of one of its worktrees")
	}
	timeout, err := s.gitTimeout(ctx, call)
	if err != nil {
		return nil, err
	}
	runner, err := s.runner(ctx, call, target.Checkout.Root, timeout)
	if err != nil {
		return nil, err
	}
	w := &worktree{Service: s, Target: target, call: call, git: runner, timeout: timeout}
	if call.Operator {
		return w, nil
	}
	return w, w.guard(ctx)
}

// other opens another worktree of the same repository.
func (w *worktree) other(ctx context.Context, path string) (*worktree, error) {
	root, _ := realPath(path)
	checkout, _ := gitdir.Find(root)
	if checkout.Root != root || checkout.Common != w.Checkout.Common {
		return nil, missingWorktree(path)
	}
	return w.open(ctx, w.call, Target{w.Repository, checkout, root})
}

func missingWorktree(path string) error {
	return command.Errorf(command.PreconditionFailed, "the worktree %s is missing", path).WithHint("git worktree prune forgets it")
}

// worktrees takes the shared turn, since git fails on one that is half added.
func (w *worktree) worktrees(ctx context.Context) (all []git.Worktree, err error) {
	err = w.inTurn(ctx, w.sharedTurn(), checking, func() (err error) {
		all, err = w.git.Worktrees(ctx)
		return err
	})
	return all, err
}

func (s *Service) gitTimeout(ctx context.Context, call *command.Call) (time.Duration, error) {
	profile, err := s.store.Profile(ctx, call.Profile)
	return time.Duration(profile.Settings.GitTimeout) * time.Second, err
}

// workspaceOf is the id of the workspace that a write is filed under, or "".
func (s *Service) workspaceOf(ctx context.Context, target Target) string {
	root := apps.RootAround(target.Folder)
	places, _ := s.apps.Within(ctx, root) // The write matters more than where it is filed.
	for _, place := range places {
		if place.Root == root {
			return place.ID
		}
	}
	return ""
}

// begin takes the worktree's turn, and returns its status if it is idle. Unless
// it fails, the caller must end the turn.
func (w *worktree) begin(ctx context.Context, activity string) (status git.Status, err error) {
	if w.turn, err = w.take(ctx, w.worktreeTurn(), activity); err != nil {
		return status, err
	}
	if status, err = w.idleStatus(ctx); err != nil {
		w.turn.End()
		return status, err
	}
	w.call.Progress(activity)
	return status, nil
}
