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
			if err := a.checkFinished(ctx, listed, all); err != nil {
				outcome.Status, outcome.Detail = skipped, err.Error()
			}
			found = append(found, outcome)
		}
		return found, nil
	}
	held := map[string]bool{}
	for _, listed := range all {
		held[heldBranch(listed)] = true
	}
	branches, err := a.git.Branches(ctx, git.Heads)
	for _, branch := range branches {
		if !held[branch.Name] {
			found = append(found, Outcome{Branch: branch.Name, SHA: branch.SHA})
		}
	}
	return found, err
}

// heldBranch counts a branch that is being rebased as checked out.
func heldBranch(listed git.Worktree) string {
	if listed.Branch != "" {
		return listed.Branch
	}
	if checkout, found := gitdir.Find(listed.Path); found {
		return git.Borrowed(checkout.Dir)
	}
	return ""
}

// checkFinished says why someone may still be at work in a worktree.
func (a automation) checkFinished(ctx context.Context, listed git.Worktree, all []git.Worktree) error {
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
	return cmp.Or(w.needBranch(status), w.needUnused(ctx, status, all))
}

func (w *worktree) needUnused(ctx context.Context, status git.Status, all []git.Worktree) error {
	places, err := w.apps.Within(ctx, w.Checkout.Root)
	if slices.ContainsFunc(places, w.apps.Runs) {
		return errors.New("its stack is running")
	}
	return cmp.Or(err, w.needRemovable(ctx, status, all))
}
