package apps

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/berth/berth/apps/gitdir"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/db"
)

// State sums up a workspace's apps.
type State string

// The states of a workspace.
const (
	Stopped  State = "Stopped"
	Starting State = "Starting"
	Running  State = "Running"
	Degraded State = "Degraded"
	Stopping State = "Stopping"
	Failed   State = "Failed"
)

// Workspace is a workspace as users see it.
type Workspace struct {
	ID             string                   `json:"id"`
	Name           string                   `json:"name"`
	DisplayName    string                   `json:"displayName"`
	RepositoryPath string                   `json:"repositoryPath"`
	WorktreePath   string                   `json:"worktreePath"`
	Branch         string                   `json:"branch"`
	Commit         string                   `json:"commit"`
	State          State                    `json:"state"`
	LastError      string                   `json:"lastError"`
	Applications   []supervisor.Application `json:"applications"`
	Warnings       []Warning                `json:"warnings,omitempty"`
}

// Warning is something amiss that did not keep a command from doing its job.
type Warning struct {
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// Application finds an app by the name that a user gave.
func (w Workspace) Application(given string) (supervisor.Application, error) {
	name, err := appNamed(given, w.names())
	if err != nil {
		return supervisor.Application{}, err
	}
	return w.Applications[slices.Index(w.names(), name)], nil
}

func (w Workspace) names() []string {
	names := make([]string, len(w.Applications))
	for i, app := range w.Applications {
		names[i] = app.Name
	}
	return names
}

// Status returns a workspace as it is now.
func (s *Service) Status(ctx context.Context, place Place) (Workspace, error) {
	snapshot, err := s.Supervisor(place.ID).Status(ctx)
	if err != nil && !errors.Is(err, db.ErrNotFound) {
		return Workspace{}, err
	}
	return s.present(ctx, place, snapshot)
}

// statusKnowing is Status for a command that names apps. If a running stack lacks
// one, it gains, as Stopped, those that the manifest has gained since its start.
func (s *Service) statusKnowing(ctx context.Context, place Place, given []string) (Workspace, error) {
	w, err := s.Status(ctx, place)
	if _, unknown := appsNamed(given, w.names()); err != nil || unknown == nil {
		return w, err
	}
	m, _, unusable := loadManifest(place)
	if unusable != nil {
		return w, nil
	}
	leased, err := ports.Leased(ctx, s.store, place.ID, m.Apps)
	for _, app := range declared(m, leased, supervisor.Snapshot{}) {
		if !slices.Contains(w.names(), app.Name) {
			w.Applications = append(w.Applications, app)
		}
	}
	return w, err
}

// present completes a snapshot. While nothing runs, the manifest says what the
// apps are; otherwise the supervisor does.
func (s *Service) present(ctx context.Context, place Place, snapshot supervisor.Snapshot) (_ Workspace, err error) {
	if slices.ContainsFunc(snapshot.Applications, func(a supervisor.Application) bool { return a.State.Live() }) {
		return workspaceOf(snapshot), nil
	}
	m, _, unusable := loadManifest(place)
	if unusable != nil && snapshot.Workspace.ID == "" {
		return Workspace{}, unusable
	} else if unusable != nil {
		w := workspaceOf(snapshot)
		w.Warnings = []Warning{{unusable.Message, unusable.Hint}}
		return w, nil
	}
	if snapshot.Workspace, err = s.register(ctx, place, m); err != nil {
		return Workspace{}, err
	}
	leased, err := ports.Leased(ctx, s.store, place.ID, m.Apps)
	snapshot.Applications = declared(m, leased, snapshot)
	return workspaceOf(snapshot), err
}

// declared lists the manifest's apps, each with what is recorded of its last run.
func declared(m *manifest.Manifest, leased ports.Table, recorded supervisor.Snapshot) []supervisor.Application {
	apps := make([]supervisor.Application, len(m.Apps))
	for i := range m.Apps {
		entry := &m.Apps[i]
		apps[i].Generation = recorded.Dropped[entry.Name]
		if n := slices.IndexFunc(recorded.Applications, func(a supervisor.Application) bool { return a.Name == entry.Name }); n >= 0 {
			apps[i] = recorded.Applications[n]
		}
		apps[i].Describe(entry, leased[entry.Name])
	}
	return apps
}

func workspaceOf(snapshot supervisor.Snapshot) Workspace {
	stored := snapshot.Workspace
	w := Workspace{
		ID: stored.ID, Name: stored.Name, DisplayName: stored.DisplayName,
		RepositoryPath: stored.Path, WorktreePath: stored.Path,
		State: stateOf(snapshot.Applications), Applications: snapshot.Applications,
	}
	if checkout, ok := gitdir.Find(stored.Path); ok {
		w.RepositoryPath = checkout.Repository()
		w.Branch, w.Commit = checkout.Head()
	}
	w.Branch = cmp.Or(stored.BranchLabel, w.Branch)
	if troubled := troubledApps(w.Applications); len(troubled) > 0 {
		w.LastError = blame(troubled[0])
	}
	return w
}

// troubledApps lists the apps that are failed or unhealthy. Those that never
// ran come last, since their trouble tends to follow from another's.
func troubledApps(apps []supervisor.Application) []supervisor.Application {
	var ran, neverRan []supervisor.Application
	for _, app := range apps {
		switch {
		case app.State != supervisor.Failed && app.State != supervisor.Unhealthy:
		case app.StartedAt.IsZero():
			neverRan = append(neverRan, app)
		default:
			ran = append(ran, app)
		}
	}
	return append(ran, neverRan...)
}

func blame(app supervisor.Application) string { return app.Name + ": " + app.Error }

func stateOf(apps []supervisor.Application) State {
	count := map[supervisor.State]int{}
	for _, app := range apps {
		count[app.State]++
	}
	switch {
	case count[supervisor.Starting] > 0:
		return Starting
	case count[supervisor.Unhealthy] > 0, count[supervisor.Running] > 0 && count[supervisor.Failed] > 0:
		return Degraded
	case count[supervisor.Running] > 0:
		return Running
	case count[supervisor.Stopping] > 0:
		return Stopping
	case count[supervisor.Failed] > 0:
		return Failed
	}
	return Stopped
}
