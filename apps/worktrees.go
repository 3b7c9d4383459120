package apps

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
)

// WorktreesSuffix follows a repository's path to name the folder of its new worktrees.
const WorktreesSuffix = ".worktrees"

// RootAround is the root of the workspace around a real path in a worktree or,
// if there is none, the top of the worktree.
func RootAround(dir string) string {
	folders := foldersUp(dir)
	for _, folder := range folders {
		if hasManifest(folder) {
			return folder
		}
	}
	return folders[len(folders)-1]
}

// Adopt registers the workspace of a new worktree. One with no usable manifest
// gets an id and a name too, so that it can be removed by them.
func (s *Service) Adopt(ctx context.Context, root string) (Workspace, error) {
	m, _, unusable := loadManifest(placeAt(root))
	if unusable != nil {
		m = &manifest.Manifest{Name: strings.TrimSuffix(filepath.Base(filepath.Dir(root)), WorktreesSuffix)}
	}
	if _, err := s.register(ctx, placeAt(root), m); err != nil {
		return Workspace{}, err
	}
	return s.Status(ctx, placeAt(root))
}

// Admit is the gate of Start, for a caller that has work to do first.
func (s *Service) Admit(ctx context.Context, call *command.Call, root string) error {
	return s.admit(ctx, call, placeAt(root))
}

// Start is berth up.
func (s *Service) Start(ctx context.Context, call *command.Call, target Target) (Workspace, error) {
	return s.start(ctx, call, target, nil, supervisor.Start{})
}

// Within lists the known workspaces at or below a real path.
func (s *Service) Within(ctx context.Context, dir string) (places []Place, _ error) {
	all, err := s.store.Workspaces(ctx)
	for _, w := range all {
		if strings.HasPrefix(w.Path+"/", dir+"/") {
			places = append(places, Place{w.ID, w.Path})
		}
	}
	return places, err
}

// Runs reports whether any of a workspace's apps is alive.
func (s *Service) Runs(place Place) bool { return s.Supervisor(place.ID).Running() }
