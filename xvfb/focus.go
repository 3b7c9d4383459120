package xvfb

import (
	"encoding/binary"
	"image"
	"slices"

	"github.com/jezek/xgb/xproto"
)

// With no window manager, keys go to whatever is under the pointer. So a Hand
// gives the focus as one would: to a window that is clicked, and to a new one.
// Nothing is raised, since a dialog that was covered could not be reached again.
// The turn's file holds the window that was on top when the focus was last given.

func (h *Hand) focusAt(point image.Point) {
	windows, err := h.stack()
	under := slices.IndexFunc(windows, func(w Window) bool { return point.In(w.Bounds) })
	if !h.succeeds(err) || under < 0 || windows[under].Popup {
		return
	}
	h.giveFocus(windows[under].ID, topOf(windows))
}

func (h *Hand) focusForKeys() {
	windows, err := h.stack()
	top := topOf(windows)
	if !h.succeeds(err) || top == xproto.WindowNone {
		return
	}
	var noted [4]byte
	_, _ = h.turn.ReadAt(noted[:], 0) // It is empty at first.
	if binary.LittleEndian.Uint32(noted[:]) != uint32(top) || h.focus <= xproto.InputFocusPointerRoot {
		h.giveFocus(top, top)
	}
}

func (h *Hand) stack() ([]Window, error) {
	asked := h.firstSurvey
	if h.firstSurvey = nil; asked != nil {
		return h.conn.stackOf(asked)
	}
	return h.conn.stack()
}

func (h *Hand) giveFocus(window, top xproto.Window) {
	if h.focus != window && h.conn.topLevelOf(h.focus) != window {
		xproto.SetInputFocus(h.conn.x, xproto.InputFocusPointerRoot, window, xproto.TimeCurrentTime)
		h.focus = window
	}
	_, _ = h.turn.WriteAt(binary.LittleEndian.AppendUint32(nil, uint32(top)), 0) // On a full disk, keys go to the top window.
}

func topOf(windows []Window) xproto.Window {
	for _, w := range windows {
		if !w.Popup {
			return w.ID
		}
	}
	return xproto.WindowNone
}

// focused is the top-level window that has the focus, if one does.
func (c *Conn) focused() xproto.Window {
	defer c.guard()()
	focus, err := xproto.GetInputFocus(c.x).Reply()
	if err != nil {
		return xproto.WindowNone
	}
	return c.topLevelOf(focus.Focus)
}

func (c *Conn) topLevelOf(window xproto.Window) xproto.Window {
	defer c.guard()()
	for window > xproto.InputFocusPointerRoot {
		tree, err := xproto.QueryTree(c.x, window).Reply()
		if err != nil {
			break
		}
		if tree.Parent == c.root {
			return window
		}
		window = tree.Parent
	}
	return xproto.WindowNone
}
