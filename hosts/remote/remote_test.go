package remote

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth/berth/internal/berthtest"
)

func TestMain(m *testing.M) {
	berthtest.SeedProperties()
	m.Run()
}

func TestAnAddressIsTakenApartOrRefused(t *testing.T) {
	for text, want := range map[string]Address{
		"box":                  {Host: "box"},
		"me@box.test:2200":     {"me", "box.test", "2200"},
		"me@corp.test@box":     {"me@corp.test", "box", ""},
		"[2001:db8::7]:22":     {"", "2001:db8::7", "22"},
		"me@[2001:db8::7]":     {"me", "2001:db8::7", ""},
		"fe80::1%eth0":         {Host: "fe80::1%eth0"},
		"":                     {},
		"@box":                 {},
		"me:tulip@box":         {},
		"-oProxyCommand=x":     {},
		"-l@box":               {},
		"box:0":                {},
		"box:65536":            {},
		"box:":                 {},
		"a$(b)c":               {},
		"a;b@box":              {},
		"a,b":                  {},
		"fe80::1%$(touch own)": {},
	} {
		if got, err := ParseAddress(text); (err != nil) != (want == Address{}) || err == nil && got != want {
			t.Errorf("%q is %+v, %v", text, got, err)
		}
	}
}

func TestShReadsBackAnyWords(t *testing.T) {
	word := rapid.StringOf(rapid.SampledFrom([]rune("a é'\"\\$`(){};*~!#-")))
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(word, 1, 4).Draw(t, "words")
		sh := exec.Command("sh", "-s")
		sh.Stdin = strings.NewReader(callLine(append([]string{"printf", `%s\n`}, words...)))
		if out, err := sh.Output(); err != nil || string(out) != strings.Join(words, "\n")+"\n" {
			t.Fatalf("sh read %q, %v", out, err)
		}
	})
}

func TestTheTailHasWholeLinesHoweverTheyArrive(t *testing.T) {
	output := strings.Repeat("old\n", 30) + "10%\r50%\r100%\n" + strings.Repeat("x", longestLine) + "plum\nfrom ssh\r\nlast"
	want := append(slices.Repeat([]string{"old"}, keptLines-3), "100%", "from ssh", "last")
	rapid.Check(t, func(t *rapid.T) {
		var got tail
		for chunk := range slices.Chunk([]byte(output), rapid.IntRange(1, len(output)).Draw(t, "size")) {
			_, _ = got.Write(chunk)
		}
		if !slices.Equal(got.lines(), want) {
			t.Fatalf("got %q", got.lines())
		}
	})
}
