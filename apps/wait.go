package apps

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/berth/berth/apps/logs"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
)

const (
	// headStart lets a wait be called at the same moment as its start.
	headStart = time.Second
	waitPoll  = 20 * time.Millisecond
)

type waitInput struct {
	Target
	Application    string `json:"application,omitempty" arg:"APP" complete:"apps" jsonschema:"wait only for this application"`
	Log            string `json:"log,omitempty" flag:"log" jsonschema:"wait instead for a line of the current run to match this regular expression"`
	After          string `json:"after,omitempty" flag:"after" jsonschema:"with log: a console cursor; only later lines count"`
	TimeoutSeconds int    `json:"timeoutSeconds,omitempty" flag:"timeout" range:"1,86400" jsonschema:"give up after this many seconds"`
}

// Awaited is a workspace at the end of a wait, with the line that matched.
type Awaited struct {
	Workspace
	Line *logs.Line `json:"line,omitempty"`
}

func (s *Service) waitCommand() *command.Command {
	return command.New(command.Spec{
		Name: "wait_for_workspace", Shell: "apps wait",
		Summary:     "Wait until apps are ready, or until a line of output matches",
		Description: "Fails as soon as what it waits for can no longer happen.",
		Examples:    []string{"berth apps wait", "berth apps wait worker --log 'job 7 done' --timeout 30"},
		Risk:        command.Read, Audience: command.Anyone, Toolset: command.Orchestration,
	}, s.wait, func(v *command.View, awaited Awaited) {
		if awaited.Line != nil {
			showLine(v, *awaited.Line, 0)
			return
		}
		Show(v, awaited.Workspace)
	})
}

func (s *Service) wait(ctx context.Context, call *command.Call, in waitInput) (result Awaited, err error) {
	pattern, err := compilePattern("log", in.Log)
	if err != nil {
		return result, err
	}
	place, err := s.Locate(ctx, call, in.Target)
	if err != nil {
		return result, err
	}
	waiting, cancel := call.Waiting(ctx)
	defer cancel()
	if in.TimeoutSeconds > 0 {
		waiting, cancel = context.WithTimeout(waiting, time.Duration(in.TimeoutSeconds)*time.Second)
		defer cancel()
	}
	switch err = s.awaitStart(waiting, place, in.Application); {
	case err != nil:
	case pattern != nil:
		result, err = s.awaitLine(waiting, place, in, pattern)
	default:
		result.Workspace, err = s.awaitReady(waiting, call, place, in.Application)
	}
	return result, s.interrupted(ctx, place, err, "call it again to go on waiting; berth apps diagnose says what is wrong")
}

// started returns the workspace, and those of the awaited apps that are not Stopped.
func (s *Service) started(ctx context.Context, place Place, name string) (w Workspace, apps []supervisor.Application, err error) {
	if w, err = s.statusKnowing(ctx, place, optional(name)); err != nil {
		return w, nil, err
	}
	names, err := appsNamed(optional(name), w.names())
	for _, app := range w.Applications {
		if app.State != supervisor.Stopped && (name == "" || slices.Contains(names, app.Name)) {
			apps = append(apps, app)
		}
	}
	return w, apps, err
}

func (s *Service) awaitStart(ctx context.Context, place Place, name string) error {
	for giveUp := time.Now().Add(headStart); ; {
		w, apps, err := s.started(ctx, place, name)
		if err != nil || len(apps) > 0 {
			return err
		}
		if time.Now().After(giveUp) {
			return notStarted(w, name)
		}
		if err := pause(ctx, waitPoll); err != nil {
			return err
		}
	}
}

func notStarted(w Workspace, app string) error {
	stopped := command.Errorf(command.PreconditionFailed, "%s is stopped", cmp.Or(app, w.Name)).WithDetails(w)
	if app == "" {
		return stopped.WithHint("berth up starts it")
	}
	return stopped.WithHint("%s starts it", supervisor.UpCommand(app))
}

func (s *Service) awaitReady(ctx context.Context, call *command.Call, place Place, name string) (Workspace, error) {
	w, apps, err := s.started(ctx, place, name)
	if err != nil {
		return w, err
	}
	var names []string
	for _, app := range apps {
		names = append(names, app.Name)
	}
	snapshot, err := s.reportingClient(call, place.ID).Wait(ctx, names)
	if err != nil {
		return w, err
	}
	if w = workspaceOf(snapshot); snapshot.Culprit != nil {
		return w, s.startFailure(w, *snapshot.Culprit)
	}
	// With no supervisor there is no culprit, only what the last one recorded.
	apps = slices.DeleteFunc(slices.Clone(w.Applications), func(app supervisor.Application) bool {
		return app.State == supervisor.Stopped || !slices.Contains(names, app.Name)
	})
	return w, s.failureAmong(w, apps, name)
}

func (s *Service) failureAmong(w Workspace, apps []supervisor.Application, name string) error {
	if len(apps) == 0 {
		return notStarted(w, name)
	}
	for _, app := range troubledApps(apps) {
		if app.State == supervisor.Failed {
			return s.startFailure(w, app)
		}
	}
	return nil
}

// awaitLine reads after it has asked for the state, so that it sees the last
// words of an app that has ended.
func (s *Service) awaitLine(ctx context.Context, place Place, in waitInput, pattern *regexp.Regexp) (Awaited, error) {
	cursors := map[string]string{}
	for {
		w, apps, err := s.started(ctx, place, in.Application)
		if err != nil {
			return Awaited{}, err
		}
		live := false
		for _, app := range apps {
			if live = live || app.State.Live(); app.StartedAt.IsZero() {
				continue
			}
			if _, reading := cursors[app.Name]; !reading {
				cursors[app.Name] = in.After
			}
			query := logs.Query{Apps: []string{app.Name}, Limit: 1, Grep: pattern, Since: app.StartedAt, After: cursors[app.Name]}
			page, err := logs.Read(s.home.Logs(place.ID), query)
			if err != nil {
				return Awaited{}, explainCursor(err)
			}
			if cursors[app.Name] = page.Cursor; len(page.Lines) > 0 {
				return Awaited{w, &page.Lines[0]}, nil
			}
		}
		if !live {
			ended := command.Errorf(command.PreconditionFailed, "no line matched, and nothing runs that could write one").WithDetails(w)
			return Awaited{}, cmp.Or[error](s.failureAmong(w, apps, in.Application), ended)
		}
		if err := pause(ctx, waitPoll); err != nil {
			return Awaited{}, err
		}
	}
}
