package logs

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func TestStylesStandBesideScrubbedText(t *testing.T) {
	w, token := newWriter(t), strings.Repeat("a1B2", 9)
	put(w, "web", "\x1b[2K😀 \x1b[1;32mok\x1b[m\nwith ghp_\x1b[31m"+token+"\x1b[0m\n")
	page := query(t, w.dir, Query{Limit: everything, Styled: true})
	expect(t, page, "😀 ok", "with [redacted]")
	if want := []Style{{3, "1;32"}, {5, ""}}; !reflect.DeepEqual(page.Lines[0].Styles, want) || page.Lines[1].Styles != nil {
		t.Errorf("got %+v", page.Lines)
	}
}

func TestStylesCountAgainstMaxBytes(t *testing.T) {
	w := newWriter(t)
	put(w, "web", strings.Repeat(strings.Repeat("\x1b[38;2;255;255;255mx", 200)+"\n", 50))
	page := query(t, w.dir, Query{Limit: everything, MaxBytes: 10_000, Styled: true})
	if encoded, _ := json.Marshal(page.Lines); len(encoded) > 10_000 || len(page.Lines) == 0 {
		t.Errorf("%d lines take %d bytes", len(page.Lines), len(encoded))
	}
}

func TestAStyleLiesWhereItsSequenceWas(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"\x1b", "[", "]", "1", ";", "m", "K", "\a", "é", "😀", "\xff", "\t"}), 0, 20)
	rapid.Check(t, func(t *rapid.T) {
		before := strings.Join(pieces.Draw(t, "before"), "") + "\x1b\x1b\\"
		styles := stylesOf(before + "\x1b[4mend")
		if want := (Style{len(utf16.Encode([]rune(plain(before)))), "4"}); styles[len(styles)-1] != want {
			t.Fatalf("got %v, want %v last", styles, want)
		}
	})
}
