package apps

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/apps/gitdir"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
)

// Target is the argument that picks a workspace.
type Target struct {
	WorkspaceID string `json:"workspaceId,omitempty" flag:"workspace,w" complete:"workspaces" default:"here" jsonschema:"the workspace: its id, its name or a path inside it"`
}

// Place is where a workspace is. berth need not have met it yet.
type Place struct {
	ID string
	// Root is a real path, and is what the id stands for.
	Root string
}

func placeAt(root string) Place { return Place{ID: home.Hash(root), Root: root} }

// Locate finds the workspace that a call is about.
func (s *Service) Locate(ctx context.Context, call *command.Call, target Target) (Place, error) {
	place, err := s.locate(ctx, call, target.WorkspaceID)
	call.ActsOn(place.ID)
	return place, err
}

func (s *Service) locate(ctx context.Context, call *command.Call, ref string) (Place, error) {
	const giveOne = "give a workspace's id, its name or an absolute path inside it; berth apps list shows them"
	if ref == "" {
		return Place{}, command.Errorf(command.InvalidArguments, "no workspace was given").WithHint(giveOne)
	}
	if filepath.IsAbs(ref) {
		return s.placeAround(ctx, ref)
	}
	known, err := s.store.Workspace(ctx, ref)
	if !errors.Is(err, db.ErrNotFound) {
		return Place{ID: known.ID, Root: known.Path}, err
	}
	// An agent may have left the folder that its bridge reports.
	if call.Dir != "" && (!call.Remote || call.Command.Risk == command.Read) {
		if _, err := os.Stat(call.Path(ref)); err == nil || strings.Contains(ref, "/") {
			return s.placeAround(ctx, call.Path(ref))
		}
	}
	all, err := s.store.Workspaces(ctx)
	if err != nil {
		return Place{}, err
	}
	names := make([]string, len(all))
	for i, w := range all {
		names[i] = w.Name
	}
	return Place{}, command.Errorf(command.NotFound, "no workspace is named %.200q", ref).WithHint("%s", cmp.Or(command.DidYouMean(ref, names), giveOne))
}

// placeAround looks in path and above it, as far as the top of its worktree.
func (s *Service) placeAround(ctx context.Context, path string) (Place, error) {
	start, missing := filepath.EvalSymlinks(path)
	folders := []string{filepath.Clean(path)}
	if missing == nil {
		folders = foldersUp(start)
		for _, dir := range folders {
			// A branch switch can take the manifest from under a running stack.
			if place := placeAt(dir); hasManifest(dir) || s.Supervisor(place.ID).Running() {
				return place, nil
			}
		}
	}
	for _, dir := range folders {
		if _, err := s.store.Workspace(ctx, placeAt(dir).ID); !errors.Is(err, db.ErrNotFound) {
			return placeAt(dir), err
		}
	}
	if errors.Is(missing, fs.ErrPermission) {
		return Place{}, command.Errorf(command.Forbidden, "this user may not look into %.1000s", path)
	}
	if missing != nil {
		return Place{}, command.Errorf(command.NotFound, "the folder %.1000s does not exist", path).WithHint("berth apps list shows the workspaces")
	}
	return Place{}, noManifest(start)
}

func foldersUp(dir string) []string {
	folders := []string{dir}
	for !gitdir.IsRoot(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		folders = append(folders, dir)
	}
	return folders
}

func hasManifest(dir string) bool {
	_, err := os.Lstat(manifest.Path(dir))
	return err == nil
}

func noManifest(dir string) *command.Error {
	return command.Errorf(command.NotFound, "there is no %s in %s or above it", manifest.FileName, dir).
		WithHint("berth init writes one from a Procfile, a Compose file or package.json; berth apps format describes it")
}
