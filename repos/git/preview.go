package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Preview is what merging one commit into another would come to.
type Preview struct {
	UpToDate, FastForward bool
	// Tree names the result.
	Tree      string
	Conflicts []string
}

// Preview merges without touching a worktree, an index or a ref. ours is ""
// for an unborn branch.
func (r Runner) Preview(ctx context.Context, ours, theirs string) (Preview, error) {
	if ours == "" {
		return Preview{FastForward: true, Tree: theirs}, nil
	}
	switch base, _, err := r.Ask(ctx, "merge-base", ours, theirs); {
	case err != nil:
		return Preview{}, err
	case base == theirs:
		return Preview{UpToDate: true, Tree: ours}, nil
	case base == ours:
		return Preview{FastForward: true, Tree: theirs}, nil
	}
	out, clean, err := r.Ask(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	if err != nil {
		return Preview{}, err
	}
	tree, conflicts, _ := strings.Cut(out, "\x00")
	if !clean && conflicts == "" {
		conflicts = "." // A renamed folder can conflict with no file to blame.
	}
	return Preview{Tree: tree, Conflicts: fields(conflicts)}, nil
}

// Pretend returns a commit that stands for a previewed merge. No ref leads to it.
func (r Runner) Pretend(ctx context.Context, preview Preview, ours, theirs string) (string, error) {
	if preview.UpToDate || preview.FastForward {
		return preview.Tree, nil
	}
	return r.WithConfig("user.name=berth", "user.email=berth@localhost").
		Line(ctx, "commit-tree", "--no-gpg-sign", "-m", "Preview", "-p", ours, "-p", theirs, preview.Tree)
}

// Incoming maps the paths that a move would change to git's letter for each change.
type Incoming map[string]string

// Incoming compares a commit, or "" for none, with the tree that is to replace it.
func (r Runner) Incoming(ctx context.Context, from, tree string) (_ Incoming, err error) {
	if from == "" {
		if from, err = r.Line(ctx, "hash-object", "-t", "tree", "--stdin"); err != nil {
			return nil, err
		}
	}
	out, err := r.Run(ctx, "diff-tree", "-r", "-z", "--no-renames", "--name-status", "--ignore-submodules=none", from, tree, "--")
	incoming := Incoming{}
	for records := fields(out); len(records) >= 2; records = records[2:] {
		incoming[records[1]] = records[0]
	}
	return incoming, err
}

// Obstacles lists the uncommitted work that a move would overwrite. Git's own
// check spares no ignored file.
func (r Runner) Obstacles(status Status, incoming Incoming) (obstacles []string) {
	// A merge leaves a submodule's own checkout alone.
	for _, path := range Paths(status.Where(func(c Change) bool { return !c.Submodule })) {
		if incoming[path] != "" {
			obstacles = append(obstacles, path)
		}
	}
	for path, change := range incoming {
		if change == "A" {
			obstacles = append(obstacles, slices.DeleteFunc(r.occupants(path), func(file string) bool { return incoming[file] == "D" })...)
		}
	}
	slices.Sort(obstacles)
	return slices.Compact(obstacles)
}

// occupants lists the files that must go if path is to be a file.
func (r Runner) occupants(path string) (files []string) {
	full := filepath.Join(r.dir, path)
	if _, err := os.Lstat(full); errors.Is(err, syscall.ENOTDIR) {
		return r.occupants(filepath.Dir(path))
	}
	_ = filepath.WalkDir(full, func(found string, entry fs.DirEntry, err error) error { // The walk never fails.
		if err == nil && !entry.IsDir() {
			files = append(files, path+strings.TrimPrefix(found, full))
		}
		return nil
	})
	return files
}
