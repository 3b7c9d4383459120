package repos

import (
	"context"
	"fmt"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/repos/git"
)

// The actions of automation.
const (
	commitAndPush  = "commit-and-push"
	mergeBranches  = "merge-branches"
	mergeWorktrees = "merge-worktrees"
)

// The statuses of an Outcome.
const (
	merged   = "merged"
	upToDate = "up-to-date"
	skipped  = "skipped"
	failed   = "failed"
)

type runInput struct {
	Selector
	Action string `json:"action" arg:"ACTION" choices:"commit-and-push,merge-branches,merge-worktrees" jsonschema:"commit-and-push, merge-branches or merge-worktrees"`
	DryRun bool   `json:"dryRun,omitempty" flag:"dry-run" jsonschema:"only say what would happen"`
}

// Run is what an automation did, or would do.
type Run struct {
	Started string    `json:"started"`
	DryRun  bool      `json:"dryRun"`
	Results []Outcome `json:"results"`
}

// Outcome is what came of one branch.
type Outcome struct {
	Branch string `json:"branch"`
	Path   string `json:"path"`
	Status string `json:"status"`
	Detail string `json:"detail"`
	SHA    string `json:"sha"`
	// Trash is where a removed worktree went.
	Trash string `json:"trash,omitempty"`
}

func (s *Service) automationRunCommand() *command.Command {
	return command.New(command.Spec{
		Name: "run-automation", Shell: "automation run", Summary: "Commit and push, or merge all work into the default branch",
		Description: "A merge pushes, then removes what it merged; agents need the user's grant.",
		Examples:    []string{"berth automation run commit-and-push", "berth automation run merge-worktrees --dry-run"},
		Risk:        command.Destructive, Audience: command.Anyone, Toolset: command.Git, Reloads: true,
		Outlasts: "get-automation-status shows its phase, which is null once it is over",
	}, inWorktree(s, (*worktree).automate), showRun)
}

func (w *worktree) automate(ctx context.Context, in runInput) (run Run, err error) {
	run = Run{in.Action, in.DryRun, []Outcome{}}
	switch in.Action {
	case commitAndPush:
		err = w.commitAndPush(ctx, &run)
	case mergeBranches, mergeWorktrees:
		err = w.mergeAll(ctx, &run)
	default:
		err = command.Errorf(command.InvalidArguments, "no action is named %.100q", in.Action).
			WithHint("the actions are: %s, %s, %s", commitAndPush, mergeBranches, mergeWorktrees)
	}
	return run, err
}

// automation is a run under way in a worktree.
type automation struct {
	*worktree
	run *Run
	// enter announces a phase.
	enter func(phase string)
}

// automating takes the turns that a run needs, and a dry run none.
func (w *worktree) automating(ctx context.Context, run *Run, turnPath, phase string, work func(automation, git.Status) error) error {
	if run.DryRun {
		status, err := w.idleStatus(ctx)
		if err != nil {
			return err
		}
		return work(automation{w, run, w.call.Progress}, status)
	}
	held, err := w.take(ctx, turnPath, phase+" "+run.Started)
	if err != nil {
		return err
	}
	defer held.End()
	status, err := w.begin(ctx, phase)
	if err != nil {
		return err
	}
	defer w.turn.End()
	return work(automation{w, run, func(phase string) {
		held.Note(phase + " " + run.Started)
		w.turn.Note(phase)
		w.call.Progress(phase)
	}}, status)
}

func (w *worktree) commitAndPush(ctx context.Context, run *Run) error {
	return w.automating(ctx, run, w.commitPushTurn(w.Target), committing, func(a automation, status git.Status) error {
		config, err := w.pushable(ctx, status)
		if err != nil {
			return err
		}
		if err := w.needChanges(status, nil); err != nil {
			return err
		}
		summary, body := generatedMessage(status.Where(git.Change.Committable))
		run.Results = []Outcome{{Branch: status.Branch, Path: w.Checkout.Root, Status: merged, Detail: "would commit and push: " + summary, SHA: status.Commit}}
		if run.DryRun {
			return nil
		}
		outcome := &run.Results[0]
		if outcome.SHA, err = w.commitPaths(ctx, status, nil, summary+"\n\n"+body); err != nil {
			return err
		}
		a.enter(pushing)
		if err := w.pushBranch(ctx, config, status.Branch); err != nil {
			outcome.Status, outcome.Detail = failed, "committed, but not pushed"
			return a.unpushed(err, fmt.Sprintf("the commit %.12s is kept", outcome.SHA))
		}
		outcome.Detail = "committed and pushed: " + summary
		return nil
	})
}

// unpushed is the error of a run whose push failed.
func (a automation) unpushed(err error, kept string) error {
	failure := command.AsError(err)
	failure.Message += "; " + kept
	return failure.WithDetails(a.run, failure.Excerpt...)
}

func generatedMessage(changes []git.Change) (summary, body string) {
	const longestSummary, mostLines = 72, 50
	var names, lines []string
	for _, change := range changes {
		if !change.IsTracked() {
			change.Status = git.New
		}
		names = append(names, change.Path)
		lines = append(lines, string(change.Status)+": "+oneLine(change.Path))
	}
	if summary = "Update " + someOf(names); len(summary) > longestSummary {
		summary = fmt.Sprintf("Update files (%d changed)", len(names))
	}
	if len(lines) > mostLines {
		lines = append(lines[:mostLines], "…")
	}
	return summary, strings.Join(lines, "\n")
}

func showRun(v *command.View, run Run) {
	if len(run.Results) == 0 {
		v.Say("There is nothing to merge.")
		return
	}
	tones := map[string]command.Tone{merged: command.Good, skipped: command.Caution, failed: command.Bad}
	v.Table("BRANCH", "STATUS", "COMMIT", "DETAIL")
	for _, o := range run.Results {
		v.Row(command.Strong.Of(o.Branch), tones[o.Status].Of(o.Status), command.Faint.Of(fmt.Sprintf("%.12s", o.SHA)), command.Plain.Of(o.Detail))
	}
	if run.DryRun {
		v.Say("This was a dry run; nothing has changed.")
	}
}
