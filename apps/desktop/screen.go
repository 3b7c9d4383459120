package desktop

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/xvfb"
)

// Target is the arguments that pick a desktop app.
type Target struct {
	apps.Target
	Application string `json:"application" arg:"APP" complete:"desktop apps" jsonschema:"the desktop app"`
}

// Launch names one run of an app.
type Launch struct {
	WorkspaceID string `json:"workspaceId"`
	Application string `json:"application"`
	Generation  int64  `json:"generation"`
}

// Screen is a desktop app's display at one moment.
type Screen struct {
	Launch
	State supervisor.State `json:"state"`
	// Width and Height are 0 while there is no display.
	Width  int `json:"width"`
	Height int `json:"height"`

	address *xvfb.Address
}

func (s *Service) statusCommand() *command.Command {
	return command.New(tool("status", command.Read, command.Spec{
		Summary:  "Show a desktop app's generation, state and screen size",
		Examples: []string{"berth desktop status editor"},
		Routes:   []command.Route{{Method: http.MethodGet, Path: Route}},
	}), s.ScreenOf, showScreen)
}

// ScreenOf returns the screen that a call is about.
func (s *Service) ScreenOf(ctx context.Context, call *command.Call, target Target) (Screen, error) {
	place, err := s.apps.Locate(ctx, call, target.Target)
	if err != nil {
		return Screen{}, err
	}
	return s.Screen(ctx, place, target.Application)
}

// Screen returns an app's screen as it is now, whether or not the app runs.
func (s *Service) Screen(ctx context.Context, place apps.Place, application string) (Screen, error) {
	snapshot, err := s.apps.Supervisor(place.ID).Status(ctx)
	if err != nil && !errors.Is(err, db.ErrNotFound) {
		return Screen{}, err
	}
	workspace := apps.Workspace{Applications: snapshot.Applications}
	if len(snapshot.Displays) == 0 {
		if workspace, err = s.apps.Status(ctx, place); err != nil { // It knows the apps that never ran.
			return Screen{}, err
		}
	}
	app, err := workspace.Application(application)
	if err != nil {
		return Screen{}, err
	}
	if app.Kind != manifest.Desktop {
		return Screen{}, command.Errorf(command.NotFound, "%s is not a desktop application", app.Name).
			WithHint(`only an entry of "desktopApplications" has a display`)
	}
	screen := Screen{Launch: Launch{place.ID, app.Name, app.Generation}, State: app.State}
	if address, open := snapshot.Displays[app.Name]; open {
		screen.address, screen.Width, screen.Height = &address, address.Width, address.Height
	}
	return screen, nil
}

// Address says where the display of this generation is, or why there is none.
func (s Screen) Address() (xvfb.Address, error) {
	switch {
	case s.address != nil:
		return *s.address, nil
	case s.State == supervisor.Starting || s.State.Up():
		return xvfb.Address{}, command.Errorf(command.Unavailable, "%s is starting, and has no display yet", s.Application).
			WithHint("berth apps wait, or wait_for_workspace, returns when it is ready")
	}
	return xvfb.Address{}, command.Errorf(command.PreconditionFailed, "%s has no display: it is %s", s.Application, strings.ToLower(string(s.State))).
		WithHint("%s, or start_workspace, starts it", supervisor.UpCommand(s.Application))
}

func (s Screen) explain(err error) error {
	switch {
	case errors.Is(err, xvfb.ErrGone):
		return command.Errorf(command.Unavailable, "the display of %s has ended, or does not answer", s.Application).
			WithHint("berth status, or get_workspace_status, says what became of it")
	case errors.Is(err, xvfb.ErrUnresponsive):
		return command.Errorf(command.CommandFailed, "%s has stopped reading its input, and may have only a part of this", s.Application).
			WithHint("look at it before you send more")
	}
	return err
}

func showScreen(v *command.View, s Screen) {
	v.Say("%s  %s  generation %d  %d×%d", s.Application, s.State, s.Generation, s.Width, s.Height)
}
