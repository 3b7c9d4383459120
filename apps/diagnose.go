package apps

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/apps/probe"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

// mostQuoted is how many findings carry last lines, so that the answer stays short.
const mostQuoted = 5

// Diagnosis is what is wrong with a workspace, the causes before their effects.
type Diagnosis struct {
	WorkspaceID string    `json:"workspaceId"`
	State       State     `json:"state"`
	Summary     string    `json:"summary"`
	Problems    []Finding `json:"problems"`
}

// Finding is one thing that is wrong, and what to do about it.
type Finding struct {
	Application string   `json:"application,omitempty"`
	Message     string   `json:"message"`
	Hint        string   `json:"hint,omitempty"`
	LastLines   []string `json:"lastLines,omitempty"`
}

func (s *Service) diagnoseCommand() *command.Command {
	return command.New(command.Spec{
		Name: "get_workspace_diagnostics", Shell: "apps diagnose",
		Summary:     "Say what is wrong with a workspace, and how to fix it",
		Description: "Covers the manifest, failed and unhealthy apps with their last lines, wrong ports, and what would keep a stopped app from starting.",
		Examples:    []string{"berth apps diagnose"},
		Risk:        command.Read, Audience: command.Anyone, Toolset: command.Orchestration,
	}, s.diagnose, showDiagnosis)
}

func (s *Service) diagnose(ctx context.Context, call *command.Call, target Target) (Diagnosis, error) {
	place, err := s.Locate(ctx, call, target)
	if err != nil {
		return Diagnosis{}, err
	}
	snapshot, err := s.Supervisor(place.ID).Inspect(ctx)
	if err != nil && !errors.Is(err, db.ErrNotFound) {
		return Diagnosis{}, err
	}
	d := Diagnosis{WorkspaceID: place.ID, State: stateOf(snapshot.Applications), Problems: []Finding{}}
	m, report, unusable := loadManifest(place)
	if unusable != nil && len(report.Faults) == 0 {
		d.add("", unusable)
	}
	d.addWarnings(asWarnings(report.Faults))
	s.diagnoseRuns(&d, snapshot.Applications)
	s.diagnoseMetrics(ctx, &d, snapshot.Applications)
	if m != nil {
		if err := s.diagnoseEntries(ctx, call, &d, place, m, snapshot); err != nil {
			return Diagnosis{}, err
		}
		d.addWarnings(warningsOf(place, m, report))
	}

	d.Summary = fmt.Sprintf("%s, with %s.", d.State, plural(len(d.Problems), "problem"))
	if len(d.Problems) == 0 {
		d.Summary = fmt.Sprintf("%s, and nothing is wrong.", d.State)
	}
	return d, nil
}

func (s *Service) diagnoseRuns(d *Diagnosis, apps []supervisor.Application) {
	troubled := troubledApps(apps)
	for _, app := range apps {
		if app.State == supervisor.Starting && app.Error != "" {
			app.Error = fmt.Sprintf("is restarting; it last %s", app.Error)
			troubled = append(troubled, app)
		}
	}
	for i, app := range troubled {
		finding := Finding{Application: app.Name, Message: app.Error, Hint: app.Hint}
		if i < mostQuoted {
			finding.LastLines = s.lastLines(d.WorkspaceID, app)
		}
		d.Problems = append(d.Problems, finding)
	}
}

// diagnoseEntries looks at where the live apps listen, and at what the others
// would lack if they were started now.
func (s *Service) diagnoseEntries(ctx context.Context, call *command.Call, d *Diagnosis, place Place, m *manifest.Manifest, snapshot supervisor.Snapshot) (err error) {
	stack := launch.Stack{Workspace: db.Workspace{ID: place.ID, Path: place.Root}, Manifest: m, Inherited: call.Env}
	if stack.Ports, err = ports.Leased(ctx, s.store, place.ID, m.Apps); err != nil {
		return err
	}
	for i, app := range declared(m, stack.Ports, snapshot) {
		entry := &m.Apps[i]
		plan, err := stack.Plan(entry)
		switch {
		case err != nil:
			d.add(app.Name, err)
		case entry.Kind == manifest.Container:
			d.add(app.Name, probe.HostUnreachable(m, stack.Ports, snapshot.Listeners, slices.Concat(plan.Own, plan.Command)))
		case app.State.Live():
			d.add(app.Name, probe.AnyMisplaced(entry, stack.Ports[app.Name], snapshot.Listeners[app.Name]))
		default:
			d.add(app.Name, plan.CheckFirstProgram())
		}
	}

	first := slices.IndexFunc(m.Apps, func(entry manifest.App) bool { return entry.Kind == manifest.Container })
	if allowed, err := s.mayRun(ctx, call, place); first < 0 || !allowed {
		return err
	}
	engine, err := s.engine(call, stack.Workspace)
	if err == nil {
		err = engine.Ping(ctx)
	}
	d.add(m.Apps[first].Name, err)
	return nil
}

// add notes a problem, unless it is nil or already noted.
func (d *Diagnosis) add(app string, problem error) {
	if problem == nil {
		return
	}
	explained := command.AsError(problem)
	if !slices.ContainsFunc(d.Problems, func(f Finding) bool { return f.Application == app && f.Message == explained.Message }) {
		d.Problems = append(d.Problems, Finding{Application: app, Message: explained.Message, Hint: explained.Hint})
	}
}

func (d *Diagnosis) addWarnings(warnings []Warning) {
	for _, warning := range warnings {
		d.Problems = append(d.Problems, Finding{Message: warning.Message, Hint: warning.Hint})
	}
}

func showDiagnosis(v *command.View, d Diagnosis) {
	v.Line(command.Strong.Of(d.Summary))
	for _, finding := range d.Problems {
		if finding.Application != "" {
			finding.Message = finding.Application + ": " + finding.Message
		}
		v.Line(command.Bad.Of(finding.Message))
		for _, line := range quoted(finding.LastLines) {
			v.Say("  %s", line)
		}
		showHint(v, finding.Hint)
	}
}
