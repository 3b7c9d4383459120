package home_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/berth/berth/home"
)

func TestLocate(t *testing.T) {
	t.Chdir("/")
	for _, test := range []struct{ own, state, user, want string }{
		{"relative/", "/state", "/me", "/relative"},
		{"", "/state", "/me", "/state/berth"},
		{"", "relative", "/me", "/me/.local/state/berth"},
		{"", "", "", ""},
	} {
		t.Setenv(home.Variable, test.own)
		t.Setenv("XDG_STATE_HOME", test.state)
		t.Setenv("HOME", test.user)
		if got, err := home.Locate(); string(got) != test.want || (err != nil) != (test.want == "") {
			t.Errorf("%+v gives %q, %v", test, got, err)
		}
	}
}

func TestOnlySharedLocksGoTogether(t *testing.T) {
	for _, first := range []home.LockMode{home.TryShared, home.TryExclusive} {
		for _, second := range []home.LockMode{home.TryShared, home.TryExclusive} {
			path := filepath.Join(t.TempDir(), "new", "lock")
			held, err := home.Lock(path, first)
			if err != nil {
				t.Fatal(err)
			}
			other, err := home.Lock(path, second)
			if errors.Is(err, home.ErrLocked) != (first == home.TryExclusive || second == home.TryExclusive) {
				t.Errorf("mode %d after %d gives %v", second, first, err)
			}
			held.Close()
			other.Close()
		}
	}
}

func TestAWaitForALockEndsWithItsContextOrItsHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	held, err := home.Lock(path, home.Exclusive)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := home.AwaitLock(ctx, path, cancel); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled wait gives %v", err)
	}
	next, err := home.AwaitLock(t.Context(), path, func() { held.Close() })
	if err != nil {
		t.Fatal(err)
	}
	next.Close()
}
