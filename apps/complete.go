package apps

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

// Lists are the names that a shell can complete.
func (s *Service) Lists() []command.List {
	return []command.List{
		s.appList("apps", func(manifest.App) bool { return true }),
		s.appList("desktop apps", func(app manifest.App) bool { return app.Kind == manifest.Desktop }),
		s.appList("database apps", func(app manifest.App) bool { return app.Database }),
		command.NewList("workspaces",
			func(ctx context.Context, _ *command.Call, _ struct{}) ([]db.Workspace, error) {
				return s.store.Workspaces(ctx)
			},
			func(w db.Workspace) command.Choice { return command.Choice{Value: w.Name, Note: w.Path} }),
	}
}

// appList reads the manifest alone, since asking for the status would register the workspace.
func (s *Service) appList(name string, wanted func(manifest.App) bool) command.List {
	return command.NewList(name, func(ctx context.Context, call *command.Call, target Target) ([]manifest.App, error) {
		place, err := s.locate(ctx, call, cmp.Or(target.WorkspaceID, call.Dir))
		if err != nil {
			return nil, err
		}
		m, _, unusable := loadManifest(place)
		if unusable != nil {
			return nil, unusable
		}
		return slices.DeleteFunc(m.Apps, func(app manifest.App) bool { return !wanted(app) }), nil
	}, func(app manifest.App) command.Choice {
		return command.Choice{Value: app.Name, Note: cmp.Or(app.Image, strings.Join(app.Command, " "))}
	})
}
