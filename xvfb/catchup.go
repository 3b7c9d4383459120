package xvfb

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"
)

// appPatience is how long an app may take to read its input.
const appPatience = 10 * time.Second

// ErrUnresponsive reports an app that has stopped reading its input.
var ErrUnresponsive = errors.New("the application is not reading its input")

// CatchUp waits until the app that has the focus has read all input so far.
func (h *Hand) CatchUp() {
	if !h.deliver() {
		return
	}
	ctx, cancel := context.WithTimeoutCause(h.ctx, appPatience, ErrUnresponsive)
	defer cancel()
	// The input may have been what ended the app, and its display with it.
	if err := h.conn.catchUp(ctx, h.conn.focused()); !errors.Is(err, ErrGone) {
		h.succeeds(err)
	}
}

func (c *Conn) catchUp(ctx context.Context, window xproto.Window) error {
	switch {
	case window == xproto.WindowNone:
		return nil
	case c.answersPings(window):
		return c.ping(ctx, window)
	}
	return c.awaitIdle(ctx, window)
}

func (c *Conn) answersPings(window xproto.Window) bool {
	for protocol := range slices.Chunk(c.property(window, c.atoms.protocols), 4) {
		if len(protocol) == 4 && binary.LittleEndian.Uint32(protocol) == uint32(c.atoms.ping) {
			return true
		}
	}
	return false
}

// ping asks what a window manager would to find a hung app. The question joins
// the same queue as the input.
func (c *Conn) ping(ctx context.Context, window xproto.Window) error {
	// Toolkits take this field for a time, and remember the latest that they see.
	serial := 1 + rand.Uint32N(1000)
	c.awaitedPong.Store(serial)
	select {
	case <-c.ponged:
	default:
	}
	question := xproto.ClientMessageEvent{Format: 32, Window: window, Type: c.atoms.protocols,
		Data: xproto.ClientMessageDataUnionData32New([]uint32{uint32(c.atoms.ping), serial, uint32(window), 0, 0})}
	xproto.SendEvent(c.x, false, window, xproto.EventMaskNoEvent, string(question.Bytes()))
	for c.answersPings(window) { // A window that the input closed never answers.
		select {
		case <-c.ponged:
			return nil
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// awaitIdle is for apps that take no pings, such as xterm. One that sleeps
// through several of our round trips is waiting neither for a core nor for X.
// Where the process cannot be seen, or never rests, only time is left to go by.
func (c *Conn) awaitIdle(ctx context.Context, window xproto.Window) error {
	const quietLooks, pause, unseen, restless = 3, 2 * time.Millisecond, 100 * time.Millisecond, time.Second
	pid := c.property(window, c.atoms.pid)
	if len(pid) != 4 {
		return c.sleep(ctx, unseen)
	}
	var before []byte
	for quiet, began := 0, time.Now(); quiet < quietLooks && time.Since(began) < restless; quiet++ {
		if err := errors.Join(c.sync(), c.sleep(ctx, pause)); err != nil {
			return err
		}
		// It includes counts of the times that the process has been scheduled.
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", binary.LittleEndian.Uint32(pid)))
		if err != nil {
			return c.sleep(ctx, unseen)
		}
		_, switches, _ := bytes.Cut(status, []byte("\nvoluntary_ctxt_switches"))
		if !bytes.Contains(status, []byte("\nState:\tS")) || !bytes.Equal(switches, before) {
			quiet = -1
		}
		before = switches
	}
	return nil
}
