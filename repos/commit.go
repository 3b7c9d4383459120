package repos

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/repos/git"
)

// seeStatus is the hint for a write that outlasts its caller's patience.
const seeStatus = "get-status shows when it is no longer busy, and what came of it"

type commitInput struct {
	Selector
	Summary     string   `json:"summary" flag:"summary,m" jsonschema:"the subject line"`
	Description string   `json:"description,omitempty" flag:"description" jsonschema:"the body"`
	Files       []string `json:"files,omitempty" arg:"FILE" complete:"files" jsonschema:"only these paths"`
}

// Committed is a commit that was made.
type Committed struct {
	Committed bool   `json:"committed"`
	SHA       string `json:"sha"`
}

func (s *Service) commitCommand() *command.Command {
	return command.New(command.Spec{
		Name: "commit", Shell: "git commit", Summary: "Commit every change that is not ignored",
		Examples: []string{`berth git commit -m "Fix the login form"`, `berth git commit -m "Add a test" cart_test.go`},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Git, Outlasts: seeStatus,
	}, inWorktree(s, (*worktree).commit), func(v *command.View, commit Committed) { v.Say("Committed %.12s.", commit.SHA) })
}

func (w *worktree) commit(ctx context.Context, in commitInput) (Committed, error) {
	message := strings.TrimSpace(in.Summary) + "\n\n" + in.Description
	if strings.TrimSpace(in.Summary) == "" || strings.ContainsRune(message, 0) {
		return Committed{}, command.Errorf(command.InvalidArguments, "the summary is empty, or the message holds a NUL character").WithHint("say in one line what the commit does")
	}
	if in.Files != nil && len(in.Files) == 0 {
		return Committed{}, command.Errorf(command.InvalidArguments, "files is empty").WithHint("leave it out to commit every change")
	}
	paths, err := w.pathsOf(in.Files)
	if err != nil {
		return Committed{}, err
	}
	status, err := w.begin(ctx, committing)
	if err != nil {
		return Committed{}, err
	}
	defer w.turn.End()
	if err := w.needChanges(status, paths); err != nil {
		return Committed{}, err
	}
	sha, err := w.commitPaths(ctx, status, paths, message)
	return Committed{true, sha}, err
}

func (w *worktree) needChanges(status git.Status, paths []string) error {
	changes := status.Where(git.Change.Committable)
	unchanged := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return slices.ContainsFunc(changes, under([]string{path})) })
	switch {
	case len(unchanged) > 0:
		return aboutFiles(command.PreconditionFailed, unchanged, "there is nothing to commit in").WithHint("get-status lists the changed files; ignored ones are never committed")
	case len(status.Changes) == 0:
		return command.Errorf(command.PreconditionFailed, "there is nothing to commit in %s", w.Checkout.Root)
	case len(changes) == 0:
		return aboutFiles(command.PreconditionFailed, git.Paths(status.Changes), "the only changes are inside other repositories").WithHint("commit there first")
	}
	return nil
}

// commitPaths commits the changes under paths, or all if there are none. If it
// fails, the index is as it was.
func (w *worktree) commitPaths(ctx context.Context, status git.Status, paths []string, message string) (string, error) {
	index, err := git.SaveIndex(w.Checkout.Dir)
	if err != nil {
		return "", err
	}
	failure := w.stageAndCommit(ctx, status, paths, message)
	// Git may have been stopped in a hook that runs once the commit is made.
	sha, err := w.git.Commit(context.WithoutCancel(ctx), "HEAD")
	if failure == nil || err == nil && sha != status.Commit {
		return sha, err
	}
	return "", notUndone(failure, index.Restore())
}

func (w *worktree) stageAndCommit(ctx context.Context, status git.Status, paths []string, message string) error {
	args := []string{"commit", "--quiet", "--file=-", "--cleanup=whitespace"}
	var staged []string
	if len(paths) > 0 {
		// With --only, git takes what it tracks from the files, and leaves other staged changes staged.
		chosen := status.Where(func(c git.Change) bool { return c.Committable() && under(paths)(c) })
		if err := w.refuseUntracking(ctx, chosen); err != nil {
			return err
		}
		staged = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			return !slices.ContainsFunc(chosen, func(c git.Change) bool { return !c.IsTracked() && c.Under(path) })
		})
		renamed := git.Paths(slices.DeleteFunc(chosen, func(c git.Change) bool { return c.Status != git.Renamed }))
		args = slices.Concat(args, []string{"--only", "--"}, git.Literal(paths), git.Literal(renamed))
	}
	if len(paths) == 0 || len(staged) > 0 {
		// Git would record a nested repository as a submodule that nobody can clone.
		nested := git.Paths(status.Where(func(c git.Change) bool { return !c.Committable() && !c.IsTracked() }))
		if err := w.git.DoOn(ctx, staged, nested, "add", "--all"); err != nil {
			return err
		}
	}
	return w.git.WithInput(message).DoWithHooks(ctx, args...)
}

// refuseUntracking is for the ignored file that git rm --cached leaves. With
// --only, git would commit its content in place of its removal.
func (w *worktree) refuseUntracking(ctx context.Context, chosen []git.Change) error {
	leaving := git.Paths(slices.DeleteFunc(slices.Clone(chosen), func(c git.Change) bool { return c.Status != git.Deleted && c.Status != git.Renamed }))
	ignored, err := w.git.Ignored(ctx, slices.DeleteFunc(leaving, func(path string) bool { return !exists(filepath.Join(w.Checkout.Root, path)) }))
	if len(ignored) == 0 {
		return err
	}
	return aboutFiles(command.PreconditionFailed, ignored, "a commit of named files would bring back ignored ones that are staged for removal").
		WithHint("name no files, which commits every change")
}

// notUndone adds to a failure that undoing it failed too, if it did.
func notUndone(failure, undo error) error {
	if undo == nil {
		return failure
	}
	both := *command.AsError(failure)
	both.Message += "; undoing it failed too: " + undo.Error()
	return both.WithHint("git status shows what is left; nothing was deleted")
}
