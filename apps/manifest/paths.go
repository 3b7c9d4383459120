package manifest

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
)

// ErrOutside reports a path that leaves the workspace.
var ErrOutside = errors.New("it leads out of the workspace")

// Inside returns the real path of a file under root, which is itself a real path.
func Inside(root, relative string) (string, error) {
	path, err := filepath.EvalSymlinks(filepath.Join(root, relative))
	if err != nil {
		return "", err
	}
	if within, err := filepath.Rel(root, path); err != nil || !filepath.IsLocal(within) {
		return "", ErrOutside
	}
	return path, nil
}

// localPath checks a path of the manifest.
func (e *entry) localPath(n node, path string) string {
	if !filepath.IsLocal(path) {
		n.fault("give it relative to the folder of "+FileName, "must be a path inside the workspace")
		return "."
	}
	switch _, err := Inside(n.root, path); {
	case errors.Is(err, ErrOutside):
		n.fault("copy what it links to into the workspace", "%q is a link that leads out of the workspace", path)
	case errors.Is(err, fs.ErrNotExist):
		e.missing = append(e.missing, n)
	}
	return filepath.Clean(path)
}

// warnOfMissingPaths spares an entry that waits for a task, which may make them.
func warnOfMissingPaths(entries []*entry) {
	for _, e := range entries {
		if len(e.missing) == 0 || slices.ContainsFunc(entries, func(task *entry) bool { return task.Once && slices.Contains(e.DependsOn, task.Name) }) {
			continue
		}
		for _, n := range e.missing {
			n.warn("the entry cannot start until it does", "%.200q does not exist", n.literal().String())
		}
	}
}
