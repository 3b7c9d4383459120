package repos

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/gitdir"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/repos/git"
	"github.com/berth/berth/repos/trash"
)

type removeWorktreeInput struct {
	WorkspaceID string `json:"workspaceId,omitempty" arg:"WORKSPACE" flag:"workspace,w" complete:"workspaces" default:"here" jsonschema:"its id, name or path"`
}

// RemovedWorktree is a worktree that has gone to the trash.
type RemovedWorktree struct {
	WorkspaceID string `json:"workspaceId"`
	Path        string `json:"path"`
	Branch      string `json:"branch"`
	SHA         string `json:"sha"`
	// Trash holds every file of the worktree, where it was.
	Trash       string   `json:"trash"`
	KeptVolumes []string `json:"keptVolumes"`
}

func (s *Service) removeWorktreeCommand() *command.Command {
	return command.New(command.Spec{
		Name: "remove_worktree", Shell: "worktrees remove", Summary: "Stop a clean worktree's apps, and move it to the trash",
		Description: "Its branch and volumes are kept.",
		Examples:    []string{"berth worktrees remove shop-fix-login"},
		Risk:        command.Destructive, Audience: command.Anyone, Toolset: command.Git, Reloads: true,
		Outlasts: "list_workspaces no longer shows it once it is stopped",
	}, s.removeWorktree, func(v *command.View, removed RemovedWorktree) {
		v.Say("Removed %s. Its files stay for a week in %s", removed.Path, removed.Trash)
		if len(removed.KeptVolumes) > 0 {
			v.Say("Kept its volumes, which docker volume rm deletes: %s", strings.Join(removed.KeptVolumes, " "))
		}
	})
}

func (s *Service) removeWorktree(ctx context.Context, call *command.Call, in removeWorktreeInput) (RemovedWorktree, error) {
	place, err := s.apps.Locate(ctx, call, apps.Target(in))
	if err != nil {
		// A worktree with no manifest, which berth did not make, is no workspace.
		path, pathErr := absolute(call, in.WorkspaceID)
		if command.AsError(err).Code != command.NotFound || pathErr != nil || !exists(path) {
			return RemovedWorktree{}, err
		}
		place.Root, _ = realPath(path)
	}
	checkout, found := gitdir.Find(place.Root)
	switch {
	case !exists(place.Root):
		return RemovedWorktree{}, command.Errorf(command.NotFound, "the folder %s is gone", place.Root).WithHint("berth apps prune, and git worktree prune, forget it")
	case !found || !checkout.Linked() || !checkout.Acknowledged:
		return RemovedWorktree{}, command.Errorf(command.PreconditionFailed, "%s is not in a linked worktree", place.Root).WithHint("the main worktree is never removed")
	case isStrayName(call, in.WorkspaceID, checkout.Root):
		return RemovedWorktree{}, command.Errorf(command.NotFound, "no workspace is named %.200q; that is a file or folder in %s", in.WorkspaceID, checkout.Root).
			WithHint("give the worktree's path, or its name as berth apps list shows it")
	}
	w, err := s.open(ctx, call, Target{db.Repository{Path: checkout.Repository()}, checkout, place.Root})
	if err != nil {
		return RemovedWorktree{}, err
	}
	status, err := w.begin(ctx, removing)
	if err != nil {
		return RemovedWorktree{}, err
	}
	defer w.turn.End()
	all, err := w.worktrees(ctx)
	if err != nil {
		return RemovedWorktree{}, err
	}
	if err := w.needRemovable(ctx, status, all); err != nil {
		return RemovedWorktree{}, err
	}
	call.ActsOn("") // Its timeline goes with it.
	removed, err := w.remove(ctx, status)
	removed.WorkspaceID = place.ID
	return removed, err
}

// isStrayName is true for a word such as "docs", which may be another worktree's
// branch, and leads to the worktree at root only because that has such a folder.
func isStrayName(call *command.Call, given, root string) bool {
	path, _ := realPath(call.Path(given))
	return call.Dir != "" && given != "." && given != ".." && !strings.Contains(given, "/") && exists(path) && path != root && within(root, path)
}

// needRemovable refuses a worktree with work that only it holds.
func (w *worktree) needRemovable(ctx context.Context, status git.Status, all []git.Worktree) error {
	if err := w.refuseChanges(status.Changes); err != nil {
		return err
	}
	if err := w.needAnchor(ctx, status); err != nil {
		return err
	}
	for _, listed := range all {
		switch path, _ := realPath(listed.Path); {
		case path == w.Checkout.Root && listed.Locked:
			return command.Errorf(command.PreconditionFailed, "%s is locked", path).WithHint("the user can run git worktree unlock")
		case path != w.Checkout.Root && within(w.Checkout.Root, path) && exists(path):
			return command.Errorf(command.PreconditionFailed, "%s holds the worktree %s", w.Checkout.Root, path).WithHint("remove that one first")
		}
	}
	// A linked worktree's submodules have repositories of their own, which go with it.
	if !exists(filepath.Join(w.Checkout.Dir, "modules")) {
		return nil
	}
	unpushed, err := w.git.Line(ctx, "submodule", "foreach", "--quiet", "--recursive",
		`test -z "$(git rev-list --max-count=1 --all --not --remotes --tags)" || printf '%s\n' "$displaypath"`)
	if unpushed != "" {
		return aboutFiles(command.PreconditionFailed, strings.Split(unpushed, "\n"), "submodules have commits or stashes that no remote has").WithHint("push them first")
	}
	return err
}

// remove moves the whole folder, and not only what git ignores. So it also
// keeps what git cannot see, and what is written after the checks.
func (w *worktree) remove(ctx context.Context, status git.Status) (RemovedWorktree, error) {
	removed := RemovedWorktree{Path: w.Checkout.Root, Branch: status.Branch, SHA: status.Commit, KeptVolumes: []string{}}
	places, err := w.apps.Within(ctx, removed.Path)
	if err != nil {
		return removed, err
	}
	for _, place := range places {
		forgotten, err := w.apps.Remove(ctx, w.call, place, false)
		if err != nil {
			return removed, err
		}
		removed.KeptVolumes = append(removed.KeptVolumes, forgotten.KeptVolumes...)
	}

	ctx = context.WithoutCancel(ctx)
	bin := trash.Dir(w.home.Trash())
	defer bin.Purge(time.Now())
	if removed.Trash, err = bin.Put(removed.Path, time.Now()); err != nil {
		return removed, err
	}
	os.Remove(filepath.Join(removed.Trash, ".git")) // It would lead to a later worktree of the same name.
	if modules := filepath.Join(w.Checkout.Dir, "modules"); exists(modules) {
		if err := trash.Move(modules, filepath.Join(removed.Trash, ".git-modules")); err != nil {
			return removed, err
		}
	}
	return removed, w.unlist(ctx, removed.Path)
}

// unlist has git forget a worktree whose folder is gone.
func (w *worktree) unlist(ctx context.Context, path string) error {
	return w.inTurn(ctx, w.sharedTurn(), configuring, func() error {
		if filepath.Dir(path) == w.Path+apps.WorktreesSuffix {
			defer os.Remove(filepath.Dir(path)) // If it is empty.
		}
		common := w.Checkout.Common
		return git.In(common, w.call, w.timeout).WithEnv("GIT_DIR="+common).Do(ctx, "worktree", "remove", "--", path)
	})
}
