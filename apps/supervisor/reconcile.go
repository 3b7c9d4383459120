package supervisor

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/command"
)

// reconciliation is one start, as it brings the running apps into line with a
// manifest.
type reconciliation struct {
	*Start
	named []string
	// wanted holds the names of the apps that the start is for.
	wanted map[string]bool
}

// reconcile starts, restarts and stops apps, and returns those to wait for.
// refused is a running app that was left alone because it could not be relaunched.
func (s *supervisor) reconcile(req request) (targets []*app, refused *Application, err error) {
	defer s.locked(func() { s.starts-- })
	if req.Version != startVersion {
		return nil, nil, outdated()
	}
	<-s.recovered
	s.planning.Lock()
	defer s.planning.Unlock()
	s.stopIfRootIsGone()

	rec := reconciliation{Start: req.Start, named: req.Apps, wanted: s.wanted(req.Start.Manifest, req.Apps)}
	stack, err := s.stackFor(rec)
	if err != nil {
		return nil, nil, err
	}
	entries := rec.Manifest.Apps
	plans, faults := make([]launch.Plan, len(entries)), make([]error, len(entries))
	var grace time.Duration
	for i := range entries {
		if rec.wanted[entries[i].Name] {
			plans[i], faults[i] = stack.Plan(&entries[i])
		}
		grace = max(grace, entries[i].StopTimeout)
	}
	s.noteRun(grace)

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.exiting {
		return nil, nil, command.Errorf(command.Unavailable, "the workspace's supervisor was told to exit").WithHint("run the command again")
	}
	s.workspace = rec.Workspace
	targets = s.adopt(stack)
	installed := new(installResults)
	for i := range entries {
		entry, a := &entries[i], s.apps[entries[i].Name]
		o := order{stack: stack, entry: entry, installed: installed, skipInstall: rec.NoInstall}
		wanted := rec.wanted[entry.Name]
		switch {
		case wanted && faults[i] != nil && a.State.Up():
			refused = new(a.Application)
			problem := command.AsError(faults[i])
			refused.Error, refused.Hint, refused.StartedAt = "was left running as it was: "+problem.Message, problem.Hint, time.Time{}
		case wanted && rec.needsLaunch(a, entry, plans[i].Fingerprint), a.givenMovedPort(stack, entry):
			a.fingerprint = plans[i].Fingerprint
			a.startRequested(o)
		case !wanted:
			if len(rec.named) == 0 && a.State == Failed {
				a.stopRequested(nil) // It would mark a stack that is whole again as Degraded.
			}
			continue
		case a.run != nil:
			a.run.latest = o
		}
		targets = append(targets, a)
	}
	return targets, refused, nil
}

// wanted is the named apps or, with none named, those that start by themselves
// or are running; and all that these depend on.
func (s *supervisor) wanted(m *manifest.Manifest, named []string) map[string]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	roots := slices.Clone(named)
	for _, entry := range m.Apps {
		running := s.apps[entry.Name] != nil && s.apps[entry.Name].State.Up()
		if len(named) == 0 && (entry.Autostart || running) {
			roots = append(roots, entry.Name)
		}
	}
	return withDependencies(m, roots)
}

// stackFor leases the ports, moving any that a stranger took from an app that
// is about to start.
func (s *supervisor) stackFor(rec reconciliation) (_ *launch.Stack, err error) {
	var starting []string
	s.locked(func() {
		for name := range rec.wanted {
			if a := s.apps[name]; a == nil || a.run == nil {
				starting = append(starting, name)
			}
		}
	})
	ctx := context.Background()
	stack := &launch.Stack{Workspace: rec.Workspace, Manifest: rec.Manifest, Inherited: strings.Split(string(rec.Env), "\x00")}
	if stack.Ports, err = ports.Lease(ctx, s.store, rec.Workspace.ID, rec.Manifest.Apps, starting); err != nil {
		return nil, command.Errorf(command.StartFailed, "cannot lease ports: %v", err)
	}
	return stack, stack.LocateServer(ctx, s.store)
}

// adopt takes on the manifest's list of apps. It stops those that are gone from
// it, and returns them. It needs mu.
func (s *supervisor) adopt(stack *launch.Stack) (dropped []*app) {
	kept := map[string]bool{}
	for i := range stack.Manifest.Apps {
		entry := &stack.Manifest.Apps[i]
		a := s.apps[entry.Name]
		if a == nil {
			a = &app{supervisor: s}
			s.apps[entry.Name] = a
		}
		if a.run == nil {
			a.Describe(entry, stack.Ports[entry.Name])
		}
		a.position, a.Database, kept[entry.Name] = i, entry.Database, true
		a.touch()
	}
	for name, a := range s.apps {
		if kept[name] || a.dropped() {
			continue
		}
		a.position = noPosition
		a.touch()
		if a.stopRequested(nil); a.run == nil {
			s.logs.Forget(name)
		}
		dropped = append(dropped, a)
	}
	return dropped
}

// needsLaunch decides for an app that the start is for. The fingerprint is empty
// when the app cannot be planned yet, as when a task has still to write its env file.
func (rec reconciliation) needsLaunch(a *app, entry *manifest.App, fingerprint string) bool {
	named := slices.Contains(rec.named, entry.Name)
	changed := fingerprint != a.fingerprint && fingerprint != "" && a.fingerprint != ""
	switch {
	case changed, named && rec.Restart:
		return true
	case a.State == Completed && entry.Once:
		return named
	case a.State == Stopping && entry.Once && !a.run.cancelled():
		return named // It has just finished, and its outcome is about to be known.
	}
	return a.State != Starting && !a.State.Up()
}

// givenMovedPort reports whether a running app was told of a port that has
// since moved. A variable that is new, or gone, misleads nobody.
func (a *app) givenMovedPort(stack *launch.Stack, entry *manifest.App) bool {
	if entry.Once || a.State != Starting && !a.State.Up() {
		return false
	}
	for name, port := range stack.PortVariables(a.Name) {
		if given, ok := a.portVariables[name]; ok && given != port {
			return true
		}
	}
	return false
}
