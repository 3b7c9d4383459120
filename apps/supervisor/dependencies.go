package supervisor

import (
	"context"
	"slices"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/command"
)

// withDependencies is the set of the roots and all that they depend on.
func withDependencies(m *manifest.Manifest, roots []string) map[string]bool {
	dependsOn := make(map[string][]string, len(m.Apps))
	for _, entry := range m.Apps {
		dependsOn[entry.Name] = entry.DependsOn
	}
	set := map[string]bool{}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !set[name] {
			set[name] = true
			queue = append(queue, dependsOn[name]...)
		}
	}
	return set
}

// predecessors names the apps that start before an app and stop after it: its
// dependencies or, for a process that names none, the databases.
func predecessors(m *manifest.Manifest, entry *manifest.App) []string {
	if len(entry.DependsOn) > 0 || entry.Kind == manifest.Container {
		return entry.DependsOn
	}
	var databases []string
	for _, other := range m.Apps {
		if other.Database {
			databases = append(databases, other.Name)
		}
	}
	if len(databases) > 0 && withDependencies(m, databases)[entry.Name] {
		return nil // A database is waiting for this app, or is this app.
	}
	return databases
}

// awaitPredecessors fails if a dependency comes to rest without being ready.
func (r *run) awaitPredecessors(ctx context.Context) error {
	s := r.supervisor
	for _, name := range r.predecessors {
		var state State
		settled := func() bool {
			state = s.apps[name].State
			return !state.passing()
		}
		waiting := false
		s.locked(func() { waiting = !settled() })
		if waiting {
			r.tell(func(a *app) { a.busy("waiting for " + name) })
			if err := s.await(ctx, settled); err != nil {
				return err
			}
		}
		// A restart by policy is for this app's sake, whatever became of the others.
		if isReady(state) || len(r.entry.DependsOn) == 0 || r.retries > 0 {
			continue
		}
		if state == Stopped {
			return command.Errorf(command.StartFailed, "was not started: its dependency %s was stopped", name).WithHint("run berth up")
		}
		return command.Errorf(command.StartFailed, "was not started: its dependency %s failed", name).WithHint("fix %s, then run berth up", name)
	}
	return nil
}
