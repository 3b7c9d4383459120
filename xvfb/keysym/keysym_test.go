package keysym

import (
	"slices"
	"testing"
)

func TestChord(t *testing.T) {
	for text, want := range map[string][]Sym{
		"Enter": {Return}, "return": {Return}, "ArrowUp": {0xff52}, "Page_Down": {0xff56}, "F12": {0xffc9},
		"A": {'A'}, "+": {'+'}, " ": {' '}, "é": {0xe9}, "Aacute": {0xc1}, "aacute": {0xe1}, "ydiaeresis": {0xff},
		"questiondown": {0xbf}, "KP_9": {0xffb9}, "Hyper_R": {lastModifier}, "测": {0x1006d4b},
		"U+20AC": {0x10020ac}, "U20AC": {0x10020ac}, "0xff0d": {Return}, "U": {'U'},
		"Control+Shift+s": {Control, Shift, 's'}, "ctrl+A": {Control, 'a'}, "Shift+A": {Shift, 'A'},
		"Control++": {Control, '+'}, "Shift": {Shift},
		"": nil, "Control+": nil, "a+b": nil, "Hyperdrive": nil, "Kontrol+a": nil, "U+D800": nil, "0x0": nil, "\x00": nil,
	} {
		if got, err := Chord(text); !slices.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%q: got %x, %v; want %x", text, got, err, want)
		}
	}
}

func TestOfText(t *testing.T) {
	if got, err := OfText("aÁ\t\r\n😀"); err != nil || !slices.Equal(got, []Sym{'a', 0xc1, Tab, Return, 0x101f600}) {
		t.Errorf("got %x, %v", got, err)
	}
	if _, err := OfText("a\x1b"); err == nil {
		t.Error("an escape was accepted")
	}
}
