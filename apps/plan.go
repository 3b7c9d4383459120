package apps

import (
	"context"
	"slices"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

// Plan is what the manifest and env files now give an app that has been started.
// It inherits nothing, and changes nothing.
func (s *Service) Plan(ctx context.Context, place Place, application string) (plan launch.Plan, _ error) {
	m, _, unusable := loadManifest(place)
	if unusable != nil {
		return plan, unusable
	}
	name, err := appNamed(application, entryNames(m))
	if err != nil {
		return plan, err
	}
	stack := launch.Stack{Manifest: m, Workspace: db.Workspace{ID: place.ID, Path: place.Root}}
	if stack.Ports, err = ports.Leased(ctx, s.store, place.ID, m.Apps); err != nil {
		return plan, err
	}
	if plan, err = stack.Plan(&m.Apps[slices.Index(entryNames(m), name)]); err != nil {
		return plan, command.Errorf(command.PreconditionFailed, "%s: %v", name, err).WithHint("%s", command.AsError(err).Hint)
	}
	return plan, nil
}
