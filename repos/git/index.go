package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Index is a worktree's index as it once was.
type Index struct {
	path    string
	content []byte
	// written is how git tells which entries it must compare by content.
	written time.Time
}

// SaveIndex copies the index of the worktree with that git directory.
func SaveIndex(gitDir string) (Index, error) {
	saved := Index{path: filepath.Join(gitDir, "index")}
	info, err := os.Stat(saved.path)
	if errors.Is(err, fs.ErrNotExist) {
		return saved, nil
	} else if err != nil {
		return saved, err
	}
	saved.written = info.ModTime()
	saved.content, err = os.ReadFile(saved.path)
	return saved, err
}

// Restore puts the index back, taking git's own lock on it.
func (i Index) Restore() error {
	if now, _ := os.ReadFile(i.path); bytes.Equal(now, i.content) {
		return nil
	}
	lock, err := os.OpenFile(i.path+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("cannot restore the index: %w", err)
	}
	defer lock.Close()
	if i.written.IsZero() {
		return errors.Join(os.Remove(i.path), os.Remove(lock.Name()))
	}
	if err := i.CopyTo(lock.Name()); err != nil {
		os.Remove(lock.Name())
		return err
	}
	return os.Rename(lock.Name(), i.path)
}

// CopyTo writes the index to a file, if there was an index.
func (i Index) CopyTo(path string) error {
	if i.written.IsZero() {
		return nil
	}
	return errors.Join(os.WriteFile(path, i.content, 0o600), os.Chtimes(path, i.written, i.written))
}

// DoOn is Do on any number of paths from the top of the worktree, less the
// exceptions. To git, no paths mean all.
func (r Runner) DoOn(ctx context.Context, paths, except []string, args ...string) error {
	specs := append(Literal(paths), withMagic(":(top,literal,exclude)", except)...)
	return r.WithInput(strings.Join(specs, "\x00")).Do(ctx, append(args, "--pathspec-from-file=-", "--pathspec-file-nul")...)
}

// Ignored returns those of the paths that are untracked and ignored files.
func (r Runner) Ignored(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	out, err := r.Run(ctx, append([]string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"}, Literal(paths)...)...)
	return slices.DeleteFunc(fields(out), func(found string) bool { return !slices.Contains(paths, found) }), err
}
