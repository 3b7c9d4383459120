package supervisor

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/daemon"
)

const (
	// mostTries bounds the supervisors that exit just as one request reaches them.
	mostTries  = 8
	frozenHint = "berth down ends the supervisor and its apps"
)

var errFrozen = errors.New("the supervisor does not answer")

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
		return command.Errorf(command.Unavailable, "the workspace's supervisor does not answer").WithHint(frozenHint)
	case errors.Is(err, daemon.ErrHungUp):
		return command.Errorf(command.Unavailable, "the workspace's supervisor died").
			WithHint("run the command again; if the supervisor crashed, %s says why", c.folder().Log())
	}
	return err
}
