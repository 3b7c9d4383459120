package apps

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/berth/berth/apps/logs"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
)

type upInput struct {
	Target
	Applications []string `json:"applications,omitempty" arg:"APP" complete:"apps" jsonschema:"start only these, and what they depend on"`
	installChoice
}

type restartInput struct {
	Target
	Application string `json:"application" arg:"APP" complete:"apps" jsonschema:"the application to restart"`
	installChoice
}

type installChoice struct {
	NoInstall bool `json:"noInstall,omitempty" flag:"no-install" jsonschema:"skip the install commands"`
}

func (s *Service) upCommand() *command.Command {
	return command.New(command.Spec{
		Name: "start_workspace", Shell: "apps up", TopLevel: true,
		Summary: "Start a workspace's apps, and wait until they are ready",
		Description: "Starts what is not running, restarts what a changed agent-up.json or env file affects, and stops what " +
			"was dropped. Safe to repeat. Naming a task runs it again. Each port comes back with its URL.",
		Examples: []string{"berth up", "berth up api worker", "berth up --json | jq -r '.applications[0].allocatedPorts[0].url'"},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Orchestration,
		Routes: []command.Route{
			{Method: http.MethodPost, Path: workspaceRoute + "/start"},
			{Method: http.MethodPost, Path: applicationsRoute + "/start"},
		},
	}, func(ctx context.Context, call *command.Call, in upInput) (Workspace, error) {
		return s.start(ctx, call, in.Target, in.Applications, supervisor.Start{NoInstall: in.NoInstall})
	}, Show)
}

func (s *Service) restartCommand() *command.Command {
	return command.New(command.Spec{
		Name: "restart_application", Shell: "apps restart",
		Summary:  "Restart one app on the same ports, and wait until it is ready",
		Examples: []string{"berth apps restart api"},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Orchestration,
		Routes: []command.Route{{Method: http.MethodPost, Path: applicationRoute + "/restart"}},
	}, func(ctx context.Context, call *command.Call, in restartInput) (Workspace, error) {
		return s.start(ctx, call, in.Target, []string{in.Application}, supervisor.Start{Restart: true, NoInstall: in.NoInstall})
	}, Show)
}

func (s *Service) start(ctx context.Context, call *command.Call, target Target, apps []string, start supervisor.Start) (Workspace, error) {
	place, err := s.Locate(ctx, call, target)
	if err != nil {
		return Workspace{}, err
	}
	if err := s.admit(ctx, call, place); err != nil {
		return Workspace{}, err
	}
	m, report, unusable := loadManifest(place)
	if unusable != nil {
		return Workspace{}, unusable
	}
	if apps, err = appsNamed(apps, entryNames(m)); err != nil {
		return Workspace{}, err
	}
	if start.Workspace, err = s.register(ctx, place, m); err != nil {
		return Workspace{}, err
	}
	env, err := s.inherited(ctx, call)
	if err != nil {
		return Workspace{}, err
	}
	start.Manifest, start.Env = m, []byte(strings.Join(env, "\x00"))

	waiting, cancel := call.Waiting(ctx)
	defer cancel()
	snapshot, err := s.reportingClient(call, place.ID).Up(waiting, apps, start)
	if err != nil {
		return Workspace{}, s.interrupted(ctx, place, err, "the start goes on; wait_for_workspace, or berth apps wait, waits for it")
	}
	w := workspaceOf(snapshot)
	w.Warnings = warningsOf(place, m, report)
	if snapshot.Culprit != nil {
		return Workspace{}, s.startFailure(w, *snapshot.Culprit)
	}
	return w, nil
}

// interrupted explains a wait that ended before what it waited for.
func (s *Service) interrupted(ctx context.Context, place Place, err error, hint string) error {
	if errors.Is(err, context.Canceled) {
		return command.Errorf(command.Unavailable, "stopped waiting").WithHint("%s", hint)
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	w, err := s.Status(ctx, place)
	if err != nil {
		return err
	}
	return command.Errorf(command.Timeout, "gave up waiting; %s is %s", w.Name, w.State).WithHint("%s", hint).WithDetails(w)
}

// failureDetails go with a start_failed error.
type failureDetails struct {
	WorkspaceID string    `json:"workspaceId"`
	Application string    `json:"application"`
	ExitCode    *int      `json:"exitCode"`
	Signal      string    `json:"signal"`
	LastLines   []string  `json:"lastLines"`
	Workspace   Workspace `json:"workspace"`
}

func (s *Service) startFailure(w Workspace, culprit supervisor.Application) error {
	if culprit.State == supervisor.Stopped {
		return command.Errorf(command.Conflict, "%s was stopped before it was ready", culprit.Name).
			WithHint("%s starts it again", supervisor.UpCommand(culprit.Name)).WithDetails(w)
	}
	details := failureDetails{w.ID, culprit.Name, culprit.ExitCode, culprit.Signal, s.lastLines(w.ID, culprit), w}
	excerpt := quoted(details.LastLines)
	for _, other := range troubledApps(w.Applications) {
		if other.Name != culprit.Name {
			excerpt = append(excerpt, "also "+blame(other))
		}
	}
	for _, warning := range w.Warnings {
		excerpt = append(excerpt, "warning: "+warning.String())
	}
	return command.Errorf(command.StartFailed, "%s", blame(culprit)).WithHint("%s", culprit.Hint).WithDetails(details, excerpt...)
}

// lastLines is the end of what an app's last launch wrote.
func (s *Service) lastLines(workspaceID string, app supervisor.Application) []string {
	lines := []string{}
	if app.StartedAt.IsZero() {
		return lines
	}
	query := logs.Query{Apps: []string{app.Name}, Limit: 20, MaxBytes: 32 << 10, Since: app.StartedAt}
	page, _ := logs.Read(s.home.Logs(workspaceID), query) // The failure is reported with or without them.
	for _, line := range page.Lines {
		lines = append(lines, line.Text)
	}
	return lines
}

func quoted(lines []string) []string {
	marked := make([]string, len(lines))
	for i, line := range lines {
		marked[i] = "│ " + line
	}
	return marked
}
