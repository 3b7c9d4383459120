package supervisor

import (
	"context"
	"errors"
	"os"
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
	// mostTries bounds the supervisors that exit just as one request reaches them.
	mostTries = 8
)

var errFrozen = errors.New("the supervisor does not answer")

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
			return c.recorded(ctx, command.Errorf(command.Unavailable, "its supervisor does not answer").
				WithHint("berth down ends the supervisor and its apps"))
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

func (c Client) ensure(ctx context.Context) (*daemon.Conn, error) {
	// Apps get their environment from each start, so the supervisor keeps none.
	return c.folder().Ensure(ctx, []string{"apps", "supervise", c.WorkspaceID}, []string{c.Home.Env()})
}

// call makes a request. It is repeated only while no supervisor has accepted it.
func (c Client) call(ctx context.Context, req request, patience time.Duration, connect func(context.Context) (*daemon.Conn, error)) (Snapshot, error) {
	req.Progress = c.OnProgress != nil
	for tries := 1; ; tries++ {
		var conn *daemon.Conn
		var err error
		if req.Verb == verbStatus {
			conn = c.Lines.take(ctx, c.WorkspaceID)
		}
		if conn == nil {
			if conn, err = connect(ctx); err != nil {
				return Snapshot{}, err
			}
		}
		var first reply
		if err = conn.Send(req); err == nil {
			err = conn.ReceiveWithin(patience, &first)
		}
		if err == nil && req.Verb == verbStatus && first.Snapshot != nil {
			c.Lines.keep(c.WorkspaceID, conn)
			return *first.Snapshot, nil
		}
		if err == nil {
			return c.finish(conn, first)
		}
		conn.Close()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return Snapshot{}, errFrozen
		}
		if !errors.Is(err, daemon.ErrHungUp) || tries == mostTries {
			return Snapshot{}, err
		}
	}
}

func (c Client) finish(conn *daemon.Conn, r reply) (Snapshot, error) {
	defer conn.Close()
	for r.Snapshot == nil && r.Error == nil {
		if r.Progress != "" {
			c.OnProgress(r.Progress)
		}
		r = reply{}
		if err := conn.Receive(&r); err != nil {
			return Snapshot{}, err
		}
	}
	if r.Exiting {
		conn.AwaitHangUp()
	}
	if r.Error != nil {
		return Snapshot{}, r.Error
	}
	return *r.Snapshot, nil
}

func (c Client) explain(err error) error {
	switch {
	case errors.Is(err, errFrozen):
		return command.Errorf(command.Unavailable, "the workspace's supervisor does not answer").
			WithHint("berth down ends the supervisor and its apps")
	case errors.Is(err, daemon.ErrHungUp):
		return command.Errorf(command.Unavailable, "the workspace's supervisor died").
			WithHint("run the command again; if the supervisor crashed, %s says why", c.folder().Log())
	}
	return err
}
