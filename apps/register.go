package apps

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/apps/dnslabel"
	"github.com/berth/berth/apps/gitdir"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/db"
)

// register returns the stored workspace, adding it or renewing its labels first
// if need be.
func (s *Service) register(ctx context.Context, place Place, m *manifest.Manifest) (db.Workspace, error) {
	stored, err := s.store.Workspace(ctx, place.ID)
	if err != nil && !errors.Is(err, db.ErrNotFound) {
		return stored, err
	}
	wanted := stored
	if err != nil {
		wanted = db.Workspace{ID: place.ID, Name: nameFor(place, m), Path: place.Root, AuditKey: strings.ToLower(rand.Text())}
	}
	wanted.DisplayName, wanted.BranchLabel = cmp.Or(m.Display.Name, m.Name), m.Display.Branch
	if wanted == stored {
		return stored, nil
	}
	return s.store.SaveWorkspace(ctx, wanted)
}

// nameFor proposes a name: the manifest's and, in a linked worktree, the branch's.
func nameFor(place Place, m *manifest.Manifest) string {
	// The database may add a number, to make it unique.
	const longest = dnslabel.Max - len("-9999")
	name := cmp.Or(dnslabel.Of(m.Name, longest/2), dnslabel.Of(filepath.Base(place.Root), longest/2), "workspace")
	if checkout, ok := gitdir.Find(place.Root); ok && checkout.Linked() {
		branch, _ := checkout.Head()
		// "git worktree add ../shop-fix" names the branch after the folder.
		own := strings.TrimPrefix(cmp.Or(dnslabel.Of(branch, longest), filepath.Base(checkout.Root)), name+"-")
		name = dnslabel.Of(name+" "+own, longest)
	}
	if slices.Contains([]string{"berth", "viewer", "events"}, name) { // berth's own hosts and routes have these.
		name += "-1"
	}
	return name
}
