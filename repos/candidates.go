package repos

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/berth/berth/apps/gitdir"
	"github.com/berth/berth/repos/git"
	"github.com/berth/berth/repos/turn"
)

// candidates lists what a run is to merge. One that it must skip has its status already.
func (a automation) candidates(ctx context.Context, defaultBranch string) ([]Outcome, error) {
	all, err := a.worktrees(ctx)
	if err != nil {
		return nil, err
	}
	found := []Outcome{}
	if a.run.Started == mergeWorktrees {
		for _, listed := range all {
			if listed.Main || listed.Branch == defaultBranch {
				continue
			}
			outcome := Outcome{Branch: listed.Branch, Path: listed.Path, SHA: listed.Commit}
			if err := a.checkFinished(ctx, listed); err != nil {
				outcome.Status, outcome.Detail = skipped, err.Error()
			}
			found = append(found, outcome)
		}
		return found, nil
	}
	branches, err := a.git.Branches(ctx, git.Heads)
	for _, branch := range branches {
		if !slices.ContainsFunc(all, func(listed git.Worktree) bool { return heldBranch(listed) == branch.Name }) {
			found = append(found, Outcome{Branch: branch.Name, SHA: branch.SHA})
		}
	}
	return found, err
}

// heldBranch counts a branch that is being rebased as checked out.
func heldBranch(listed git.Worktree) string {
	if checkout, _ := gitdir.Find(listed.Path); listed.Branch == "" && checkout.Dir != "" {
		return git.Borrowed(checkout.Dir)
	}
	return listed.Branch
}

// checkFinished says why someone may still be at work in a worktree.
func (a automation) checkFinished(ctx context.Context, listed git.Worktree) error {
	w, err := a.other(ctx, listed.Path)
	switch {
	case err != nil:
		return err
	case listed.Branch == "":
		return errors.New("its HEAD is detached")
	case turn.Peek(w.worktreeTurn()) != "":
		return errors.New("another call is writing in it")
	}
	status, err := w.idleStatus(ctx)
	if err != nil {
		return err
	}
	return cmp.Or(w.needBranch(status), w.needUnused(ctx, status))
}

func (w *worktree) needUnused(ctx context.Context, status git.Status) error {
	places, err := w.apps.Within(ctx, w.Checkout.Root)
	if slices.ContainsFunc(places, w.apps.Runs) {
		return errors.New("its stack is running")
	}
	return cmp.Or(err, w.needRemovable(ctx, status))
}

// retire removes a branch that has landed, with its worktree. It looks again
// first, since work may have gone on during the push.
func (a automation) retire(ctx context.Context, outcome *Outcome) error {
	if outcome.Path != "" {
		if err := a.retireWorktree(ctx, outcome); err != nil {
			return err
		}
	}
	return a.inTurn(ctx, a.sharedTurn(), configuring, func() error {
		// Git deletes only a branch that its upstream holds or, if it has none, HEAD.
		// Here HEAD is what counts, so the upstream is set to a remote that is not there.
		return a.git.WithConfig("branch."+outcome.Branch+".remote=berth-none").Do(ctx, "branch", "--delete", "--", outcome.Branch)
	})
}

func (a automation) retireWorktree(ctx context.Context, outcome *Outcome) error {
	w, err := a.other(ctx, outcome.Path)
	if err != nil {
		return err
	}
	status, err := w.begin(ctx, removing)
	if err != nil {
		return err
	}
	defer w.turn.End()
	if status.Commit != outcome.SHA || status.Branch != outcome.Branch {
		return errors.New("it has moved on")
	}
	if err := w.needUnused(ctx, status); err != nil {
		return err
	}
	removed, err := w.remove(ctx, status)
	outcome.Trash = removed.Trash
	return err
}
