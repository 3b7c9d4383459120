package adopt

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// copyPrivateFiles has a new worktree fetch the files that git does not bring.
func (d *draft) copyPrivateFiles(ctx context.Context) {
	var files, keys []string
	for _, e := range d.entries {
		files = append(files, d.present(append(e.envFiles(), e.keyFiles...)...)...)
		keys = append(keys, e.keyFiles...)
	}
	if slices.Sort(files); len(files) == 0 {
		return
	}
	// Outside a repository nothing is tracked.
	tracked, _ := d.run(ctx, append([]string{"git", "--literal-pathspecs", "ls-files", "-z", "--"}, files...)...)
	files = slices.DeleteFunc(slices.Compact(files), func(file string) bool { return slices.Contains(strings.Split(string(tracked), "\x00"), file) })
	if len(files) == 0 {
		return
	}
	entries := slices.Clone(d.entries)
	task := d.addChore("copy-env", "copies "+listed(files)+" from the main worktree to a new one", append([]string{"sh", "-c", copyScript(files, keys), "sh"}, files...)...)
	for _, e := range entries {
		if e.readsAny(files) && !slices.ContainsFunc(e.DependsOn, func(name string) bool { return d.named(name).readsAny(files) }) {
			e.waitFor(task)
		}
	}
}

func (e *entry) readsAny(files []string) bool {
	return slices.ContainsFunc(append(e.envFiles(), e.keyFiles...), func(file string) bool { return slices.Contains(files, file) })
}

// copyScript copies its arguments, which are files, from the main worktree. In a
// new clone there is none to copy. An env file may be empty then, but a key may not.
func copyScript(files, keys []string) string {
	script := `test -e "$f" || { git=$(git rev-parse --git-common-dir) && cp -p "$git/../$(git rev-parse --show-prefix)$f" "./$f"; } || `
	if slices.ContainsFunc(files, func(file string) bool { return filepath.Dir(file) != "." }) {
		script = `mkdir -p "$(dirname "./$f")"; ` + script
	}
	var patterns []string
	for _, file := range files {
		if slices.Contains(keys, file) {
			patterns = append(patterns, quoted(file))
		}
	}
	makeEmpty := `touch "./$f"`
	if len(patterns) > 0 {
		makeEmpty = "case $f in (" + strings.Join(patterns, "|") + ") ;; (*) " + makeEmpty + "; esac"
	}
	return "for f; do " + script + makeEmpty + "; done"
}
