// Package keysym turns characters and the names of keys into X keysyms.
package keysym

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sym is what a key stands for.
type Sym uint32

// The keysyms that other packages press.
const (
	BackSpace Sym = 0xff08
	Tab       Sym = 0xff09
	Return    Sym = 0xff0d
	End       Sym = 0xff57
	Shift     Sym = 0xffe1
	ShiftR    Sym = 0xffe2
	Control   Sym = 0xffe3
	CapsLock  Sym = 0xffe5
)

const (
	lastModifier Sym = 0xffee
	// unicodeBase is added to a code point beyond Latin-1.
	unicodeBase Sym = 0x1000000
)

// IsCharacter reports whether the key writes something, so that Shift alters it.
func (s Sym) IsCharacter() bool {
	return s > ' ' && s < 0xfd00 || s >= unicodeBase && s <= unicodeBase+unicode.MaxRune
}

func (s Sym) isModifier() bool { return s >= Shift && s <= lastModifier }

func ofRune(r rune) (_ Sym, typable bool) {
	switch {
	case r == '\n' || r == '\r':
		return Return, true
	case r == '\t':
		return Tab, true
	case r <= unicode.MaxLatin1:
		return Sym(r), !unicode.IsControl(r)
	}
	return unicodeBase + Sym(r), true
}

// OfText gives the keys that type text.
func OfText(text string) ([]Sym, error) {
	syms := make([]Sym, 0, len(text))
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		sym, typable := ofRune(r)
		if !typable {
			return nil, fmt.Errorf("no key types the control character %U", r)
		}
		syms = append(syms, sym)
	}
	return syms, nil
}

// Named finds one key: a character, a keysym's name, a browser's name for it,
// a code point such as U+20AC, or a keysym's number such as 0xff0d.
func Named(name string) (Sym, bool) {
	if r, size := utf8.DecodeRuneInString(name); size > 0 && size == len(name) {
		return ofRune(r)
	}
	if sym, ok := lookUp(name); ok {
		return sym, true
	}
	if digits, ok := strings.CutPrefix(name, "0x"); ok {
		number, err := strconv.ParseUint(digits, 16, 29)
		return Sym(number), err == nil && number > 0
	}
	digits, ok := strings.CutPrefix(name, "U")
	if point, err := strconv.ParseUint(strings.TrimPrefix(digits, "+"), 16, 31); ok && err == nil && utf8.ValidRune(rune(point)) {
		return ofRune(rune(point))
	}
	return 0, false
}

// Chord reads a key with any modifiers before it, such as Control+Shift+s.
func Chord(text string) (chord []Sym, _ error) {
	for rest := text; ; {
		if key, ok := Named(rest); ok {
			// People write Ctrl+A for a chord that has no Shift in it.
			if key >= 'A' && key <= 'Z' && slices.ContainsFunc(chord, func(held Sym) bool { return held > ShiftR }) {
				key = Sym(unicode.ToLower(rune(key)))
			}
			return append(chord, key), nil
		}
		name, after, more := strings.Cut(rest, "+")
		modifier, known := Named(name)
		switch {
		case !more || !known:
			return nil, fmt.Errorf("no key is named %.40q", name)
		case !modifier.isModifier():
			return nil, fmt.Errorf("%q is not a modifier", name)
		}
		chord, rest = append(chord, modifier), after
	}
}
