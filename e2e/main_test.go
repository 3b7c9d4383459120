// Package e2e_test drives the built binary, with real processes, as users and
// their agents do.
package e2e_test

import (
	"strings"
	"testing"

	"github.com/berth/berth/internal/berthtest"
)

func TestMain(m *testing.M) { berthtest.Main(m) }

// wantAll checks that text has each of the parts.
func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
