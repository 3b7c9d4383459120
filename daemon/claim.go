package daemon

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"sync"
	"time"

	"github.com/berth/berth/home"
)

// ErrRunning reports that another daemon holds the folder.
var ErrRunning = errors.New("already running")

// Claim is the right to be a folder's daemon: its lock and its bound socket.
type Claim struct {
	lock     *os.File
	listener *net.UnixListener
}

// Claim makes this process the folder's daemon, or fails with ErrRunning.
func (d Dir) Claim(ctx context.Context) (claim *Claim, err error) {
	rival, err := d.connect(ctx, func() (_ *Conn, err error) {
		claim, err = d.tryClaim()
		return nil, err
	})
	if rival != nil {
		rival.Close()
		return nil, ErrRunning
	}
	return claim, err
}

func (d Dir) tryClaim() (*Claim, error) {
	lock, err := home.Lock(d.File(lockName), home.TryExclusive)
	if err != nil {
		return nil, err
	}
	listener, err := d.listen()
	if err != nil {
		lock.Close()
		return nil, err
	}
	return &Claim{lock: lock, listener: listener}, nil
}

func (d Dir) listen() (*net.UnixListener, error) {
	if err := os.Remove(d.File(socketName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	path, release, err := shortPath(string(d), socketName)
	if err != nil {
		return nil, err
	}
	defer release()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // The path is dead once it is released.
	if err := os.Chmod(d.File(socketName), 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

// Serve calls handle, concurrently, for each connection until ctx ends. It
// returns once every call has. The connection is closed after handle.
func (c *Claim) Serve(ctx context.Context, handle func(*Conn)) {
	defer context.AfterFunc(ctx, func() { c.listener.Close() })()
	var handlers sync.WaitGroup
	defer handlers.Wait()
	for {
		socket, err := c.listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(10 * time.Millisecond) // With no descriptor left, it fails again at once.
			continue
		}
		handlers.Go(func() {
			conn := newConn(context.WithoutCancel(ctx), socket)
			defer conn.Close()
			handle(conn)
		})
	}
}

// Close gives up this process's share of the claim.
func (c *Claim) Close() {
	c.listener.Close()
	c.lock.Close()
}
