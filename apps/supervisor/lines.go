package supervisor

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/daemon"
)

// lineLife is how long an unused line stays open.
const lineLife = 10 * time.Second

// Lines keeps a connection to each supervisor that was lately asked for its
// status, since connecting takes longer than asking. A nil *Lines keeps none.
type Lines struct {
	// idle maps a workspace's id to its *line.
	idle sync.Map
}

type line struct {
	conn   *daemon.Conn
	expiry *time.Timer
}

// take returns a kept connection, or nil.
func (all *Lines) take(ctx context.Context, workspaceID string) *daemon.Conn {
	if all == nil {
		return nil
	}
	found, _ := all.idle.LoadAndDelete(workspaceID)
	l, kept := found.(*line)
	if !kept || !l.expiry.Stop() {
		return nil
	}
	l.conn.Resume(ctx)
	return l.conn
}

// keep takes over a connection on which a status has been answered.
func (all *Lines) keep(workspaceID string, conn *daemon.Conn) {
	if all == nil || !conn.Suspend() {
		conn.Close()
		return
	}
	l := &line{conn: conn}
	l.expiry = time.AfterFunc(lineLife, func() {
		all.idle.CompareAndDelete(workspaceID, l)
		conn.Close()
	})
	if _, taken := all.idle.LoadOrStore(workspaceID, l); taken {
		l.expiry.Reset(0)
	}
}
