package netns

import "testing"

func TestNarrowSelectsNoOtherTest(t *testing.T) {
	for pattern, want := range map[string]string{
		"":                        "^TestBox$",
		"Box|Other":               "^TestBox$",
		"Box/pull|Other":          "^TestBox$/pull",
		"Other/pull|Box":          "^TestBox$",
		"Box/a|Other/b|Test/c/d":  "^TestBox$/a|^TestBox$/c/d",
		"(Other|Box)/(pull|push)": "^TestBox$/(pull|push)",
		`Bo[x|/(]/a\|b|Other`:     `^TestBox$/a\|b`,
	} {
		if got := narrow(pattern, "TestBox"); got != want {
			t.Errorf("%q became %q, want %q", pattern, got, want)
		}
	}
}
