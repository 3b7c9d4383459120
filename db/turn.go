package db

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/berth/berth/home"
)

const (
	// queuePatience ends the wait behind this process's other writers. It is
	// SQLite's own, which each of them may otherwise use up in turn.
	queuePatience = 20 * time.Second
	// lockPatience ends the wait for another process, which may be frozen.
	// SQLite's own lock still keeps the two apart.
	lockPatience = 2 * time.Second
)

var errQueued = errors.New("the database is locked by an earlier write")

// turns lines up the writers of every process. Left to SQLite they would poll,
// up to 100 ms apart, each on a connection that a reader could use.
type turns struct {
	path string
	// taken is full during a turn of this process.
	taken chan struct{}
	// stalled is set while a wait that was given up is still in the kernel.
	stalled atomic.Bool
}

func (t *turns) take(ctx context.Context) (end func(), _ error) {
	select {
	case t.taken <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(queuePatience):
		return nil, errQueued
	}
	lock := t.lock()
	return func() {
		lock.Close()
		<-t.taken
	}, nil
}

// lock returns nil if the write has to go ahead without it.
func (t *turns) lock() *os.File {
	if t.stalled.Load() {
		return nil
	}
	// home.Lock would bring back a state folder that has been deleted.
	file, err := os.OpenFile(t.path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil
	}
	if errors.Is(home.LockFile(file, home.TryExclusive), home.ErrLocked) && !t.await(file) {
		return nil
	}
	return file
}

// await reports whether its wait for the lock ended. If not, it keeps the file.
func (t *turns) await(file *os.File) bool {
	ended, givenUp := make(chan struct{}), make(chan struct{})
	go func() { // A wait for a file lock cannot be cancelled, so nobody waits for this.
		_ = home.LockFile(file, home.Exclusive) // Without it, writers only poll.
		select {
		case ended <- struct{}{}:
		case <-givenUp:
			file.Close()
			t.stalled.Store(false)
		}
	}()
	select {
	case <-ended:
		return true
	case <-time.After(lockPatience):
		t.stalled.Store(true)
		close(givenUp)
		return false
	}
}
