package apps

import (
	"context"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/manifest"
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
	entry, err := entryNamed(application, m)
	if err != nil {
		return plan, err
	}
	stack := launch.Stack{Manifest: m, Workspace: db.Workspace{ID: place.ID, Path: place.Root}}
	if stack.Ports, err = ports.Leased(ctx, s.store, place.ID, m.Apps); err != nil {
		return plan, err
	}
	return planOf(stack, entry)
}

// planOf plans an entry for a command that starts nothing, so a fault is no start_failed.
func planOf(stack launch.Stack, entry manifest.App) (launch.Plan, error) {
	plan, err := stack.Plan(&entry)
	if err != nil {
		return plan, command.Errorf(command.PreconditionFailed, "%s: %v", entry.Name, err).WithHint("%s", command.AsError(err).Hint)
	}
	return plan, nil
}
