package repos

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/gitdir"
	"github.com/berth/berth/command"
)

// realPath resolves the links in as much of an absolute path as exists, and
// returns that part too.
func realPath(path string) (resolved, existing string) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved, resolved
	}
	parent, existing := realPath(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), existing
}

// within reports whether path is folder or lies below it.
func within(folder, path string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}

// checkDestination refuses the places where files of an agent's choosing would
// be run, or taken for the user's own.
func (s *Service) checkDestination(ctx context.Context, call *command.Call, given string) error {
	if call.Operator {
		return nil
	}
	path, _ := realPath(given)
	what, err := s.guardedPlace(ctx, call, given, path)
	if what == "" {
		return err
	}
	return command.Errorf(command.Forbidden, "an agent may not check out files to %s, which is %s", given, what).WithHint("choose a plain folder, such as one under ~/src")
}

func (s *Service) guardedPlace(ctx context.Context, call *command.Call, given, path string) (string, error) {
	if state, _ := realPath(string(s.home)); within(state, path) {
		return "in berth's state folder", nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	if hiddenInHome(user, given, path) {
		return "in a hidden folder of the home folder", nil
	}
	// Many a shell's profile adds ~/bin to PATH once it exists.
	for _, programs := range append(searchPath(call), filepath.Join(user, "bin")) {
		if programs, _ = realPath(programs); within(path, programs) {
			return "where programs are looked up", nil
		}
	}
	switch segments := strings.Split(strings.ToLower(path), "/"); {
	case slices.Contains(segments, ".git"):
		return "in a git directory", nil
	case slices.Contains(segments, "node_modules"): // Node looks there in every folder above a program.
		return "where modules are looked up", nil
	case strings.HasSuffix(segments[len(segments)-1], apps.WorktreesSuffix):
		return "where a repository's worktrees go", nil
	}
	for folder := filepath.Dir(path); folder != "/"; folder = filepath.Dir(folder) {
		switch trusted, err := s.apps.Trusted(ctx, folder); {
		case trusted || err != nil:
			return "in a trusted repository", err
		case isGitDir(folder):
			return "in a git directory", nil
		case gitdir.IsRoot(folder) && isHiddenIn(folder, path): // Where its hooks may be looked up.
			return "in a hidden folder of a repository", nil
		}
	}
	return "", nil
}

// hiddenInHome follows the home folder's links, which often lead into a
// folder of dotfiles.
func hiddenInHome(user, given, path string) bool {
	realUser, _ := realPath(user)
	entries, _ := os.ReadDir(user)
	return isHiddenIn(user, given) || isHiddenIn(realUser, path) || slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		if entry.Name()[0] != '.' || entry.Type() != os.ModeSymlink {
			return false
		}
		target, _ := realPath(filepath.Join(user, entry.Name()))
		return within(target, path)
	})
}

func isHiddenIn(folder, path string) bool {
	return strings.HasPrefix(path, strings.TrimSuffix(filepath.Clean(folder), "/")+"/.")
}
