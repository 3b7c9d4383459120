package xvfb

import (
	"image"
	"time"

	"github.com/jezek/xgb/xproto"
)

// Button is a mouse button.
type Button byte

// The buttons. X reports each notch of a wheel as a click of one.
const (
	Left Button = iota + 1
	Middle
	Right
	wheelUp
	wheelDown
	wheelLeft
	wheelRight
)

// Move puts the pointer at a point.
func (h *Hand) Move(to image.Point) { h.fake(xproto.MotionNotify, 0, to.X, to.Y) }

// ButtonDown presses a button at a point, and gives the window there the focus.
func (h *Hand) ButtonDown(button Button, at image.Point) {
	h.Move(at)
	h.focusAt(at)
	h.push(button)
}

// ButtonUp releases a button.
func (h *Hand) ButtonUp(button Button) {
	h.fake(xproto.ButtonRelease, byte(button), 0, 0)
	h.buttons[button] = false
}

func (h *Hand) push(button Button) {
	h.fake(xproto.ButtonPress, byte(button), 0, 0)
	h.buttons[button] = true
}

func (h *Hand) repeat(button Button, count int) {
	for range count {
		h.push(button)
		h.ButtonUp(button)
	}
}

// Click clicks count times.
func (h *Hand) Click(button Button, at image.Point, count int) {
	h.ButtonDown(button, at)
	h.ButtonUp(button)
	h.repeat(button, count-1)
}

// Scroll turns the wheel at a point, by notches to the right and down.
func (h *Hand) Scroll(at, notches image.Point) {
	h.Move(at)
	h.repeat(wheelUp, -notches.Y)
	h.repeat(wheelDown, notches.Y)
	h.repeat(wheelLeft, -notches.X)
	h.repeat(wheelRight, notches.X)
}

// Drag moves in steps, as a toolkit needs in order to see a drag begin and to
// find where it may drop.
func (h *Hand) Drag(button Button, from, to image.Point) {
	const steps, pause = 8, 15 * time.Millisecond
	h.ButtonDown(button, from)
	for step := 1; step <= steps+1; step++ {
		h.CatchUp()
		if h.succeeds(h.conn.sleep(h.ctx, pause)) {
			h.Move(from.Add(to.Sub(from).Mul(min(step, steps)).Div(steps)))
		}
	}
	h.ButtonUp(button)
}
