// Package gitdir tells which git checkout a folder is in. It reads git's files,
// because running git would double the time of a status call, and would act on
// the configuration of a repository that nobody has trusted yet.
package gitdir

import (
	"bufio"
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/apps/textfile"
)

// Checkout is a worktree and its repository. All of its paths are real ones.
type Checkout struct {
	// Root is the top of the worktree.
	Root string
	// Dir is the worktree's own git directory, and Common the one that all of
	// the repository's worktrees share.
	Dir, Common string
	// Acknowledged says that the repository has this worktree as one of its
	// own. Anyone can write a .git file that claims so.
	Acknowledged bool
}

// IsRoot reports whether dir is the top of a worktree.
func IsRoot(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// Find returns the innermost checkout that holds dir, which is a real path.
func Find(dir string) (c Checkout, found bool) {
	for ; !IsRoot(dir); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return c, false
		}
	}
	dotGit := filepath.Join(dir, ".git")
	c = Checkout{Root: dir, Dir: dotGit}
	if info, err := os.Lstat(dotGit); err != nil || !info.IsDir() { // A plain folder's path is real already.
		target, points := strings.CutPrefix(firstLine(dotGit), "gitdir: ")
		if !points {
			target = dotGit
		}
		c.Dir = resolve(dir, target)
	}
	c.Common, c.Acknowledged = c.Dir, c.Dir == dotGit
	if common := firstLine(filepath.Join(c.Dir, "commondir")); common != "" {
		c.Common = resolve(c.Dir, common)
		c.Acknowledged = filepath.Dir(c.Dir) == filepath.Join(c.Common, "worktrees") &&
			resolve(c.Dir, firstLine(filepath.Join(c.Dir, "gitdir"))) == dotGit
	}
	return c, true
}

// Linked reports whether this is a worktree other than the main one.
func (c Checkout) Linked() bool { return c.Dir != c.Common }

// Repository is the main worktree, or the folder of a bare repository.
func (c Checkout) Repository() string {
	switch {
	case !c.Linked():
		return c.Root
	case filepath.Base(c.Common) == ".git":
		return filepath.Dir(c.Common)
	}
	return c.Common
}

// Head returns what is checked out. The branch is empty when HEAD is detached,
// the commit when the branch is unborn, and both when the refs are in a reftable.
func (c Checkout) Head() (branch, commit string) {
	head := firstLine(filepath.Join(c.Dir, "HEAD"))
	ref, symbolic := strings.CutPrefix(head, "ref: ")
	if !symbolic {
		return "", asCommit(head)
	}
	if ref == "refs/heads/.invalid" || !filepath.IsLocal(ref) {
		return "", ""
	}
	if commit = asCommit(firstLine(filepath.Join(c.Common, ref))); commit == "" {
		commit = c.packed(ref)
	}
	return strings.TrimPrefix(ref, "refs/heads/"), commit
}

func (c Checkout) packed(ref string) string {
	file, err := os.Open(filepath.Join(c.Common, "packed-refs"))
	if err != nil {
		return ""
	}
	defer file.Close()
	lines, ending := bufio.NewScanner(file), []byte(" "+ref)
	lines.Buffer(make([]byte, 32<<10), bufio.MaxScanTokenSize)
	for lines.Scan() {
		if commit, found := bytes.CutSuffix(lines.Bytes(), ending); found {
			return asCommit(string(commit))
		}
	}
	return ""
}

func asCommit(text string) string {
	if strings.Trim(text, "0123456789abcdef") != "" {
		return ""
	}
	return text
}

// firstLine is empty for a file that cannot be read.
func firstLine(path string) string {
	text, _ := textfile.Read(path)
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func resolve(base, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
