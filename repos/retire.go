package repos

import (
	"context"
	"errors"
	"slices"

	"github.com/berth/berth/repos/git"
)

// deletesAtOnce bounds a command line, and how long the shared turn is held.
const deletesAtOnce = 200

// retire removes the branches that have landed, with their worktrees. It adds
// to each one's detail what came of that.
func (a automation) retire(ctx context.Context, landed []*Outcome) {
	var freed []*Outcome
	for _, outcome := range landed {
		if err := a.retireWorktree(ctx, outcome); err != nil {
			outcome.noteRemoval(err)
			continue
		}
		freed = append(freed, outcome)
	}
	for batch := range slices.Chunk(freed, deletesAtOnce) {
		failure := a.deleteBranches(ctx, batch...)
		for _, outcome := range batch {
			var err error
			if failure != nil {
				err = a.deleteIfLeft(ctx, outcome)
			}
			outcome.noteRemoval(err)
		}
	}
}

func (o *Outcome) noteRemoval(err error) {
	if err != nil {
		o.Detail += ", but kept: " + err.Error()
		return
	}
	o.Detail += ", and removed"
}

// retireWorktree looks again first, since work may have gone on during the push.
func (a automation) retireWorktree(ctx context.Context, outcome *Outcome) error {
	if outcome.Path == "" {
		return nil
	}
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
	all, err := w.worktrees(ctx)
	if err != nil {
		return err
	}
	if err := w.needUnused(ctx, status, all); err != nil {
		return err
	}
	removed, err := w.remove(ctx, status)
	outcome.Trash = removed.Trash
	return err
}

// deleteBranches fails if git refuses any of them, and still deletes the rest.
func (a automation) deleteBranches(ctx context.Context, outcomes ...*Outcome) error {
	runner, args := a.git, []string{"branch", "--delete", "--"}
	for _, outcome := range outcomes {
		// Git deletes only a branch that its upstream holds or, if it has none, HEAD.
		// Here HEAD is what counts, so the upstream is set to a remote that is not there.
		runner, args = runner.WithConfig("branch."+outcome.Branch+".remote=berth-none"), append(args, outcome.Branch)
	}
	return a.inTurn(ctx, a.sharedTurn(), configuring, func() error { return runner.Do(ctx, args...) })
}

// deleteIfLeft finds out a branch's own fate, which a failed batch does not tell.
func (a automation) deleteIfLeft(ctx context.Context, outcome *Outcome) error {
	if sha, err := a.git.Commit(ctx, git.Heads+outcome.Branch); sha == "" {
		return err
	}
	return a.deleteBranches(ctx, outcome)
}
