package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// The folders of the refs that are branches.
const (
	Heads   = "refs/heads/"
	Remotes = "refs/remotes/"
)

// The types of Branch.
const (
	Local  = 0
	Remote = 1
)

// Branch is a local or a remote-tracking branch.
type Branch struct {
	Name     string  `json:"name"`
	Ref      string  `json:"ref"`
	Type     int     `json:"type"`
	SHA      string  `json:"sha"`
	Upstream *string `json:"upstream"`
}

// Branches lists the branches in those folders of refs, by ref.
func (r Runner) Branches(ctx context.Context, folders ...string) ([]Branch, error) {
	out, err := r.Run(ctx, append([]string{"for-each-ref", "--format=%(refname) %(objectname) %(upstream:lstrip=2) %(symref)"}, folders...)...)
	branches := []Branch{}
	for line := range strings.Lines(out) {
		parts := strings.Split(strings.TrimSuffix(line, "\n"), " ")
		if len(parts) != 4 || parts[3] != "" {
			continue
		}
		branch := Branch{Name: strings.TrimPrefix(parts[0], Heads), Ref: parts[0], SHA: parts[1]}
		if name, remote := strings.CutPrefix(branch.Ref, Remotes); remote {
			branch.Name, branch.Type = name, Remote
		}
		if parts[2] != "" {
			branch.Upstream = &parts[2]
		}
		branches = append(branches, branch)
	}
	return branches, err
}

// Commit resolves a revision, and returns "" if it names no commit.
func (r Runner) Commit(ctx context.Context, revision string) (string, error) {
	sha, _, err := r.Ask(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	return sha, err
}

// MergedTips is the set of local branches' commits that a commit already holds.
func (r Runner) MergedTips(ctx context.Context, commit string) (map[string]bool, error) {
	out, err := r.Run(ctx, "for-each-ref", "--format=%(objectname)", "--merged="+commit, Heads)
	tips := map[string]bool{}
	for tip := range strings.FieldsSeq(out) {
		tips[tip] = true
	}
	return tips, err
}

// Stranded reports whether HEAD has commits that no branch or tag leads to.
func (r Runner) Stranded(ctx context.Context) (bool, error) {
	out, err := r.Run(ctx, "rev-list", "--max-count=1", "HEAD", "--not", "--branches", "--remotes", "--tags", "--")
	return out != "", err
}

// Worktree is an entry of a repository's list of worktrees.
type Worktree struct {
	Path string
	// Branch is empty when HEAD is detached.
	Branch, Commit string
	Main, Locked   bool
}

// Worktrees lists the worktrees, the main one first.
func (r Runner) Worktrees(ctx context.Context) (all []Worktree, _ error) {
	out, err := r.Run(ctx, "worktree", "list", "--porcelain", "-z")
	for _, record := range fields(out) {
		switch name, value, _ := strings.Cut(record, " "); name {
		case "worktree":
			all = append(all, Worktree{Path: value, Main: len(all) == 0})
		case "HEAD":
			all[len(all)-1].Commit = value
		case "branch":
			all[len(all)-1].Branch = strings.TrimPrefix(value, Heads)
		case "locked":
			all[len(all)-1].Locked = true
		}
	}
	return all, err
}

// Operation names what is under way in the worktree with that git directory.
func Operation(gitDir string) string {
	for _, marker := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"},
		{"REVERT_HEAD", "revert"}, {"sequencer", "cherry-pick"}, {"BISECT_LOG", "bisect"},
	} {
		if _, err := os.Stat(filepath.Join(gitDir, marker[0])); err == nil {
			return marker[1]
		}
	}
	return ""
}

// Borrowed is the branch that a rebase or a bisect will return a detached
// worktree to.
func Borrowed(gitDir string) string {
	for _, marker := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
		if name, err := os.ReadFile(filepath.Join(gitDir, marker)); err == nil {
			return strings.TrimPrefix(strings.TrimSpace(string(name)), Heads)
		}
	}
	return ""
}
