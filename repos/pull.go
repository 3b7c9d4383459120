package repos

import (
	"context"
	"errors"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/repos/git"
)

// Fetched is a fetch that was made.
type Fetched struct {
	Fetched bool   `json:"fetched"`
	Remote  string `json:"remote"`
}

// Pulled is a pull that was made.
type Pulled struct {
	Pulled bool `json:"pulled"`
	Landed
}

func (s *Service) fetchCommand() *command.Command {
	return command.New(command.Spec{
		Name: "fetch", Shell: "git fetch", Summary: "Update the remote-tracking branches",
		Examples: []string{"berth git fetch"},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Git, Outlasts: seeStatus,
	}, inWorktree(s, (*worktree).fetch), func(v *command.View, fetched Fetched) { v.Say("Fetched %s.", fetched.Remote) })
}

func (s *Service) pullCommand() *command.Command {
	return command.New(command.Spec{
		Name: "pull", Shell: "git pull", Summary: "Bring in the upstream's commits; a conflict is undone",
		Examples: []string{"berth git pull"},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Git, Outlasts: seeStatus,
	}, inWorktree(s, (*worktree).pull), func(v *command.View, pulled Pulled) { pulled.show(v, "Pulled") })
}

func (w *worktree) fetch(ctx context.Context, _ Selector) (Fetched, error) {
	if err := w.checkIdle(ctx); err != nil {
		return Fetched{}, err
	}
	config, err := w.git.Config(ctx)
	if err != nil {
		return Fetched{}, err
	}
	branch, _ := w.Checkout.Head()
	remote := config.Remote(branch)
	if remote == "" {
		return Fetched{}, w.noRemote()
	}
	return Fetched{true, remote}, w.inTurn(ctx, w.fetchTurn(), fetching, func() error {
		w.call.Progress(fetching)
		return w.fetchFrom(ctx, config, remote)
	})
}

// fetchFrom tries again when a push from another worktree has moved a
// remote-tracking branch under it. A push takes no turn for that, since its
// hook would hold up every fetch.
func (w *worktree) fetchFrom(ctx context.Context, config git.Config, remote string, refs ...string) error {
	refspecs, _, err := w.git.Ask(ctx, "config", "--get-all", "remote."+remote+".fetch")
	if err != nil {
		return err
	}
	args := []string{"fetch"}
	// Under a refspec that leads anywhere else, pruning would delete local branches or tags.
	if strings.Count(refspecs, ":") == strings.Count(refspecs, ":"+git.Remotes) {
		args = append(args, "--prune")
	}
	args = append(append(args, "--end-of-options", remote), refs...)
	runner, err := w.toRemote(ctx, config, w.git.FetchAddress(ctx, remote))
	if err != nil {
		return err
	}
	for range 4 {
		err = runner.Do(ctx, args...)
		if failure, ok := errors.AsType[*git.Failure](err); !ok || !failure.Says("but expected", "reference already exists", "incorrect old value") {
			break
		}
	}
	return err
}

func (w *worktree) pull(ctx context.Context, _ Selector) (Pulled, error) {
	status, err := w.begin(ctx, pulling)
	if err != nil {
		return Pulled{}, err
	}
	defer w.turn.End()
	landed, err := w.pullInto(ctx, status)
	return Pulled{true, landed}, err
}

func (w *worktree) pullInto(ctx context.Context, status git.Status) (Landed, error) {
	if status.Branch == "" {
		return Landed{}, w.needBranch(status)
	}
	config, err := w.git.Config(ctx)
	if err != nil {
		return Landed{}, err
	}
	remote, ref := config.Upstream(status.Branch)
	if remote == "" || ref == "" {
		return Landed{}, command.Errorf(command.PreconditionFailed, "the branch %s has no upstream", status.Branch).WithHint("a first push sets one")
	}
	theirs := source{name: remote + "/" + strings.TrimPrefix(ref, git.Heads)}
	err = w.inTurn(ctx, w.fetchTurn(), fetching, func() (err error) {
		if err := w.fetchFrom(ctx, config, remote, ref); err != nil {
			return err
		}
		theirs.sha, err = w.git.Commit(ctx, "FETCH_HEAD")
		return err
	})
	if err != nil {
		return Landed{}, err
	}
	// The files may have changed while the remote took its time.
	if status, err = w.idleStatus(ctx); err != nil {
		return Landed{}, err
	}
	fastForward := map[string]string{"only": "--ff-only", "false": "--no-ff", "true": "--ff"}[config["pull.ff"]]
	if rebases, keepsMerges := config.PullRebases(status.Branch); rebases && fastForward != "--ff-only" {
		return w.rebase(ctx, status, theirs, keepsMerges)
	}
	return w.merge(ctx, status, theirs, mergeStyle{fastForward: fastForward})
}

// rebase is a pull for a user who has set pull.rebase.
func (w *worktree) rebase(ctx context.Context, status git.Status, theirs source, keepMerges bool) (Landed, error) {
	preview, err := w.git.Preview(ctx, status.Commit, theirs.sha)
	if err != nil {
		return Landed{}, err
	}
	if preview.UpToDate || preview.FastForward {
		return w.merge(ctx, status, theirs, mergeStyle{fastForward: "--ff"})
	}
	if dirty := status.Where(git.Change.IsTracked); len(dirty) > 0 {
		return Landed{}, aboutFiles(command.PreconditionFailed, git.Paths(dirty), "this pull rebases, and there are uncommitted changes").WithHint("commit them first")
	}
	// A commit on the way may hold a file that a later one has left to be ignored.
	replayed, err := w.git.Run(ctx, "rev-list", theirs.sha+".."+status.Commit, "--")
	if err != nil {
		return Landed{}, err
	}
	for _, step := range append(strings.Fields(replayed), theirs.sha) {
		if _, err := w.clearWay(ctx, status, step); err != nil {
			return Landed{}, err
		}
	}
	args := []string{"rebase", "--quiet", "--no-autostash"}
	if keepMerges {
		args = append(args, "--rebase-merges")
	}
	failure := w.git.DoWithHooks(ctx, append(args, theirs.sha)...)
	ctx = context.WithoutCancel(ctx)
	if failure == nil {
		return w.landed(ctx, status)
	}
	if git.Operation(w.Checkout.Dir) == "" {
		return Landed{}, failure
	}
	after, _ := w.git.Status(ctx) // It only words the failure.
	if conflicted := after.Where(git.Change.IsConflicted); len(conflicted) > 0 {
		failure = conflict(theirs, status, git.Paths(conflicted))
	}
	return Landed{}, notUndone(failure, w.git.Do(ctx, "rebase", "--abort"))
}
