package manifest_test

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth/berth/apps/manifest"
)

func split(line string) ([]string, []manifest.Problem) {
	quoted, _ := json.Marshal(line)
	m, report := manifest.Parse(nowhere, process(`"command": `+string(quoted)))
	if m == nil {
		return nil, report.Faults
	}
	return m.Apps[0].Command, nil
}

func TestShellSyntaxIsRefusedWithAHint(t *testing.T) {
	for _, line := range []string{
		"a; b", "a\nb", "a || b", "a &", "a 2>&1", "a <in", "a <<EOF", "! a", "{ a; }", "a() { b; }", "if a; then b; fi",
		`a "$B"`, "a ${B:-c}", "a $((1))", `a "$(b)"`, "a <(b)", "A=1", "a 'b", `a "b`,
	} {
		if args, faults := split(line); len(faults) != 1 || faults[0].Hint == "" {
			t.Errorf("%q gives %q, %v", line, args, faults)
		}
	}
}

func TestPatternsArePlainText(t *testing.T) {
	want := []string{"run", "*.go", "~/a", "{a,b}", "A=1", "a#b", "{{PORT}}", "5$"}
	if got, faults := split(strings.Join(want, " ")); !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, faults)
	}
}

func TestSplittingAgreesWithTheShell(t *testing.T) {
	piece := rapid.OneOf(
		rapid.StringMatching(`[a-cé=:,%/-]{1,3}`),
		rapid.StringMatching("\\\\[an \\\\'\"$`|;#*\n]"),
		rapid.StringMatching("'[aé \\\\\"$`|;#*\n]{0,4}'"),
		rapid.StringMatching("\"([aé '|;#*\n]|\\\\[an \\\\'\"$`\n]){0,4}\""),
		rapid.SampledFrom([]string{" ", " \t"}),
	)
	rapid.Check(t, func(t *rapid.T) {
		line := `printf '%s\0' first ` + strings.Join(rapid.SliceOfN(piece, 1, 12).Draw(t, "pieces"), "")
		printed, err := exec.Command("sh", "-c", line).Output()
		if err != nil {
			t.Fatal(err)
		}
		want := append([]string{"printf", `%s\0`}, strings.Split(strings.TrimSuffix(string(printed), "\x00"), "\x00")...)
		if got, faults := split(line); !slices.Equal(got, want) {
			t.Fatalf("%q gives %q, %v; sh gives %q", line, got, faults, want)
		}
	})
}
