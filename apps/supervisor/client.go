package supervisor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/command"
	"github.com/berth/berth/daemon"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
)

const (
	// answerPatience is how long a supervisor may take over its first reply.
	answerPatience = 5 * time.Second
	// startPatience allows for a supervisor that is starting on a busy machine.
	startPatience = 30 * time.Second
)

// Client reaches one workspace's supervisor.
type Client struct {
	Home        home.Dir
	Store       *db.DB
	WorkspaceID string
	Lines       *Lines
	// OnProgress, if set, is told what a start or a wait is waiting for.
	OnProgress func(message string)
}

func (c Client) folder() folder { return folderOf(c.Home, c.WorkspaceID) }

// Running reports whether the workspace has a supervisor.
func (c Client) Running() bool { return c.folder().Running() }

// Status asks the supervisor or, when there is none, reads what the last one
// recorded. It fails with db.ErrNotFound for a workspace that berth has not met.
func (c Client) Status(ctx context.Context) (Snapshot, error) {
	return c.read(ctx, request{Verb: verbStatus})
}

// Inspect is Status, with the listeners of each running process, or of those named.
func (c Client) Inspect(ctx context.Context, apps ...string) (Snapshot, error) {
	return c.read(ctx, request{Verb: verbInspect, Apps: apps})
}

// Wait is Status, once the apps are ready or one of them will not be.
func (c Client) Wait(ctx context.Context, apps []string) (Snapshot, error) {
	return c.read(ctx, request{Verb: verbWait, Apps: apps})
}

func (c Client) read(ctx context.Context, req request) (Snapshot, error) {
	for {
		snapshot, err := c.call(ctx, req, answerPatience, c.folder().Dial)
		if errors.Is(err, errFrozen) {
			return c.recorded(ctx, command.Errorf(command.Unavailable, "its supervisor does not answer").WithHint(frozenHint))
		}
		if !errors.Is(err, daemon.ErrNotRunning) && !errors.Is(err, daemon.ErrHungUp) {
			return snapshot, err
		}
		// The traces of a supervisor that has just started would read as a death.
		if snapshot, err = c.recorded(ctx, c.folder().death()); !c.Running() {
			return snapshot, err
		}
	}
}

func (c Client) recorded(ctx context.Context, loss *command.Error) (snapshot Snapshot, err error) {
	if snapshot.Workspace, err = c.Store.Workspace(ctx, c.WorkspaceID); err != nil {
		return snapshot, err
	}
	apps, err := loadApps(ctx, c.Store, c.WorkspaceID, loss)
	return snapshotOf(snapshot.Workspace, apps), err
}

// Unswept reports, after Down, whether an engine that could not be reached may
// still hold containers of the workspace.
func (c Client) Unswept() bool { return !c.Running() && c.folder().has(engineNote) }

// UsedContainers reports whether any app of the workspace, past or present, was
// launched as a container.
func (c Client) UsedContainers(ctx context.Context) (bool, error) {
	apps, err := loadApps(ctx, c.Store, c.WorkspaceID, nil)
	for _, a := range apps {
		if a.Kind == manifest.Container && a.Generation > 0 {
			return true, nil
		}
	}
	return false, err
}

// Up starts the named apps, or the stack, and waits until they are ready or one
// of them will not be. The start goes on if ctx ends first.
func (c Client) Up(ctx context.Context, apps []string, start Start) (Snapshot, error) {
	req := request{Verb: verbUp, Apps: apps, Version: startVersion, Start: &start}
	snapshot, err := c.call(ctx, req, startPatience, c.ensure)
	return snapshot, c.explain(err)
}

// Down stops the named apps, or the stack, and returns when their processes are
// gone. That includes whatever a dead supervisor left.
func (c Client) Down(ctx context.Context, apps []string) (Snapshot, error) {
	if !c.Running() && !c.folder().untidy() {
		snapshot, err := c.Status(ctx)
		if err != nil || !slices.ContainsFunc(snapshot.Applications, func(a Application) bool { return a.State != Stopped }) {
			return snapshot, err
		}
	}
	req := request{Verb: verbDown, Apps: apps}
	snapshot, err := c.call(ctx, req, answerPatience, c.ensure)
	if errors.Is(err, errFrozen) && len(apps) == 0 {
		c.folder().lastRun().Supervisor.Kill()
		snapshot, err = c.call(ctx, req, startPatience, c.ensure)
	}
	return snapshot, c.explain(err)
}

// AwaitSamples returns when each named app that is up has had its first sample.
func (c Client) AwaitSamples(ctx context.Context, apps []string) {
	c.nudge(ctx, request{Verb: verbSample, Apps: apps})
}

// Save returns when all that has happened so far is on the timeline.
func (c Client) Save(ctx context.Context) { c.nudge(ctx, request{Verb: verbSave}) }

// nudge hastens what a supervisor would soon do anyway. If there is none, or it
// is frozen or too old, what is stored will do.
func (c Client) nudge(ctx context.Context, req request) {
	_, _ = c.call(ctx, req, answerPatience, c.folder().Dial)
}
