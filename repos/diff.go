package repos

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/repos/git"
)

// The bounds on a patch: in a reply, where JSON may spend six bytes on one, and
// for a person.
const (
	mostPatchBytes = 128 << 10
	mostReadBytes  = 16 << 20
)

type diffInput struct {
	Selector
	Files  []string `json:"files,omitempty" arg:"FILE" complete:"files" jsonschema:"only these paths"`
	Staged bool     `json:"staged,omitempty" flag:"staged" jsonschema:"the staged changes instead"`
}

// Diff is a patch.
type Diff struct {
	WorktreePath string `json:"worktreePath"`
	Patch        string `json:"patch"`
	Truncated    bool   `json:"truncated"`
	// Redacted says that a secret was masked, so the patch will not apply.
	Redacted bool `json:"redacted"`
}

func (s *Service) diffCommand() *command.Command {
	return command.New(command.Spec{
		Name: "get-diff", Shell: "git diff", Summary: "Show unstaged changes and new files as a patch",
		Examples: []string{"berth git diff", "berth git diff --staged src/cart.go"},
		Risk:     command.Read, Audience: command.Anyone, Toolset: command.Git,
	}, inWorktree(s, (*worktree).diff), showDiff)
}

func (w *worktree) diff(ctx context.Context, in diffInput) (Diff, error) {
	paths, err := w.pathsOf(in.Files)
	if err != nil {
		return Diff{}, err
	}
	diff := Diff{WorktreePath: w.Checkout.Root}
	// git diff would refresh the index, whatever GIT_OPTIONAL_LOCKS says.
	runner := w.git.WithConfig("diff.autoRefreshIndex=false", "core.quotePath=false", "core.hooksPath="+os.DevNull)
	args := []string{"diff", "--no-color", "--no-ext-diff", "--no-textconv", "--submodule=short", "--src-prefix=a/", "--dst-prefix=b/"}
	if in.Staged {
		args = append(args, "--cached")
	} else {
		scratch, err := os.MkdirTemp("", "berth-index")
		if err != nil {
			return Diff{}, err
		}
		defer os.RemoveAll(scratch)
		if runner, diff.Truncated, err = w.seeingNewFiles(ctx, runner, paths, filepath.Join(scratch, "index")); err != nil {
			return Diff{}, err
		}
	}
	limit := mostPatchBytes
	if w.call.Reading {
		limit = mostReadBytes
	}
	patch, err := runner.WithLimit(limit).Run(ctx, slices.Concat(args, []string{"--"}, git.Literal(paths))...)
	if len(patch) == limit {
		patch, diff.Truncated = patch[:strings.LastIndexByte(patch, '\n')+1], true
	}
	diff.Patch = w.call.Scrub(patch)
	diff.Redacted = diff.Patch != patch
	return diff, err
}

// seeingNewFiles returns a runner whose index is a copy that knows the
// untracked files under paths, unless they are too many.
func (w *worktree) seeingNewFiles(ctx context.Context, runner git.Runner, paths []string, copied string) (_ git.Runner, tooMany bool, _ error) {
	status, err := runner.Status(ctx)
	untracked := git.Paths(status.Where(func(c git.Change) bool { return !c.IsTracked() && c.Committable() && under(paths)(c) }))
	if len(untracked) == 0 {
		return runner, false, err
	}
	index, err := git.SaveIndex(w.Checkout.Dir)
	if err != nil {
		return runner, false, err
	}
	if err := index.CopyTo(copied); err != nil {
		return runner, false, err
	}
	runner = runner.WithEnv("GIT_INDEX_FILE=" + copied).WithConfig("core.splitIndex=false")
	return runner, len(untracked) > mostFiles, runner.DoOn(ctx, untracked[:min(len(untracked), mostFiles)], nil, "add", "--intent-to-add", "--sparse")
}

func showDiff(v *command.View, diff Diff) {
	tones := map[byte]command.Tone{'+': command.Good, '-': command.Bad, '@': command.Faint, 'd': command.Strong}
	for line := range strings.Lines(diff.Patch) {
		v.Line(tones[line[0]].Of(strings.TrimSuffix(line, "\n")))
	}
	if diff.Truncated {
		v.Aside(command.Caution.Of("The patch is cut short; name some files to see the rest."))
	}
	if diff.Redacted {
		v.Aside(command.Caution.Of("Secrets are masked, so the patch will not apply."))
	}
}
