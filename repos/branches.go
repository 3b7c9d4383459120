package repos

import (
	"cmp"
	"context"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/repos/git"
)

// The bounds on a list of branches.
const (
	mostBranches    = 3000
	mostBranchBytes = 400 << 10
)

// ListedBranch is an entry of the list of branches.
type ListedBranch struct {
	git.Branch
	// Truncated is set on the last entry of a list that was cut.
	Truncated bool `json:"truncated,omitempty"`
}

func (s *Service) branchesCommand() *command.Command {
	return command.New(command.Spec{
		Name: "list-branches", Shell: "git branches", Summary: "List local (type 0) and remote (type 1) branches",
		Examples: []string{"berth git branches"},
		Risk:     command.Read, Audience: command.Anyone, Toolset: command.Git,
	}, inWorktree(s, (*worktree).branches), showBranches)
}

func (w *worktree) branches(ctx context.Context, _ Selector) ([]ListedBranch, error) {
	all, err := w.git.Branches(ctx, git.Heads, git.Remotes)
	kept := leading(all, mostBranches, mostBranchBytes, func(b git.Branch) int { return 3 * len(b.Ref) })
	listed := make([]ListedBranch, len(kept))
	for i, branch := range kept {
		listed[i] = ListedBranch{branch, i == len(kept)-1 && len(kept) < len(all)}
	}
	return listed, err
}

func showBranches(v *command.View, branches []ListedBranch) {
	v.Table("BRANCH", "COMMIT", "UPSTREAM")
	for _, b := range branches {
		tone := command.Strong
		if b.Type == git.Remote {
			tone = command.Plain
		}
		v.Row(tone.Of(b.Name), command.Faint.Of(b.SHA[:12]), command.Plain.Of(*cmp.Or(b.Upstream, new(""))))
		if b.Truncated {
			v.Say("… and more")
		}
	}
}

type branchInput struct {
	Selector
	Name string `json:"name" arg:"NAME" jsonschema:"its name"`
	startChoice
}

type startChoice struct {
	StartPoint string `json:"startPoint,omitempty" flag:"from" complete:"branches" jsonschema:"a revision; HEAD by default"`
}

// Created is a new branch.
type Created struct {
	Created bool   `json:"created"`
	Name    string `json:"name"`
	Ref     string `json:"ref"`
	// Warning is a failure that came once the branch was checked out.
	Warning string `json:"warning,omitempty"`
}

func (s *Service) createBranchCommand() *command.Command {
	return command.New(command.Spec{
		Name: "create-branch", Shell: "git branch", Summary: "Create a branch, and check it out",
		Examples: []string{"berth git branch fix-login", "berth git branch hotfix --from origin/main"},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Git, Outlasts: seeStatus,
	}, inWorktree(s, (*worktree).createBranch), func(v *command.View, created Created) {
		v.Say("Created %s, and checked it out.", created.Name)
		if created.Warning != "" {
			v.Warn(created.Warning)
		}
	})
}

func (w *worktree) createBranch(ctx context.Context, in branchInput) (Created, error) {
	if err := CheckBranch(in.Name); err != nil {
		return Created{}, err
	}
	name := strings.TrimSpace(in.Name)
	status, err := w.begin(ctx, branching)
	if err != nil {
		return Created{}, err
	}
	defer w.turn.End()
	start, err := w.startAt(ctx, in.StartPoint)
	if err != nil {
		return Created{}, err
	}
	if start != status.Commit {
		if err := w.needAnchor(ctx, status); err != nil {
			return Created{}, err
		}
	}
	created := Created{Created: true, Name: name, Ref: git.Heads + name}
	failure := w.git.DoWithHooks(ctx, "switch", "--quiet", "--no-track", "--no-overwrite-ignore", "--create", name, start)
	if failure != nil {
		// A post-checkout hook can fail git, but cannot take the checkout back.
		if head, _, _ := w.git.Ask(context.WithoutCancel(ctx), "symbolic-ref", "--quiet", "HEAD"); head != created.Ref || name == status.Branch {
			return Created{}, failure
		}
		created.Warning = failure.Error()
	}
	return created, w.followNamesake(ctx, name, in.StartPoint)
}

// startAt resolves a start point.
func (w *worktree) startAt(ctx context.Context, point string) (string, error) {
	if point = strings.TrimSpace(point); strings.HasPrefix(point, "-") {
		return "", command.Errorf(command.InvalidArguments, "%.100q cannot be a start point", point).WithHint("give a branch, a tag or a commit")
	}
	sha, err := w.git.Commit(ctx, cmp.Or(point, "HEAD"))
	switch {
	case err != nil || sha != "":
		return sha, err
	case point == "":
		return "", command.Errorf(command.PreconditionFailed, "%s has no commit to start from", w.Checkout.Root).WithHint("commit first")
	}
	return "", command.Errorf(command.PreconditionFailed, "the start point %.100q names no commit", point).WithHint("give a branch, a tag or a commit; fetch first if it is a new one")
}

// followNamesake sets the upstream of a branch that was started from REMOTE/ITS-NAME.
// Any other gets its upstream from its first push.
func (w *worktree) followNamesake(ctx context.Context, branch, startPoint string) error {
	remote, ok := strings.CutSuffix(strings.TrimSpace(startPoint), "/"+branch)
	if !ok {
		return nil
	}
	if config, err := w.git.Config(ctx); err != nil || config["remote."+remote+".url"] == "" {
		return err
	}
	return w.setUpstream(ctx, branch, remote, git.Heads+branch)
}
