package repos

import (
	"context"
	"errors"
	"os"

	"github.com/berth/berth/command"
	"github.com/berth/berth/repos/git"
)

// idleStatus refuses a worktree that is in the middle of something.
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
