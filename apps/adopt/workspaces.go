package adopt

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// workspacePatterns is an array, which Yarn also lets lie under "packages".
type workspacePatterns struct {
	Packages []string `json:"packages"`
}

func (w *workspacePatterns) UnmarshalJSON(data []byte) error {
	type object workspacePatterns
	if data[0] == '[' {
		return json.Unmarshal(data, &w.Packages)
	}
	return json.Unmarshal(data, (*object)(w))
}

// membersOf lists the folders of a package's workspaces. A later pattern outranks an earlier one.
func (d *draft) membersOf(p *nodePackage) (members []string) {
	for _, pattern := range p.Workspaces.Packages {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		matches := func(dir string) bool {
			return matchesPath(strings.Split(filepath.Join(p.dir, pattern), "/"), strings.Split(dir, "/"))
		}
		if members = slices.DeleteFunc(members, matches); excludes {
			continue
		}
		stem, _, isDeep := strings.Cut(pattern, "**")
		dirs := d.glob(p.dir, stem)
		if isDeep {
			dirs = d.foldersUnder(dirs)
		}
		for _, dir := range dirs {
			if dir != p.dir && matches(dir) && d.has(filepath.Join(dir, "package.json")) {
				members = append(members, dir)
			}
		}
	}
	return members
}

// foldersUnder passes over installed packages, and hidden and unreadable folders.
func (d *draft) foldersUnder(tops []string) (dirs []string) {
	for _, top := range tops {
		_ = fs.WalkDir(os.DirFS(d.root), top, func(dir string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || !entry.IsDir():
			case dir != top && (entry.Name() == "node_modules" || entry.Name()[0] == '.'):
				return fs.SkipDir
			default:
				dirs = append(dirs, dir)
			}
			return nil
		})
	}
	return dirs
}

// matchesPath lets ** stand for any number of folders.
func matchesPath(pattern, names []string) bool {
	switch {
	case len(pattern) == 0:
		return len(names) == 0
	case pattern[0] == "**":
		return matchesPath(pattern[1:], names) || len(names) > 0 && matchesPath(pattern, names[1:])
	case len(names) == 0:
		return false
	}
	matches, _ := path.Match(pattern[0], names[0]) // A bad pattern matches nothing.
	return matches && matchesPath(pattern[1:], names[1:])
}

// installRoot is the package that has p as a workspace, or else p.
func (d *draft) installRoot(p *nodePackage) *nodePackage {
	for dir := p.dir; dir != "."; {
		dir = filepath.Dir(dir)
		if parent := d.packageIn(dir); parent != nil && slices.Contains(parent.members, p.dir) {
			return parent
		}
	}
	return p
}
