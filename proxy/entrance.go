package proxy

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/berth/berth/db"
	"github.com/berth/berth/proxy/origin"
	"github.com/berth/berth/proxy/ticket"
)

// Prefix starts every bootstrap path.
const Prefix = "/apps"

// entrance is what a bootstrap path leads to.
type entrance struct {
	name   origin.Name
	target ticket.Target
}

func bootstrapPath(workspaceID string, port int) string {
	return fmt.Sprintf("%s/%s/%d", Prefix, workspaceID, port)
}

func parseBootstrapPath(path string) (workspaceID string, port int, ok bool) {
	rest, ok := strings.CutPrefix(path, Prefix+"/")
	if !ok {
		return "", 0, false
	}
	workspaceID, number, _ := strings.Cut(rest, "/")
	port, err := strconv.Atoi(number)
	return workspaceID, port, err == nil && path == bootstrapPath(workspaceID, port)
}

// findEntrance fails with db.ErrNotFound unless the port has been named.
func findEntrance(ctx context.Context, store *db.DB, workspaceID string, port int) (entrance, error) {
	found, err := store.LabelledPort(ctx, workspaceID, port)
	if err != nil {
		return entrance{}, err
	}
	name := origin.Name{App: found.Label, Workspace: found.WorkspaceName}
	return entrance{name, ticket.Target{Kind: appKind, WorkspaceID: workspaceID, Slot: found.Slot, Site: name.Site()}}, nil
}

// name returns a destination's entrance. It names all of the workspace's ports
// at once, so that who gets a contested label does not depend on who is opened first.
func (s *Service) name(ctx context.Context, to destination) (entrance, error) {
	if found, err := findEntrance(ctx, s.store, to.workspace.ID, to.port); !errors.Is(err, db.ErrNotFound) {
		return found, err
	}
	var exact, others []db.HostLabel
	for _, app := range to.workspace.Applications {
		for i, port := range httpPorts(app) {
			slot, leased := to.slots[port]
			proposed := db.HostLabel{Slot: slot, Label: origin.Label(app.Name, "")}
			if i > 0 {
				proposed.Label = origin.Label(app.Name, slot.Name)
			}
			if leased && strings.EqualFold(proposed.Label, app.Name) {
				exact = append(exact, proposed)
			} else if leased {
				others = append(others, proposed)
			}
		}
	}
	if err := s.store.AddHostLabels(ctx, to.workspace.ID, append(exact, others...)); err != nil {
		return entrance{}, err
	}
	return findEntrance(ctx, s.store, to.workspace.ID, to.port)
}
