package cli

import (
	"flag"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"
	"pgregory.net/rapid"
)

func TestWhatBashInsertsIsTheValue(t *testing.T) {
	_ = flag.Set("rapid.seed", "1") // The flag is there, since rapid is.
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOfN(rapid.SampledFrom([]rune("ab é'\"\\$`!*~{,}#;=:(<")), 1, 12, -1).Draw(t, "value")
		quote := rapid.SampledFrom([]string{"", "'", `"`}).Draw(t, "quote")
		inserted := splitBash("berth up "+quote, "").replacement(value)
		line := "berth up " + quote + strings.TrimSuffix(inserted, quote) + quote
		words, err := shell.Fields(line, nil)
		if err != nil || len(words) != 3 || words[2] != value {
			t.Fatalf("a shell reads %s as %q, %v", line, words, err)
		}
		if words := splitBash(line, "").words; len(words) != 3 || words[2] != value {
			t.Fatalf("completion reads %s as %q", line, words)
		}
	})
}

func FuzzSplitBash(f *testing.F) {
	for _, seed := range []string{"", `berth up my\ a`, `berth -C "a \"b" 'c`, `berth \`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		typed := splitBash(text, "")
		value := typed.words[len(typed.words)-1] + "x y"
		if !strings.HasSuffix(text, `\`) {
			if again := splitBash(text+typed.replacement(value), "").words; again[len(again)-1] != value {
				t.Errorf("%q was completed to %q, not %q", text, again, value)
			}
		}
	})
}
