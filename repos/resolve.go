package repos

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/berth/berth/apps/gitdir"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

// Selector is the arguments that pick a repository, and one of its worktrees.
type Selector struct {
	RepositoryID *int64 `json:"repositoryId,omitempty" flag:"repository" complete:"repositories" jsonschema:"its id"`
	Path         string `json:"path,omitempty" flag:"path" complete:"folders" jsonschema:"or a worktree's path"`
}

func (sel Selector) selector() Selector { return sel }

// Target is what a Selector picks.
type Target struct {
	db.Repository
	// Checkout is the worktree. It is zero when the repository was picked as a
	// whole, and is bare or missing.
	Checkout gitdir.Checkout
	// Folder is the real path that led to it.
	Folder string
}

const giveSelector = "give repositoryId, or an absolute path inside a worktree; berth repos list shows the repositories"

// Resolve finds the registered repository that a call is about. With an empty
// selector that is the one around the caller's folder, which the operator's
// call registers; a read then falls back on the selected one.
func (s *Service) Resolve(ctx context.Context, call *command.Call, sel Selector) (Target, error) {
	switch {
	case sel.Path != "":
		target, err := s.byPath(ctx, call, sel.Path, call.Operator)
		if err == nil && sel.RepositoryID != nil && *sel.RepositoryID != target.ID {
			return Target{}, command.Errorf(command.InvalidArguments, "%s is in repository %d, not %d", target.Folder, target.ID, *sel.RepositoryID).
				WithHint("give only one of repositoryId and path")
		}
		return target, err
	case sel.RepositoryID != nil:
		stored, err := s.store.Repository(ctx, call.Profile, *sel.RepositoryID)
		if errors.Is(err, db.ErrNotFound) {
			return Target{}, command.Errorf(command.NotFound, "no repository has the id %d", *sel.RepositoryID).WithHint(giveSelector)
		}
		return whole(stored), err
	}
	return s.byDefault(ctx, call)
}

func (s *Service) byDefault(ctx context.Context, call *command.Call) (Target, error) {
	var none error = command.Errorf(command.InvalidArguments, "no repository was given").WithHint(giveSelector)
	if mayUseFolder(call) {
		// Where the operator has launched an agent, the selected repository
		// must not answer for the one that the agent is in.
		folder, _ := realPath(call.Dir)
		trusted, err := s.apps.Trusted(ctx, folder)
		if err != nil {
			return Target{}, err
		}
		target, err := s.byPath(ctx, call, call.Dir, call.Operator || trusted)
		if err == nil || command.AsError(err).Code != command.NotFound {
			return target, err
		}
		none = err
	}
	if call.Command.Risk != command.Read {
		return Target{}, none
	}
	selected, err := s.store.SelectedRepository(ctx, call.Profile)
	if errors.Is(err, db.ErrNotFound) {
		return Target{}, none
	}
	return whole(selected), err
}

// mayUseFolder is false for a remote write, since an agent may have left the
// folder that its bridge reports.
func mayUseFolder(call *command.Call) bool {
	return call.Dir != "" && (!call.Remote || call.Command.Risk == command.Read)
}

func (s *Service) byPath(ctx context.Context, call *command.Call, given string, register bool) (Target, error) {
	path, err := absolute(call, given)
	if err != nil {
		return Target{}, err
	}
	folder, err := filepath.EvalSymlinks(path)
	if err != nil {
		if stored, err := s.store.RepositoryAt(ctx, call.Profile, path); err == nil {
			return whole(stored), nil
		}
		return Target{}, command.Errorf(command.NotFound, "%.1000s does not exist", path).WithHint(giveSelector)
	}
	checkout, found := gitdir.Find(folder)
	if !found {
		return Target{}, command.Errorf(command.NotFound, "%s is not in a git worktree", folder).WithHint(giveSelector)
	}
	find := s.store.RepositoryAt
	if register {
		find = s.store.RegisterRepository
	}
	stored, err := find(ctx, call.Profile, repositoryOf(checkout))
	if errors.Is(err, db.ErrNotFound) {
		return Target{}, command.Errorf(command.NotFound, "the repository %s is not registered", repositoryOf(checkout)).
			WithHint("open-repository, or berth repos open, registers it")
	}
	return Target{stored, checkout, folder}, err
}

func absolute(call *command.Call, path string) (string, error) {
	if path == "" || !filepath.IsAbs(path) && !mayUseFolder(call) {
		return "", command.Errorf(command.InvalidArguments, "the path %.200q is not absolute", path).WithHint("give it from /")
	}
	return call.Path(path), nil
}

// repositoryOf is the path that a checkout's repository is registered under. A
// folder that only claims to be a worktree is a repository of its own.
func repositoryOf(checkout gitdir.Checkout) string {
	if !checkout.Acknowledged {
		return checkout.Root
	}
	return checkout.Repository()
}

// whole is a repository, in its main worktree if it has one.
func whole(stored db.Repository) Target {
	target := Target{Repository: stored, Folder: stored.Path}
	if gitdir.IsRoot(stored.Path) {
		target.Checkout, _ = gitdir.Find(stored.Path)
	}
	return target
}

// Missing reports whether a registered repository is no longer at its path.
func Missing(stored db.Repository) bool { return !gitdir.IsRoot(stored.Path) && !isGitDir(stored.Path) }

func isGitDir(dir string) bool {
	for _, name := range []string{"HEAD", "objects", "refs"} {
		if !exists(filepath.Join(dir, name)) {
			return false
		}
	}
	return true
}

// exists is true for a dangling link too.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
