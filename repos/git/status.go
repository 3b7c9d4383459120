package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Status is a worktree's HEAD and its changes.
type Status struct {
	// Branch is empty when HEAD is detached, and Commit when it is unborn.
	Branch, Commit string
	// AheadBehind is nil when there is no upstream to compare with.
	AheadBehind *AheadBehind
	Changes     []Change
}

// AheadBehind counts the commits that a branch and its upstream do not share.
type AheadBehind struct {
	Ahead  int `json:"ahead"`
	Behind int `json:"behind"`
}

// Change is a path that differs from HEAD, and is not ignored.
type Change struct {
	Path    string `json:"path"`
	OldPath string `json:"oldPath,omitempty"`
	Status  Kind   `json:"status"`
	// Staged says that the index holds at least a part of the change.
	Staged    bool `json:"staged"`
	Submodule bool `json:"submodule,omitempty"`
	// inside marks changes that only another repository can commit.
	inside bool
}

// Kind says how a path has changed.
type Kind string

// The kinds of change.
const (
	New        Kind = "New"
	Modified   Kind = "Modified"
	Deleted    Kind = "Deleted"
	Renamed    Kind = "Renamed"
	Copied     Kind = "Copied"
	Conflicted Kind = "Conflicted"
	Untracked  Kind = "Untracked"
)

// Status asks one git process. No setting of the user's can hide a change from it.
func (r Runner) Status(ctx context.Context) (status Status, _ error) {
	out, err := r.Run(ctx, "status", "--porcelain=v2", "-z", "--branch", "--ahead-behind", "--untracked-files=all", "--ignore-submodules=none")
	if err != nil {
		return status, err
	}
	for records := fields(out); len(records) > 0; records = records[1:] {
		kind, rest, _ := strings.Cut(records[0], " ")
		switch kind {
		case "#":
			status.readHeader(rest)
		case "?":
			// With every file listed, only a nested repository comes as a folder.
			status.Changes = append(status.Changes, Change{Path: rest, Status: Untracked, inside: strings.HasSuffix(rest, "/")})
		case "1":
			status.Changes = append(status.Changes, tracked(rest, 8))
		case "2":
			change := tracked(rest, 9)
			change.OldPath, records = records[1], records[1:]
			status.Changes = append(status.Changes, change)
		case "u":
			change := tracked(rest, 10)
			change.Status = Conflicted
			status.Changes = append(status.Changes, change)
		}
	}
	return status, nil
}

func (s *Status) readHeader(header string) {
	switch name, value, _ := strings.Cut(header, " "); {
	case name == "branch.oid" && value != "(initial)":
		s.Commit = value
	case name == "branch.head" && value != "(detached)":
		s.Branch = value
	case name == "branch.ab":
		s.AheadBehind = &AheadBehind{}
		_, _ = fmt.Sscanf(value, "+%d -%d", &s.AheadBehind.Ahead, &s.AheadBehind.Behind) // The format is a stable one.
	}
}

// tracked reads a record whose last column is the path.
func tracked(record string, columns int) Change {
	parts := strings.SplitN(record, " ", columns)
	codes, submodule := parts[0], parts[1]
	change := Change{Path: parts[columns-1], Status: Modified, Submodule: submodule[0] == 'S'}
	change.Staged = codes[0] != '.' || codes == ".A" || codes == ".R" // The last two come of git add --intent-to-add.
	switch {
	case strings.Contains(codes, "D"):
		change.Status = Deleted
	case strings.Contains(codes, "A"):
		change.Status = New
	case strings.Contains(codes, "R"):
		change.Status = Renamed
	case strings.Contains(codes, "C"):
		change.Status = Copied
	}
	change.inside = change.Submodule && codes == ".M" && submodule[1] != 'C'
	return change
}

// Where lists the changes that match.
func (s Status) Where(match func(Change) bool) []Change {
	return slices.DeleteFunc(slices.Clone(s.Changes), func(c Change) bool { return !match(c) })
}

// Committable is false for a nested repository, and for edits within a submodule.
func (c Change) Committable() bool { return !c.inside }

// IsStaged is Staged, for Where.
func (c Change) IsStaged() bool { return c.Staged }

// IsTracked reports whether git knows the path.
func (c Change) IsTracked() bool { return c.Status != Untracked }

// IsConflicted reports whether the path is left unmerged.
func (c Change) IsConflicted() bool { return c.Status == Conflicted }

// Under reports whether the change is to path, or to something in that folder.
func (c Change) Under(path string) bool {
	under := func(changed string) bool { return changed == path || strings.HasPrefix(changed, path+"/") }
	return under(c.Path) || under(c.OldPath)
}

// Paths lists the changes' paths, and those that they were renamed from.
func Paths(changes []Change) []string {
	var paths []string
	for _, c := range changes {
		if paths = append(paths, c.Path); c.OldPath != "" && c.Status != Copied {
			paths = append(paths, c.OldPath)
		}
	}
	return paths
}
