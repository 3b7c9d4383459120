// Package trash keeps removed worktrees for a week.
package trash

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	keptFor = 7 * 24 * time.Hour
	// stamp begins an entry's name, because a moved folder keeps its old times.
	stamp = "20060102T150405Z"
)

// Dir is a trash folder.
type Dir string

// Put moves a folder in, and returns its new path.
func (d Dir) Put(folder string, now time.Time) (string, error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return "", err
	}
	entry := filepath.Join(string(d), fmt.Sprintf("%s-%.40s-%.6s", now.UTC().Format(stamp), filepath.Base(folder), strings.ToLower(rand.Text())))
	return entry, Move(folder, entry)
}

// Move moves a folder to an absolute path that does not exist. Across
// filesystems mv copies every kind of file, and deletes nothing until it has.
func Move(from, to string) error {
	if out, err := exec.Command("mv", from, to).CombinedOutput(); err != nil {
		return fmt.Errorf("cannot move %s to %s: %w: %.500s", from, to, err, strings.TrimSpace(string(out)))
	}
	return nil
}

// Purge deletes what was put in over a week ago. What it cannot delete stays
// for the next time.
func (d Dir) Purge(now time.Time) {
	entries, _ := os.ReadDir(string(d))
	for _, entry := range entries {
		prefix, _, _ := strings.Cut(entry.Name(), "-")
		if put, err := time.Parse(stamp, prefix); err != nil || now.Sub(put) < keptFor {
			continue
		}
		path := filepath.Join(string(d), entry.Name())
		// Package caches make their folders read-only.
		_ = filepath.WalkDir(path, func(found string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(found, 0o700)
			}
			return nil
		})
		os.RemoveAll(path)
	}
}
