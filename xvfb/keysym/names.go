package keysym

import (
	"strconv"
	"strings"
	"sync"
)

// lookUp prefers the exact spelling, which tells Aacute from aacute.
func lookUp(name string) (Sym, bool) {
	if sym, ok := names()[name]; ok {
		return sym, true
	}
	sym, ok := names()[strings.ToLower(name)]
	return sym, ok
}

var names = sync.OnceValue(func() map[string]Sym {
	// Each text names consecutive keysyms. Commas join the names of one key.
	runs := map[Sym]string{
		0x20: "space,Spacebar exclam quotedbl numbersign dollar percent ampersand apostrophe parenleft parenright asterisk plus comma minus period slash",
		0x3a: "colon semicolon less equal greater question at",
		0x5b: "bracketleft backslash bracketright asciicircum underscore grave,Backquote",
		0x7b: "braceleft bar braceright asciitilde",
		0xa0: `nobreakspace exclamdown cent sterling currency yen brokenbar section diaeresis copyright ordfeminine guillemotleft
			notsign hyphen registered macron degree plusminus twosuperior threesuperior acute mu paragraph periodcentered
			cedilla onesuperior masculine guillemotright onequarter onehalf threequarters questiondown`,
		0xc0: `Agrave Aacute Acircumflex Atilde Adiaeresis Aring AE Ccedilla Egrave Eacute Ecircumflex Ediaeresis Igrave Iacute
			Icircumflex Idiaeresis ETH Ntilde Ograve Oacute Ocircumflex Otilde Odiaeresis multiply Oslash Ugrave Uacute
			Ucircumflex Udiaeresis Yacute THORN ssharp`,
		0xe0: `agrave aacute acircumflex atilde adiaeresis aring ae ccedilla egrave eacute ecircumflex ediaeresis igrave iacute
			icircumflex idiaeresis eth ntilde ograve oacute ocircumflex otilde odiaeresis division oslash ugrave uacute
			ucircumflex udiaeresis yacute thorn ydiaeresis`,
		0x20ac: "EuroSign",
		0xfe03: "ISO_Level3_Shift,AltGraph",
		0xfe20: "ISO_Left_Tab",
		0xff08: "BackSpace Tab Linefeed Clear",
		0xff0d: "Return,Enter",
		0xff13: "Pause Scroll_Lock,ScrollLock Sys_Req",
		0xff1b: "Escape,Esc",
		0xff50: "Home Left,ArrowLeft Up,ArrowUp Right,ArrowRight Down,ArrowDown Prior,Page_Up,PageUp Next,Page_Down,PageDown End Begin",
		0xff60: "Select Print,PrintScreen Execute Insert",
		0xff65: "Undo Redo Menu,ContextMenu Find Cancel Help Break",
		0xff7f: "Num_Lock,NumLock",
		0xff8d: "KP_Enter,NumpadEnter",
		0xff95: "KP_Home KP_Left KP_Up KP_Right KP_Down KP_Prior,KP_Page_Up KP_Next,KP_Page_Down KP_End KP_Begin KP_Insert KP_Delete",
		0xffaa: "KP_Multiply KP_Add KP_Separator KP_Subtract KP_Decimal KP_Divide KP_0 KP_1 KP_2 KP_3 KP_4 KP_5 KP_6 KP_7 KP_8 KP_9",
		0xffe1: `Shift_L,Shift Shift_R Control_L,Control,Ctrl Control_R Caps_Lock,CapsLock Shift_Lock Meta_L Meta_R
			Alt_L,Alt Alt_R Super_L,Super,Meta,Cmd Super_R Hyper_L Hyper_R`,
		0xffff:     "Delete,Del",
		0x1008ff11: "XF86AudioLowerVolume,AudioVolumeDown XF86AudioMute,AudioVolumeMute XF86AudioRaiseVolume,AudioVolumeUp",
		0x1008ff14: "XF86AudioPlay,MediaPlayPause XF86AudioStop,MediaStop XF86AudioPrev,MediaTrackPrevious XF86AudioNext,MediaTrackNext",
		0x1008ff26: "XF86Back,BrowserBack XF86Forward,BrowserForward XF86Stop,BrowserStop XF86Refresh,BrowserRefresh",
	}
	const f1, functionKeys = 0xffbe, 35
	for n := range functionKeys {
		runs[f1+Sym(n)] = "F" + strconv.Itoa(n+1)
	}
	table := map[string]Sym{}
	for first, run := range runs {
		for i, key := range strings.Fields(run) {
			for name := range strings.SplitSeq(key, ",") {
				table[name] = first + Sym(i)
				if folded := strings.ToLower(name); table[folded] == 0 {
					table[folded] = first + Sym(i)
				}
			}
		}
	}
	return table
})
