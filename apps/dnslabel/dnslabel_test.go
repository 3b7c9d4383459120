package dnslabel_test

import (
	"regexp"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth/berth/apps/dnslabel"
	"github.com/berth/berth/internal/berthtest"
)

func TestMain(m *testing.M) {
	berthtest.SeedProperties()
	m.Run()
}

func TestOf(t *testing.T) {
	for text, want := range map[string]string{"Café Shop": "cafe-shop", "Cafe\u0301": "cafe", "--fix/#12_": "fix-12", "测试": "", "abcdefghi jk": "abcdefghi"} {
		if got := dnslabel.Of(text, 10); got != want {
			t.Errorf("Of(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestAnyTextGivesAStableLabel(t *testing.T) {
	valid := regexp.MustCompile(`^([a-z0-9]+(-[a-z0-9]+)*)?$`)
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(1, dnslabel.Max).Draw(t, "limit")
		label := dnslabel.Of(rapid.String().Draw(t, "text"), limit)
		if !valid.MatchString(label) || len(label) > limit || dnslabel.Of(label, limit) != label {
			t.Fatalf("got %q", label)
		}
	})
}
