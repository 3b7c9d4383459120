package repos

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/berth/berth/apps"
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

func (w *worktree) idleStatus(ctx context.Context) (git.Status, error) {
	if operation := git.Operation(w.Checkout.Dir); operation != "" {
		return git.Status{}, command.Errorf(command.PreconditionFailed, "a %s is under way in %s", operation, w.Checkout.Root).
			WithHint("finish or abort it with git first")
	}
	if _, err := os.Stat(w.Checkout.Root); errors.Is(err, os.ErrNotExist) {
		return git.Status{}, command.Errorf(command.NotFound, "the worktree %s was removed", w.Checkout.Root)
	}
	status, err := w.git.Status(ctx)
	if conflicted := status.Where(git.Change.IsConflicted); len(conflicted) > 0 {
		return status, aboutFiles(command.PreconditionFailed, git.Paths(conflicted), "%s has unresolved conflicts", w.Checkout.Root).
			WithHint("resolve them, and git add them")
	}
	return status, err
}

// checkIdle is the gate of a write that leaves this worktree alone, and so need
// not wait for its turn, unless the operation under way may be berth's own.
func (w *worktree) checkIdle(ctx context.Context) error {
	if git.Operation(w.Checkout.Dir) == "" {
		return nil
	}
	if _, err := w.begin(ctx, checking); err != nil {
		return err
	}
	w.turn.End()
	return nil
}

// needBranch refuses a detached or an unborn HEAD.
func (w *worktree) needBranch(status git.Status) error {
	switch {
	case status.Branch == "":
		return command.Errorf(command.PreconditionFailed, "HEAD is detached in %s", w.Checkout.Root).WithHint("create a branch first")
	case status.Commit == "":
		return command.Errorf(command.PreconditionFailed, "the branch %s has no commit yet", status.Branch).WithHint("commit first")
	}
	return nil
}

// needClean overlooks a nested repository, which is often another worktree.
func (w *worktree) needClean(status git.Status) error {
	return w.refuseChanges(status.Where(func(c git.Change) bool { return c.IsTracked() || c.Committable() }))
}

func (w *worktree) refuseChanges(changes []git.Change) error {
	if len(changes) == 0 {
		return nil
	}
	return aboutFiles(command.PreconditionFailed, git.Paths(changes), "%s has uncommitted changes", w.Checkout.Root).WithHint("commit them first")
}

// needAnchor refuses to leave a detached HEAD whose commits nothing else leads to.
func (w *worktree) needAnchor(ctx context.Context, status git.Status) error {
	if status.Branch != "" {
		return nil
	}
	if stranded, err := w.git.Stranded(ctx); !stranded || err != nil {
		return err
	}
	return command.Errorf(command.PreconditionFailed, "the detached HEAD of %s has commits that are on no branch", w.Checkout.Root).
		WithHint("create a branch there first, with no start point")
}
