package repos

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/repos/git"
)

type mergeInput struct {
	Selector
	Branch string `json:"branch" arg:"BRANCH" complete:"branches" jsonschema:"local or remote"`
	Squash bool   `json:"squash,omitempty" flag:"squash" jsonschema:"as one plain commit"`
}

// Merged is a merge that was made.
type Merged struct {
	Merged string `json:"merged"`
	Squash bool   `json:"squash"`
	Landed
}

// Landed is where a merge or a pull has left the branch.
type Landed struct {
	SHA      string `json:"sha"`
	UpToDate bool   `json:"upToDate"`
}

// source is a commit to merge, and what users call it.
type source struct{ name, sha string }

type mergeStyle struct {
	squash bool
	// fastForward is an option of git merge, or "" for the user's setting.
	fastForward string
}

func (s *Service) mergeCommand() *command.Command {
	return command.New(command.Spec{
		Name: "merge-branch", Shell: "git merge", Summary: "Merge a branch into the current one; a conflict is undone",
		Examples: []string{"berth git merge fix-login", "berth git merge fix-login --squash"},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Git, Outlasts: seeStatus,
	}, inWorktree(s, (*worktree).mergeBranch), func(v *command.View, merged Merged) { merged.show(v, "Merged "+merged.Merged) })
}

func (w *worktree) mergeBranch(ctx context.Context, in mergeInput) (Merged, error) {
	if err := CheckBranch(in.Branch); err != nil {
		return Merged{}, err
	}
	status, err := w.begin(ctx, merging)
	if err != nil {
		return Merged{}, err
	}
	defer w.turn.End()
	if err := w.needBranch(status); err != nil {
		return Merged{}, err
	}
	theirs, err := w.branchNamed(ctx, strings.TrimSpace(in.Branch))
	if err != nil {
		return Merged{}, err
	}
	landed, err := w.merge(ctx, status, theirs, mergeStyle{squash: in.Squash})
	return Merged{theirs.name, in.Squash, landed}, err
}

func (w *worktree) branchNamed(ctx context.Context, name string) (source, error) {
	found, err := w.git.Branches(ctx, git.Heads+name, git.Remotes+name, name)
	if err != nil {
		return source{}, err
	}
	if i := slices.IndexFunc(found, func(b git.Branch) bool { return b.Name == name || b.Ref == name }); i >= 0 {
		return source{found[i].Name, found[i].SHA}, nil
	}
	return source{}, command.Errorf(command.PreconditionFailed, "there is no branch %s", name).WithHint("list-branches, or berth git branches, shows them")
}

// rehearse refuses a merge that would conflict, or overwrite uncommitted work. So
// a conflict never reaches the worktree, where a running stack would load it.
func (w *worktree) rehearse(ctx context.Context, status git.Status, theirs source) (git.Preview, git.Incoming, error) {
	preview, err := w.git.Preview(ctx, status.Commit, theirs.sha)
	if err != nil || preview.UpToDate {
		return preview, nil, err
	}
	if len(preview.Conflicts) > 0 {
		return preview, nil, conflict(theirs, status, preview.Conflicts)
	}
	incoming, err := w.clearWay(ctx, status, preview.Tree)
	return preview, incoming, err
}

func (w *worktree) merge(ctx context.Context, status git.Status, theirs source, style mergeStyle) (Landed, error) {
	preview, incoming, err := w.rehearse(ctx, status, theirs)
	if err != nil {
		return Landed{}, err
	}
	if preview.UpToDate || style.squash && len(incoming) == 0 {
		return Landed{status.Commit, true}, nil
	}
	staged := status.Where(git.Change.IsStaged)
	if len(staged) > 0 && (style.squash || !preview.FastForward) {
		return Landed{}, aboutFiles(command.PreconditionFailed, git.Paths(staged), "staged changes would become part of the merge").WithHint("commit them first")
	}

	failure := w.runMerge(ctx, theirs, style)
	ctx = context.WithoutCancel(ctx)
	// Git may have been stopped in a hook that runs once the merge is made.
	if landed, err := w.landed(ctx, status); failure == nil || err == nil && !landed.UpToDate {
		return landed, err
	}
	if len(staged) > 0 {
		return Landed{}, failure // A fast-forward fails whole.
	}
	conflicts, err := w.undoMerge(ctx, incoming)
	if len(conflicts) > 0 {
		failure = conflict(theirs, status, conflicts)
	}
	return Landed{}, notUndone(failure, err)
}

// clearWay refuses a move to tree that would overwrite uncommitted work.
func (w *worktree) clearWay(ctx context.Context, status git.Status, tree string) (git.Incoming, error) {
	incoming, err := w.git.Incoming(ctx, status.Commit, tree)
	if obstacles := w.git.Obstacles(status, incoming); len(obstacles) > 0 {
		return nil, aboutFiles(command.PreconditionFailed, obstacles, "uncommitted or ignored files would be overwritten").WithHint("commit them, or move them away")
	}
	return incoming, err
}

func (w *worktree) runMerge(ctx context.Context, theirs source, style mergeStyle) error {
	args := []string{"merge", "--quiet", "--no-edit", "--no-autostash"}
	if style.squash {
		if err := w.git.Do(ctx, append(args, "--squash", "--ff", theirs.sha)...); err != nil {
			return err
		}
		return w.git.DoWithHooks(ctx, "commit", "--quiet", "--no-edit")
	}
	if style.fastForward != "" {
		args = append(args, style.fastForward)
	}
	return w.git.DoWithHooks(ctx, append(args, "--no-squash", "--commit", fmt.Sprintf("--message=Merge branch '%s'", theirs.name), theirs.sha)...)
}

// undoMerge takes back a merge that began with nothing staged. It discards only
// what the merge brought, since a hook may have staged the user's own changes.
func (w *worktree) undoMerge(ctx context.Context, incoming git.Incoming) (conflicts []string, _ error) {
	status, err := w.git.Status(ctx)
	staged := git.Paths(status.Where(git.Change.IsStaged))
	if err != nil || len(staged) == 0 && git.Operation(w.Checkout.Dir) == "" {
		return nil, err
	}
	conflicts = git.Paths(status.Where(git.Change.IsConflicted))
	own := slices.DeleteFunc(staged, func(path string) bool { return incoming[path] != "" || slices.Contains(conflicts, path) })
	if len(own) > 0 {
		if err := w.git.DoOn(ctx, own, nil, "reset", "--quiet"); err != nil {
			return conflicts, err
		}
	}
	return conflicts, w.git.Do(ctx, "reset", "--quiet", "--merge")
}

func (w *worktree) landed(ctx context.Context, before git.Status) (Landed, error) {
	sha, err := w.git.Commit(ctx, "HEAD")
	return Landed{sha, sha == before.Commit}, err
}

func conflict(theirs source, status git.Status, files []string) error {
	return aboutFiles(command.Conflict, files, "%s conflicts with %s in", theirs.name, status.Branch).
		WithHint("nothing was changed; make the two sides agree, or merge with git and resolve it")
}

func (l Landed) show(v *command.View, did string) {
	if l.UpToDate {
		v.Say("Already up to date.")
		return
	}
	v.Say("%s; now at %.12s.", did, l.SHA)
}
