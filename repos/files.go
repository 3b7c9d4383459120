package repos

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/repos/git"
)

// A list of files is cut at either of these. JSON may spend six bytes on one.
const (
	mostFiles     = 1000
	mostFileBytes = 96 << 10
)

// fileDetails go with an error that is about files.
type fileDetails struct {
	Files     []string `json:"files"`
	Truncated bool     `json:"truncated,omitempty"`
}

// aboutFiles makes an error that names the first files, and lists them in its details.
func aboutFiles(code command.Code, files []string, format string, args ...any) *command.Error {
	listed := leading(files, mostFiles, mostFileBytes, func(file string) int { return len(file) })
	return command.Errorf(code, "%s: %s", fmt.Sprintf(format, args...), someOf(files)).WithDetails(fileDetails{listed, len(listed) < len(files)})
}

// someOf names a few files on one line.
func someOf(files []string) string {
	const few = 5
	var names []string
	for _, file := range files[:min(len(files), few)] {
		names = append(names, oneLine(file))
	}
	if len(files) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(files)-few)
	}
	return strings.Join(names, ", ")
}

// oneLine quotes a file's name if it holds what does not print.
func oneLine(file string) string {
	if quoted := fmt.Sprintf("%q", file); quoted[1:len(quoted)-1] != file {
		return quoted
	}
	return file
}

// leading returns as many of the first items as stay within both bounds.
func leading[T any](items []T, count, bytes int, size func(T) int) []T {
	for i, item := range items {
		if bytes -= size(item); i == count || bytes < 0 {
			return items[:i]
		}
	}
	return items
}

// pathsOf turns a caller's files into paths from the top of the worktree. It
// returns none if they take in the whole of it. At the shell they count from
// the current folder, as they do for git.
func (w *worktree) pathsOf(files []string) (paths []string, _ error) {
	base, all := w.Checkout.Root, false
	if w.call.Operator {
		base = w.Folder
	}
	for _, file := range files {
		full := filepath.Clean(file)
		if !filepath.IsAbs(file) {
			full = filepath.Join(base, file)
		} else if folder, err := filepath.EvalSymlinks(filepath.Dir(full)); err == nil {
			full = filepath.Join(folder, filepath.Base(full))
		}
		path, err := filepath.Rel(w.Checkout.Root, full)
		if file == "" || strings.ContainsRune(file, 0) || err != nil || !filepath.IsLocal(path) {
			return nil, command.Errorf(command.InvalidArguments, "%.200q is not a file in %s", file, w.Checkout.Root).
				WithHint("give paths as get-status lists them")
		}
		paths, all = append(paths, path), all || path == "."
	}
	if all {
		return nil, nil
	}
	return paths, nil
}

// under matches the changes under any of the paths, or all if there are none.
func under(paths []string) func(git.Change) bool {
	return func(c git.Change) bool { return len(paths) == 0 || slices.ContainsFunc(paths, c.Under) }
}
