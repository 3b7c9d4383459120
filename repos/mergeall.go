package repos

import (
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/repos/git"
)

// mergeAll works in the worktree that has the default branch, whichever was picked.
func (w *worktree) mergeAll(ctx context.Context, run *Run) error {
	if !w.call.Operator && !run.DryRun {
		if granted, err := w.store.Granted(ctx, w.ID, grantMergeAll); err != nil {
			return err
		} else if !granted {
			return command.Errorf(command.Forbidden, "agents may not run %s in %s, since it lands everyone's work", run.Started, w.Path).
				WithHint("dryRun shows what it would do; the user can run berth repos allow merge-all")
		}
	}
	config, err := w.git.Config(ctx)
	if err != nil {
		return err
	}
	branch, err := w.defaultBranch(ctx, config)
	if err != nil {
		return err
	}
	all, err := w.worktrees(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(all, func(listed git.Worktree) bool { return heldBranch(listed) == branch })
	if i < 0 {
		return notCheckedOut(branch)
	}
	base, err := w.other(ctx, all[i].Path)
	if err != nil {
		return err
	}
	return base.automating(ctx, run, w.mergeAllTurn(w.Target), merging, func(a automation, status git.Status) error {
		return a.landAll(ctx, config, branch, status)
	})
}

func notCheckedOut(branch string) error {
	return command.Errorf(command.PreconditionFailed, "no worktree has the default branch %s checked out", branch).WithHint("check it out, or make a worktree for it")
}

// defaultBranch is the remote's or, if that is not known, one with a usual name.
func (w *worktree) defaultBranch(ctx context.Context, config git.Config) (string, error) {
	names := []string{config["init.defaultbranch"], "main", "master"}
	if remote := config.Remote(""); remote != "" {
		head, known, err := w.git.Ask(ctx, "symbolic-ref", "--quiet", git.Remotes+remote+"/HEAD")
		if known || err != nil {
			return strings.TrimPrefix(head, git.Remotes+remote+"/"), err
		}
	}
	for _, name := range names {
		if sha, err := w.git.Commit(ctx, git.Heads+name); sha != "" || err != nil {
			return name, err
		}
	}
	return "", command.Errorf(command.PreconditionFailed, "the default branch of %s is not known", w.Path).WithHint("git remote set-head origin --auto finds it")
}

func (a automation) landAll(ctx context.Context, config git.Config, branch string, status git.Status) (err error) {
	if status.Branch != branch {
		return notCheckedOut(branch)
	}
	if err := a.needBranch(status); err != nil {
		return err
	}
	if err := a.needClean(status); err != nil {
		return err
	}
	if a.run.Results, err = a.candidates(ctx, branch); err != nil {
		return err
	}
	mergedAlready, err := a.git.MergedTips(ctx, status.Commit)
	if err != nil {
		return err
	}
	var landed []*Outcome
	for i := range a.run.Results {
		outcome := &a.run.Results[i]
		switch {
		case outcome.Status == skipped:
		case mergedAlready[outcome.SHA]:
			outcome.Status = upToDate
		default:
			if status, err = a.land(ctx, status, outcome); err != nil {
				return err
			}
		}
		if outcome.Status == merged || outcome.Status == upToDate {
			landed = append(landed, outcome)
		}
	}
	return a.publish(ctx, config, branch, landed)
}

// land merges one branch, or pretends to, and returns the status after it.
func (a automation) land(ctx context.Context, status git.Status, outcome *Outcome) (git.Status, error) {
	a.call.Progress("merging " + outcome.Branch)
	merge := a.merge
	if a.run.DryRun {
		merge = a.pretend
	}
	landed, err := merge(ctx, status, source{outcome.Branch, outcome.SHA}, mergeStyle{})
	switch {
	case err == nil && landed.UpToDate:
		outcome.Status = upToDate
	case err == nil:
		outcome.Status, status.Commit = merged, landed.SHA
	case command.AsError(err).Code == command.Conflict:
		outcome.Status, outcome.Detail = skipped, err.Error()
	default:
		outcome.Status, outcome.Detail = failed, err.Error()
	}
	if a.run.DryRun || outcome.Status == upToDate {
		return status, ctx.Err()
	}
	return a.idleStatus(ctx)
}

// pretend is merge for a dry run. It builds on its earlier results, and so
// foresees conflicts between the branches themselves.
func (a automation) pretend(ctx context.Context, status git.Status, theirs source, _ mergeStyle) (Landed, error) {
	preview, _, err := a.rehearse(ctx, status, theirs)
	if err != nil {
		return Landed{}, err
	}
	sha, err := a.git.Pretend(ctx, preview, status.Commit, theirs.sha)
	return Landed{sha, preview.UpToDate}, err
}

// publish pushes the default branch, and only then removes what it took in.
func (a automation) publish(ctx context.Context, config git.Config, branch string, landed []*Outcome) error {
	explain := func(detail string) {
		for _, outcome := range landed {
			outcome.Detail = detail
		}
	}
	switch {
	case len(landed) == 0:
		return nil
	case config.PushRemote(branch) == "":
		explain("kept, since there is no remote to push to")
		return nil
	case a.run.DryRun:
		explain("would be pushed with " + branch + ", and then removed")
		return nil
	}
	a.enter(pushing)
	if err := a.pushBranch(ctx, config, branch); err != nil {
		explain("kept, since the push failed")
		return a.unpushed(err, "the merges are kept, and nothing was removed")
	}
	a.enter(merging)
	explain("pushed with " + branch)
	a.retire(ctx, landed)
	return nil
}
