// Package daemon starts and reaches berth's background processes.
//
// Each has a folder of its own with a lock and a control socket. Holding the
// lock is what it means to be running. The caller that wins the lock also binds
// the socket, and hands both to the process that it starts, so simultaneous
// callers start one daemon and none of them polls for it to come up.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/berth/berth/home"
)

const (
	lockName   = "lock"
	socketName = "control"
	logName    = "stderr.log"

	// handoverPatience bounds the wait while a lock is held and nothing
	// listens, which is the case only as a daemon starts or exits.
	handoverPatience = 15 * time.Second
)

// ErrNotRunning reports that no daemon holds the folder.
var ErrNotRunning = errors.New("not running")

// Dir is a daemon's folder.
type Dir string

// Log is the file that takes a detached daemon's standard error.
func (d Dir) Log() string { return d.File(logName) }

// File names a file in the folder.
func (d Dir) File(name string) string { return filepath.Join(string(d), name) }

// Running reports whether a daemon holds the folder.
func (d Dir) Running() bool {
	if _, err := os.Stat(d.File(lockName)); err != nil {
		return false
	}
	lock, err := home.Lock(d.File(lockName), home.TryShared)
	if err == nil {
		lock.Close()
	}
	return errors.Is(err, home.ErrLocked)
}

// Addressable fails if a socket in the folder, which must exist, could not be named.
func (d Dir) Addressable() error {
	path, release, err := shortPath(string(d), ".")
	if err != nil {
		return err
	}
	defer release()
	_, err = os.Stat(path)
	return err
}

// Dial connects to the daemon, or fails with ErrNotRunning.
func (d Dir) Dial(ctx context.Context) (*Conn, error) {
	return d.connect(ctx, func() (*Conn, error) {
		if d.Running() {
			return nil, home.ErrLocked
		}
		return nil, ErrNotRunning
	})
}

// Ensure connects to the daemon, and first starts it if there is none: this
// executable, detached, with the given arguments and environment.
func (d Dir) Ensure(ctx context.Context, args, env []string) (*Conn, error) {
	return d.connect(ctx, func() (*Conn, error) {
		claim, err := d.tryClaim()
		if err != nil {
			return nil, err
		}
		defer claim.Close()
		// Connecting first means that a daemon which dies at once is seen as
		// a closed connection, and not started again and again.
		conn, err := d.dial(ctx)
		if err != nil {
			return nil, err
		}
		if err := d.detach(claim, args, env); err != nil {
			conn.Close()
			return nil, err
		}
		return conn, nil
	})
}

// connect dials, and calls absent whenever nothing listens, until absent finds
// something other than a held lock.
func (d Dir) connect(ctx context.Context, absent func() (*Conn, error)) (*Conn, error) {
	deadline := time.Now().Add(handoverPatience)
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		conn, err := d.dial(ctx)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
			conn, err = absent()
		}
		if !errors.Is(err, home.ErrLocked) {
			return conn, err
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("a process holds %s and does not answer", d.File(lockName))
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (d Dir) dial(ctx context.Context) (*Conn, error) {
	path, release, err := shortPath(string(d), socketName)
	if err != nil {
		return nil, err
	}
	defer release()
	socket, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	return newConn(ctx, socket), nil
}
