package xvfb

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/damage"
	"github.com/jezek/xgb/xproto"
)

const (
	shmExtension    = "MIT-SHM"
	testExtension   = "XTEST"
	damageExtension = "DAMAGE"

	// serverPatience is how long the X server may take over an answer.
	serverPatience = 10 * time.Second
)

// ErrGone reports a display that has ended, or no longer answers.
var ErrGone = errors.New("the display is gone")

// Conn is a connection to a display. It is safe for concurrent use.
type Conn struct {
	Address
	socket *socket
	x      *xgb.Conn
	root   xproto.Window
	atoms  atoms
	camera camera
	// children holds the root's, as of the last turn. They seldom change.
	children atomic.Value

	// Each of these holds a signal once such an event has come.
	mapped, damaged, ponged chan struct{}
	awaitedPong             atomic.Uint32
	done                    chan struct{}
}

type atoms struct{ protocols, ping, name, pid xproto.Atom }

// Dial connects to a display.
func Dial(address Address) (*Conn, error) {
	prepareXGB()
	unix, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: address.socket()})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrGone, err)
	}
	c := &Conn{
		Address: address,
		socket:  &socket{UnixConn: unix, reader: bufio.NewReader(unix), cookie: address.Cookie},
		mapped:  make(chan struct{}, 1), damaged: make(chan struct{}, 1), ponged: make(chan struct{}, 1),
		done: make(chan struct{}),
	}
	defer c.guard()()
	if c.x, err = xgb.NewConnNet(c.socket); err != nil {
		unix.Close()
		return nil, fmt.Errorf("%w: %w", ErrGone, err)
	}
	c.root = xproto.Setup(c.x).DefaultScreen(c.x).Root
	if err = c.learnNames(); err != nil {
		unix.Close()
		return nil, explain(err)
	}
	c.socket.batchInput(c.x.Extensions[testExtension])
	// Qt sends the answer to a ping under the first of these, and others under the second.
	events := uint32(xproto.EventMaskStructureNotify | xproto.EventMaskSubstructureNotify)
	xproto.ChangeWindowAttributes(c.x, c.root, xproto.CwEventMask, []uint32{events})
	go c.listen()
	return c, nil
}

func (c *Conn) learnNames() error {
	extensions := map[string]xproto.QueryExtensionCookie{}
	for _, name := range []string{shmExtension, testExtension, damageExtension} {
		extensions[name] = xproto.QueryExtension(c.x, uint16(len(name)), name)
	}
	interned := map[*xproto.Atom]xproto.InternAtomCookie{}
	for name, atom := range map[string]*xproto.Atom{
		"WM_PROTOCOLS": &c.atoms.protocols, "_NET_WM_PING": &c.atoms.ping, "_NET_WM_NAME": &c.atoms.name, "_NET_WM_PID": &c.atoms.pid,
	} {
		interned[atom] = xproto.InternAtom(c.x, false, uint16(len(name)), name)
	}
	for name, cookie := range extensions {
		reply, err := cookie.Reply()
		if err != nil {
			return err
		}
		c.x.Extensions[name] = reply.MajorOpcode
	}
	for atom, cookie := range interned {
		reply, err := cookie.Reply()
		if err != nil {
			return err
		}
		*atom = reply.Atom
	}
	return nil
}

// listen drops the errors of unchecked requests: windows come and go at any time.
func (c *Conn) listen() {
	defer close(c.done)
	defer c.camera.release()
	for {
		event, err := c.x.WaitForEvent()
		switch event := event.(type) {
		case nil:
			if err == nil {
				return
			}
		case xproto.MapNotifyEvent, xproto.ConfigureNotifyEvent:
			signal(c.mapped)
		case damage.NotifyEvent:
			signal(c.damaged)
		case xproto.ClientMessageEvent:
			if data := event.Data.Data32; data[0] == uint32(c.atoms.ping) && data[1] == c.awaitedPong.Load() {
				signal(c.ponged)
			}
		}
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Done is closed when the connection has ended, as it does with the display. By
// then it holds nothing.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Ended reports whether Done is closed.
func (c *Conn) Ended() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// Close ends the connection. Calls that are under way fail with ErrGone.
func (c *Conn) Close() {
	c.socket.Close()
	<-c.done
}

// guard ends the connection unless stop is called in time, since xgb would wait
// for a frozen server for ever.
func (c *Conn) guard() (stop func() bool) {
	return time.AfterFunc(serverPatience, func() { c.socket.Close() }).Stop
}

// sync returns when the server has dealt with every request so far.
func (c *Conn) sync() error {
	defer c.guard()()
	_, err := xproto.GetInputFocus(c.x).Reply()
	return explain(err)
}

// await returns nil at a signal or a tick. Either channel may be nil.
func (c *Conn) await(ctx context.Context, signals <-chan struct{}, ticks <-chan time.Time) error {
	select {
	case <-signals:
	case <-ticks:
	case <-c.done:
		return ErrGone
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

func (c *Conn) sleep(ctx context.Context, d time.Duration) error {
	return c.await(ctx, nil, time.After(d))
}

// explain translates xgb's way of saying that the connection has ended.
func explain(err error) error {
	if errors.Is(err, io.EOF) {
		return ErrGone
	}
	return err
}
