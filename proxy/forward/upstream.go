// Package forward carries a request to an app and its reply back, streaming both
// ways, and edits the headers that cross.
//
// It does not use httputil.ReverseProxy: http.Transport hands every request
// between three goroutines, which costs more than the rest of the work, and
// encodes the path afresh. net/http still parses everything that is read.
package forward

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	// idleLife is below the keep-alive timeouts of common servers, so that a
	// connection is not closed just as a request that cannot be repeated takes it.
	idleLife = time.Second
	mostIdle = 256
)

// Upstream is one port of one app. Its idle connections close by themselves.
type Upstream struct {
	dial func(context.Context) (*net.TCPConn, error)

	mu sync.Mutex
	// idle is in the order of last use. sweep is set while it may hold any.
	idle  []*conn
	sweep *time.Timer
}

// conn is a connection to an app.
type conn struct {
	*net.TCPConn
	// in reads through allowance, which is lifted once a reply's head has ended.
	in        *bufio.Reader
	allowance *io.LimitedReader
	out       *bufio.Writer
	idleSince time.Time
}

// NewUpstream makes an upstream that calls dial for each new connection.
func NewUpstream(dial func(context.Context) (*net.TCPConn, error)) *Upstream {
	return &Upstream{dial: dial}
}

func (u *Upstream) connect(ctx context.Context) (*conn, error) {
	socket, err := u.dial(ctx)
	if err != nil {
		return nil, err
	}
	allowance := &io.LimitedReader{R: socket}
	return &conn{TCPConn: socket, in: bufio.NewReader(allowance), allowance: allowance, out: bufio.NewWriter(socket)}, nil
}

// take returns an idle connection, or nil.
func (u *Upstream) take() *conn {
	u.mu.Lock()
	defer u.mu.Unlock()
	last := len(u.idle) - 1
	if last < 0 || time.Since(u.idle[last].idleSince) >= idleLife {
		return nil
	}
	c := u.idle[last]
	u.idle = slices.Delete(u.idle, last, last+1)
	return c
}

func (u *Upstream) keep(c *conn) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.idle) == mostIdle {
		c.Close()
		return
	}
	c.idleSince = time.Now()
	u.idle = append(u.idle, c)
	if u.sweep == nil {
		u.sweep = time.AfterFunc(idleLife, u.closeStale)
	}
}

func (u *Upstream) closeStale() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.idle = slices.DeleteFunc(u.idle, func(c *conn) bool {
		old := time.Since(c.idleSince) >= idleLife
		if old {
			c.Close()
		}
		return old
	})
	if len(u.idle) > 0 {
		u.sweep.Reset(idleLife)
	} else {
		u.sweep = nil
	}
}

// quiet reports whether the app has neither closed an idle connection nor written to it.
func (c *conn) quiet() (quiet bool) {
	raw, err := c.SyscallConn()
	return err == nil && raw.Read(func(fd uintptr) bool {
		_, err := syscall.Read(int(fd), make([]byte, 1))
		quiet = errors.Is(err, syscall.EAGAIN)
		return true
	}) == nil && quiet
}

func (c *conn) port() int { return c.RemoteAddr().(*net.TCPAddr).Port }
