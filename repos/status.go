package repos

import (
	"context"
	"fmt"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/repos/git"
	"github.com/berth/berth/repos/turn"
)

// The states of HEAD.
const (
	tipValid    = "Valid"
	tipDetached = "Detached"
	tipUnborn   = "Unborn"
)

// Status is a worktree as users see it.
type Status struct {
	Repository   Repository `json:"repository"`
	WorktreePath string     `json:"worktreePath"`
	// Branch is the commit when HEAD is detached.
	Branch   string `json:"branch"`
	Commit   string `json:"commit"`
	TipState string `json:"tipState"`
	// Operation is the merge, rebase or the like that is under way.
	Operation    string           `json:"operation,omitempty"`
	ChangedFiles int              `json:"changedFiles"`
	Files        []git.Change     `json:"files"`
	Truncated    bool             `json:"truncated"`
	AheadBehind  *git.AheadBehind `json:"aheadBehind"`
	Busy         Busy             `json:"busy"`
}

// Busy says what berth is doing in a worktree, in any process.
type Busy struct {
	Commit bool `json:"commit"`
	Sync   bool `json:"sync"`
}

func (s *Service) statusCommand() *command.Command {
	return command.New(command.Spec{
		Name: "get-status", Shell: "git status", Summary: "Show a worktree's branch and changed files",
		Examples: []string{"berth git status", "berth git status --repository 2 --json"},
		Risk:     command.Read, Audience: command.Anyone, Toolset: command.Git,
	}, inWorktree(s, (*worktree).status), showStatus)
}

func (w *worktree) status(ctx context.Context, _ Selector) (Status, error) {
	found, err := w.git.Status(ctx)
	if err != nil {
		return Status{}, err
	}
	activity := turn.Peek(w.worktreeTurn())
	status := Status{
		Repository: w.describe(ctx, w.Repository), WorktreePath: w.Checkout.Root,
		Branch: found.Branch, Commit: found.Commit, TipState: tipValid, Operation: git.Operation(w.Checkout.Dir),
		ChangedFiles: len(found.Changes), AheadBehind: found.AheadBehind,
		Files: append([]git.Change{}, leading(found.Changes, mostFiles, mostFileBytes, func(c git.Change) int { return len(c.Path) + len(c.OldPath) })...),
		Busy:  Busy{activity == committing, activity == pushing || activity == pulling || turn.Peek(w.fetchTurn()) != ""},
	}
	status.Truncated = len(status.Files) < status.ChangedFiles
	if found.Branch == "" {
		status.Branch, status.TipState = found.Commit, tipDetached
	} else if found.Commit == "" {
		status.TipState = tipUnborn
	}
	return status, nil
}

func showStatus(v *command.View, status Status) {
	var remarks []string
	if status.TipState != tipValid {
		remarks = append(remarks, strings.ToLower(status.TipState))
	}
	if status.Operation != "" {
		remarks = append(remarks, status.Operation+" under way")
	}
	if counts := status.AheadBehind; counts != nil && *counts != (git.AheadBehind{}) {
		remarks = append(remarks, fmt.Sprintf("%d ahead, %d behind", counts.Ahead, counts.Behind))
	}
	if status.ChangedFiles == 0 {
		remarks = append(remarks, "no changes")
	}
	v.Line(command.Strong.Of(status.Branch), command.Plain.Of(strings.Join(append([]string{" in " + status.WorktreePath}, remarks...), ", ")))
	if status.ChangedFiles > 0 {
		v.Table("STATUS", "FILE", "")
	}
	for _, file := range status.Files {
		name, staged := oneLine(file.Path), ""
		if file.OldPath != "" {
			name = oneLine(file.OldPath) + " → " + name
		}
		if file.Staged {
			staged = "staged"
		}
		v.Row(command.Caution.Of(string(file.Status)), command.Plain.Of(name), command.Good.Of(staged))
	}
	if status.Truncated {
		v.Say("… and %d more", status.ChangedFiles-len(status.Files))
	}
}
