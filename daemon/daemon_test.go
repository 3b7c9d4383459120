package daemon_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/daemon"
	"github.com/berth/berth/internal/berthtest"
)

// TestMain lets Ensure start the test binary as a daemon that tells its pid, and
// exits without tidying up when it is sent anything.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "crash":
	case "serve":
		claim, err := daemon.Inherit()
		if err != nil {
			panic(err)
		}
		ctx, cancel := context.WithTimeout(context.Background(), berthtest.Patience)
		defer cancel()
		claim.Serve(ctx, func(conn *daemon.Conn) {
			if conn.Send(os.Getpid()) == nil && conn.Receive(new(string)) == nil {
				os.Exit(0)
			}
		})
	default:
		m.Run()
	}
}

func ensure(t *testing.T, dir daemon.Dir, role string) (pid int, _ error) {
	conn, err := dir.Ensure(t.Context(), []string{role}, []string{"GORACE=atexit_sleep_ms=0"})
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	err = conn.Receive(&pid)
	return pid, err
}

func stop(t *testing.T, dir daemon.Dir) {
	conn, err := dir.Dial(t.Context())
	berthtest.Must(t, err)
	defer conn.Close()
	berthtest.Must(t, conn.Send("exit"))
	berthtest.Eventually(t, "the daemon is gone", func() bool { return !dir.Running() })
}

func TestSimultaneousCallersShareOneDaemon(t *testing.T) {
	dir := daemon.Dir(filepath.Join(t.TempDir(), strings.Repeat("long ", 50)))
	for _, state := range []string{"no folder", "a stale socket"} {
		if _, err := dir.Dial(t.Context()); !errors.Is(err, daemon.ErrNotRunning) {
			t.Fatalf("with %s, Dial gives %v", state, err)
		}
		pids, failures := make([]int, 10), make([]error, 10)
		var callers sync.WaitGroup
		for i := range pids {
			callers.Go(func() { pids[i], failures[i] = ensure(t, dir, "serve") })
		}
		callers.Wait()
		if err := errors.Join(failures...); err != nil || slices.Min(pids) != slices.Max(pids) {
			t.Errorf("with %s, they reached %v, %v", state, pids, err)
		}
		if _, err := dir.Claim(t.Context()); !errors.Is(err, daemon.ErrRunning) || !dir.Running() {
			t.Errorf("a second claim gives %v", err)
		}
		stop(t, dir)
		if info, err := os.Stat(dir.File("control")); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the socket is %v, %v", info, err)
		}
	}
}

func TestADaemonThatDiesAtOnceIsAHangUp(t *testing.T) {
	if _, err := ensure(t, daemon.Dir(t.TempDir()), "crash"); !errors.Is(err, daemon.ErrHungUp) {
		t.Errorf("got %v", err)
	}
}

func TestAWaitOnASilentDaemonEndsWithItsContext(t *testing.T) {
	dir := daemon.Dir(t.TempDir())
	claim, err := dir.Claim(t.Context())
	berthtest.Must(t, err)
	defer claim.Close()
	ctx, cancel := context.WithCancel(t.Context())
	conn, err := dir.Dial(ctx)
	berthtest.Must(t, err)
	defer conn.Close()
	cancel()
	if err := conn.Receive(new(int)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
