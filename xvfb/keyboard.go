package xvfb

import (
	"slices"

	"github.com/jezek/xgb/xproto"

	"github.com/berth/berth/xvfb/keysym"
)

// A keysym that the layout lacks is lent the keycode of one of F13 to F24. Chromium
// goes by the keycode too, so these must be keys that it knows and has no use for.
const firstSpare, spares = xproto.Keycode(191), 12

// key is a place on the keyboard.
type key struct {
	code    xproto.Keycode
	shifted bool
}

// layout says where each keysym is. It leaves out the spare keycodes.
type layout map[keysym.Sym]key

// Type presses and releases each key in turn, whatever Shift and Caps Lock say.
func (h *Hand) Type(syms []keysym.Sym) {
	if !h.readyForKeys() {
		return
	}
	if h.capsLock {
		toggle := func() { h.lift(h.strike(keysym.CapsLock, nil)) }
		toggle()
		defer toggle()
	}
	for len(syms) > 0 && h.err == nil {
		lent, covered := h.lend(syms)
		for _, sym := range syms[:covered] {
			h.lift(h.strike(sym, lent))
		}
		h.reclaim(lent)
		syms = syms[covered:]
	}
}

// Press presses the keys of a chord in order, and releases them in reverse.
func (h *Hand) Press(chord ...keysym.Sym) {
	if !h.readyForKeys() {
		return
	}
	lent, covered := h.lend(chord)
	var down []xproto.Keycode
	for _, sym := range chord[:covered] {
		k := h.find(sym, lent)
		if k.shifted {
			down = append(down, h.depress(h.layout[keysym.Shift].code))
		}
		down = append(down, h.depress(k.code))
	}
	for _, code := range slices.Backward(down) {
		h.lift(code)
	}
	h.reclaim(lent)
}

// KeyDown presses a key, again if it is down. One that the layout lacks, or that
// Caps Lock would alter, comes up at once.
func (h *Hand) KeyDown(sym keysym.Sym) {
	if !h.readyForKeys() {
		return
	}
	if _, present := h.layout[sym]; present && (!h.capsLock || !sym.IsCharacter()) {
		h.strike(sym, nil)
	} else {
		h.Type([]keysym.Sym{sym})
	}
}

// KeyUp releases a key, if it is down.
func (h *Hand) KeyUp(sym keysym.Sym) {
	if h.loadLayout() {
		h.lift(h.layout[sym].code)
	}
}

func (h *Hand) readyForKeys() bool {
	h.focusForKeys()
	return h.loadLayout()
}

func (h *Hand) loadLayout() bool {
	if h.layout != nil {
		return h.err == nil
	}
	const firstCode, codes = 8, 248
	defer h.conn.guard()()
	mapping, err := xproto.GetKeyboardMapping(h.conn.x, firstCode, codes).Reply()
	if !h.succeeds(err) {
		return false
	}
	h.layout = layout{}
	for i, syms := range slices.Collect(slices.Chunk(mapping.Keysyms, int(mapping.KeysymsPerKeycode))) {
		code := xproto.Keycode(firstCode + i)
		if code >= firstSpare && int(code-firstSpare) < spares {
			continue
		}
		for level, sym := range syms[:2] {
			if _, earlier := h.layout[keysym.Sym(sym)]; !earlier && sym != 0 {
				h.layout[keysym.Sym(sym)] = key{code, level == 1}
			}
		}
	}
	return true
}

// lend gives the spare keycodes to the keysyms that the layout lacks, and says
// how many of syms can now be typed.
func (h *Hand) lend(syms []keysym.Sym) (lent []keysym.Sym, covered int) {
	for _, sym := range syms {
		if _, present := h.layout[sym]; !present && !slices.Contains(lent, sym) {
			if len(lent) == spares {
				break
			}
			lent = append(lent, sym)
		}
		covered++
	}
	if len(lent) > 0 {
		// Given for one level only, a capital would be taken to mean its small letter.
		var levels []xproto.Keysym
		for _, sym := range lent {
			levels = append(levels, xproto.Keysym(sym), xproto.Keysym(sym))
		}
		xproto.ChangeKeyboardMapping(h.conn.x, byte(len(lent)), firstSpare, 2, levels)
		h.undelivered = true
		// Chromium takes keys on one connection and looks them up on another, which
		// learns of the change only in the next round of its main loop.
		h.CatchUp()
		h.CatchUp()
	}
	return lent, covered
}

// reclaim waits until the spare keycodes can be lent again. An app looks a key up
// when it gets to it, in whatever the mapping is by then.
func (h *Hand) reclaim(lent []keysym.Sym) {
	if len(lent) > 0 {
		h.CatchUp()
	}
}

func (h *Hand) find(sym keysym.Sym, lent []keysym.Sym) key {
	if i := slices.Index(lent, sym); i >= 0 {
		return key{code: firstSpare + xproto.Keycode(i)}
	}
	return h.layout[sym]
}

// strike presses a key so that it yields sym, and leaves Shift as it was.
func (h *Hand) strike(sym keysym.Sym, lent []keysym.Sym) xproto.Keycode {
	k := h.find(sym, lent)
	h.lift(k.code)
	if shift := h.layout[keysym.Shift].code; k.shifted && !h.keys[shift] {
		defer h.lift(h.depress(shift))
	} else if !k.shifted && sym.IsCharacter() {
		for _, shift := range []xproto.Keycode{shift, h.layout[keysym.ShiftR].code} {
			if h.keys[shift] {
				h.lift(shift)
				defer h.depress(shift)
			}
		}
	}
	return h.depress(k.code)
}

func (h *Hand) depress(code xproto.Keycode) xproto.Keycode {
	h.fake(xproto.KeyPress, byte(code), 0, 0)
	h.keys[code] = true
	return code
}

func (h *Hand) lift(code xproto.Keycode) {
	if h.keys[code] {
		h.fake(xproto.KeyRelease, byte(code), 0, 0)
		delete(h.keys, code)
	}
}
