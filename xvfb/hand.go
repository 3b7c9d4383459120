package xvfb

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"

	"github.com/berth/berth/home"
)

// Hand is one caller's turn at the mouse and keyboard. After a step has failed
// the rest do nothing, and Act or Steer returns the failure.
type Hand struct {
	conn *Conn
	ctx  context.Context
	err  error
	// turn is locked while the turn lasts.
	turn *os.File
	// undelivered says that the server may not have all input yet.
	undelivered bool

	keys     map[xproto.Keycode]bool
	buttons  map[Button]bool
	capsLock bool
	focus    xproto.Window
	layout   layout
	// firstSurvey is from the start of the turn, and spares its first step two round trips.
	firstSurvey *survey
}

// Act lets steps give input while nobody else, in any process, does. No key or
// button is down before them or after.
func (c *Conn) Act(ctx context.Context, steps func(*Hand)) error {
	return c.Steer(ctx, func(h *Hand) {
		h.ReleaseAll()
		steps(h)
		h.ReleaseAll()
	})
}

// Steer is Act for a person's live input: what is down stays down from one call
// to the next. The last call must be of ReleaseAll.
func (c *Conn) Steer(ctx context.Context, steps func(*Hand)) error {
	turn, err := c.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer turn.Close()
	h := &Hand{conn: c, ctx: ctx, turn: turn, keys: map[xproto.Keycode]bool{}, buttons: map[Button]bool{}}
	if err := h.learnWhatIsDown(); err != nil {
		return explain(err)
	}
	steps(h)
	h.deliver()
	return h.err
}

// takeTurn must not make the file, whose absence says that the display is retired.
func (c *Conn) takeTurn(ctx context.Context) (*os.File, error) {
	file, err := os.OpenFile(c.turnFile(), os.O_RDWR|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrGone
	} else if err != nil {
		return nil, err
	}
	for {
		err := home.LockFile(file, home.TryExclusive)
		if err == nil {
			return file, nil
		}
		if errors.Is(err, home.ErrLocked) {
			err = c.sleep(ctx, time.Millisecond)
		}
		if err != nil {
			file.Close()
			return nil, err
		}
	}
}

// learnWhatIsDown asks the server, since the last caller may have been killed.
func (h *Hand) learnWhatIsDown() error {
	defer h.conn.guard()()
	askedKeys, askedPointer := xproto.QueryKeymap(h.conn.x), xproto.QueryPointer(h.conn.x, h.conn.root)
	known, _ := h.conn.children.Load().([]xproto.Window)
	askedWindows := h.conn.survey(known)
	askedTree, askedFocus := xproto.QueryTree(h.conn.x, h.conn.root), xproto.GetInputFocus(h.conn.x)
	keymap, err := askedKeys.Reply()
	if err != nil {
		return err
	}
	pointer, err := askedPointer.Reply()
	if err != nil {
		return err
	}
	tree, err := askedTree.Reply()
	if err != nil {
		return err
	}
	if h.conn.children.Store(tree.Children); slices.Equal(tree.Children, known) {
		h.firstSurvey = askedWindows
	}
	focus, err := askedFocus.Reply()
	if err != nil {
		return err
	}
	h.focus = focus.Focus
	for code := range 8 * len(keymap.Keys) {
		if keymap.Keys[code/8]>>(code%8)&1 != 0 {
			h.keys[xproto.Keycode(code)] = true
		}
	}
	for button := Left; button <= Right; button++ {
		h.buttons[button] = pointer.Mask&(xproto.KeyButMaskButton1<<(button-Left)) != 0
	}
	h.capsLock = pointer.Mask&xproto.KeyButMaskLock != 0
	return nil
}

// ReleaseAll lets go of every key and button, even after a failure.
func (h *Hand) ReleaseAll() {
	for button, down := range h.buttons {
		if down {
			h.ButtonUp(button)
		}
	}
	for code := range h.keys {
		h.lift(code)
	}
}

func (h *Hand) deliver() bool {
	if h.undelivered {
		h.undelivered = false
		h.succeeds(h.conn.sync())
	}
	return h.err == nil
}

// succeeds notes a step's error, and reports whether the turn may go on.
func (h *Hand) succeeds(err error) bool {
	if h.err == nil {
		h.err = explain(err)
	}
	return h.err == nil
}

func (h *Hand) fake(event, detail byte, x, y int) {
	if h.err == nil || event == xproto.KeyRelease || event == xproto.ButtonRelease {
		defer h.conn.guard()()
		h.undelivered = true
		xtest.FakeInput(h.conn.x, event, detail, xproto.TimeCurrentTime, h.conn.root, int16(x), int16(y), 0)
	}
}
