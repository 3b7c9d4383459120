package repos

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/berth/berth/apps/manifest"
)

// copyEnvFiles copies what a workspace needs and git ignores: its env files,
// and a manifest that is kept out of the repository. below leads from the top
// of either worktree to the workspace.
func copyEnvFiles(ctx context.Context, from, to *worktree, below string) error {
	wanted := []string{filepath.Join(".", below, manifest.FileName)}
	for _, w := range []*worktree{from, to} {
		m, _ := manifest.Load(w.Checkout.Root + below)
		if m == nil {
			continue
		}
		for _, app := range m.Apps {
			for _, file := range app.EnvironmentFiles {
				wanted = append(wanted, filepath.Join(".", below, file))
			}
		}
	}
	ignored, err := from.git.Ignored(ctx, wanted)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(to.Checkout.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	var copied []string
	var failures []error
	for _, file := range ignored {
		if _, err := root.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
			continue // The branch has its own.
		}
		if err := copyInto(root, from.Checkout.Root, file); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", file, err))
			continue
		}
		copied = append(copied, file)
	}
	// Where the branch does not ignore a copy, the next commit would publish it.
	stillIgnored, err := to.git.Ignored(ctx, copied)
	for _, file := range copied {
		if !slices.Contains(stillIgnored, file) {
			failures = append(failures, fmt.Errorf("this branch does not ignore %s", file), root.Remove(file))
		}
	}
	return errors.Join(append(failures, err)...)
}

func copyInto(root *os.Root, from, file string) error {
	path, err := manifest.Inside(from, file)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if err := root.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return root.WriteFile(file, content, info.Mode().Perm())
}
