package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"syscall"
	"time"
)

// ErrHungUp reports that the other side closed the connection.
var ErrHungUp = errors.New("the connection was closed")

// sendPatience keeps a peer that has stopped reading from holding up a sender.
const sendPatience = 10 * time.Second

// Conn carries JSON messages over a control socket. It is closed when the
// context that it was dialled with ends.
type Conn struct {
	ctx     context.Context
	socket  *net.UnixConn
	decoder *json.Decoder
	unwatch func() bool
}

func newConn(ctx context.Context, socket *net.UnixConn) *Conn {
	c := &Conn{socket: socket, decoder: json.NewDecoder(socket)}
	c.Resume(ctx)
	return c
}

// Suspend lets the connection outlive its context, and reports whether it is still open.
func (c *Conn) Suspend() bool { return c.unwatch() }

// Resume has a suspended connection end with another context.
func (c *Conn) Resume(ctx context.Context) {
	c.ctx, c.unwatch = ctx, context.AfterFunc(ctx, func() { c.socket.Close() })
}

// Send writes one message.
func (c *Conn) Send(message any) error {
	if err := c.socket.SetWriteDeadline(time.Now().Add(sendPatience)); err != nil {
		return c.explain(err)
	}
	return c.explain(json.NewEncoder(c.socket).Encode(message))
}

// Receive reads one message.
func (c *Conn) Receive(message any) error { return c.explain(c.decoder.Decode(message)) }

// ReceiveWithin is Receive, failing with os.ErrDeadlineExceeded after patience.
func (c *Conn) ReceiveWithin(patience time.Duration, message any) error {
	if err := c.socket.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return c.explain(err)
	}
	defer func() { _ = c.socket.SetReadDeadline(time.Time{}) }() // Fails only once closed.
	return c.Receive(message)
}

// AwaitHangUp blocks until either side closes the connection.
func (c *Conn) AwaitHangUp() { _, _ = io.Copy(io.Discard, c.socket) }

// HoldUntilExit keeps the peer's end open until this process is gone, so that
// the peer's AwaitHangUp is a wait for that.
func (c *Conn) HoldUntilExit() error {
	raw, err := c.socket.SyscallConn()
	if err != nil {
		return err
	}
	return raw.Control(func(fd uintptr) {
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		if held, err := syscall.Dup(int(fd)); err == nil {
			syscall.CloseOnExec(held)
		}
	})
}

// Close closes the connection.
func (c *Conn) Close() {
	c.unwatch()
	c.socket.Close()
}

func (c *Conn) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case c.ctx.Err() != nil:
		return c.ctx.Err()
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF),
		errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return ErrHungUp
	}
	return err
}
