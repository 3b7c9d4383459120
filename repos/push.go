package repos

import (
	"context"

	"github.com/berth/berth/command"
	"github.com/berth/berth/repos/git"
)

// Pushed is a push that the remote took.
type Pushed struct {
	Pushed bool   `json:"pushed"`
	Remote string `json:"remote"`
	Branch string `json:"branch"`
}

func (s *Service) pushCommand() *command.Command {
	return command.New(command.Spec{
		Name: "push", Shell: "git push", Summary: "Push the branch, never by force; a first push sets the upstream",
		Examples: []string{"berth git push"},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Git, Outlasts: seeStatus,
	}, inWorktree(s, (*worktree).push), func(v *command.View, pushed Pushed) { v.Say("Pushed %s to %s.", pushed.Branch, pushed.Remote) })
}

func (w *worktree) push(ctx context.Context, _ Selector) (Pushed, error) {
	status, err := w.begin(ctx, pushing)
	if err != nil {
		return Pushed{}, err
	}
	defer w.turn.End()
	config, err := w.pushable(ctx, status)
	if err != nil {
		return Pushed{}, err
	}
	return Pushed{true, config.PushRemote(status.Branch), status.Branch}, w.pushBranch(ctx, config, status.Branch)
}

// pushable refuses a worktree with no branch to push, or nowhere to push it.
func (w *worktree) pushable(ctx context.Context, status git.Status) (git.Config, error) {
	if err := w.needBranch(status); err != nil {
		return nil, err
	}
	config, err := w.git.Config(ctx)
	if err == nil && config.PushRemote(status.Branch) == "" {
		err = w.noRemote()
	}
	return config, err
}

// pushBranch spells out its refspec, so that no setting can make it force, or
// send other branches.
func (w *worktree) pushBranch(ctx context.Context, config git.Config, branch string) error {
	remote, target := config.PushRemote(branch), git.Heads+branch
	followed, upstream := config.Upstream(branch)
	// A branch that was started from origin/main follows it, but must not land on it.
	if followed == remote && upstream != "" && config["push.default"] == "upstream" {
		target = upstream
	}
	runner, err := w.toRemote(ctx, config, w.git.PushAddress(ctx, remote))
	if err != nil {
		return err
	}
	if err := runner.DoWithHooks(ctx, "push", "--end-of-options", remote, git.Heads+branch+":"+target); err != nil {
		return err
	}
	if fork := followed != "" && followed != "." && followed != remote; fork || followed == remote && upstream == target {
		return nil
	}
	return w.setUpstream(ctx, branch, remote, target)
}

// setUpstream is apart from the push, whose hook must not keep other worktrees
// from the configuration.
func (w *worktree) setUpstream(ctx context.Context, branch, remote, ref string) error {
	return w.inTurn(ctx, w.sharedTurn(), configuring, func() error {
		if err := w.git.Do(ctx, "config", "--replace-all", "--end-of-options", "branch."+branch+".remote", remote); err != nil {
			return err
		}
		return w.git.Do(ctx, "config", "--replace-all", "branch."+branch+".merge", ref)
	})
}
