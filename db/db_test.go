package db_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/db"
	"github.com/berth/berth/internal/berthtest"
)

// childVariable makes the test binary a process that leases in the database that it names.
const childVariable = "BERTH_TEST_LEASE_IN"

func TestMain(m *testing.M) {
	if path := os.Getenv(childVariable); path != "" {
		store := db.New(path)
		defer store.Close()
		if _, err := lease(store, fmt.Sprint(os.Getpid()), 0); err != nil {
			panic(err)
		}
		return
	}
	m.Run()
}

var slot = db.Slot{Application: "web", Name: "PORT"}

// lease gives a workspace one of twelve ports, which every caller tries in the same order.
func lease(store *db.DB, id string, seen int) (int, error) {
	if _, err := store.SaveWorkspace(context.Background(), db.Workspace{ID: id, Name: "shop"}); err != nil {
		return 0, err
	}
	ports, err := store.Lease(context.Background(), id, map[db.Slot]int{slot: seen}, slices.Values([]int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}))
	return ports[slot], err
}

func open(t *testing.T, path string) *db.DB {
	store := db.New(path)
	t.Cleanup(func() { store.Close() })
	return store
}

func TestManyProcessesBeginOnAnEmptyFolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state", "berth.db")
	var children sync.WaitGroup
	for range 12 {
		children.Go(func() {
			child := exec.Command(os.Args[0])
			child.Env = append(os.Environ(), childVariable+"="+path, "GORACE=atexit_sleep_ms=0")
			if out, err := child.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	children.Wait()

	store := open(t, path)
	if leases, err := store.AllLeases(t.Context()); err != nil || len(leases) != 12 {
		t.Errorf("got %v, %v", leases, err)
	}
	if _, err := store.Workspace(t.Context(), "shop-12"); err != nil {
		t.Errorf("the names are not numbered: %v", err)
	}
	if _, err := lease(store, "late", 0); !errors.Is(err, db.ErrNoPorts) {
		t.Errorf("a spent pool gives %v", err)
	}
}

func TestAppsAndTheServerNeverShareAPort(t *testing.T) {
	store := open(t, filepath.Join(t.TempDir(), "berth.db"))
	expect := func(id string, seen, want int) {
		t.Helper()
		if got, err := lease(store, id, seen); err != nil || got != want {
			t.Fatalf("%s, which saw %d, has %d, %v; want %d", id, seen, got, err, want)
		}
	}
	expect("a", 0, 1)
	expect("a", 0, 1) // It lost a race, and takes the winner's port.
	if err := store.SetServerPort(t.Context(), 1); !errors.Is(err, db.ErrExists) {
		t.Errorf("giving the server an app's port: %v", err)
	}
	if port, err := store.LeaseServerPort(t.Context(), 0, slices.Values([]int{1, 2})); err != nil || port != 2 {
		t.Errorf("the server has %d, %v", port, err)
	}
	expect("a", 1, 3)
	expect("b", 0, 1)
	berthtest.Must(t, store.DeleteWorkspace(t.Context(), "a"))
	expect("c", 0, 3)
}

func TestFilesArePrivateWhateverTheFolderIsCalled(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "é a?mode=ro#%41")
	berthtest.Must(t, open(t, filepath.Join(dir, "berth.db")).SetServerToken(t.Context(), "token"))
	for name, want := range map[string]fs.FileMode{".": 0o700, "berth.db": 0o600, "berth.db-wal": 0o600, "berth.db-shm": 0o600, "berth.db.lock": 0o600} {
		info, err := os.Stat(filepath.Join(dir, name))
		berthtest.Must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
	}
}

func TestAFileThatIsNotOursIsLeftAsItIs(t *testing.T) {
	newer, other := filepath.Join(t.TempDir(), "berth.db"), filepath.Join(t.TempDir(), "berth.db")
	store := db.New(newer)
	berthtest.Must(t, errors.Join(store.Open(t.Context()), store.Close()))
	raw, err := sql.Open("sqlite", newer)
	berthtest.Must(t, err)
	_, err = raw.Exec("INSERT INTO goose_db_version (version_id, is_applied) SELECT max(version_id) + 1, 1 FROM goose_db_version")
	berthtest.Must(t, errors.Join(err, raw.Close()))
	berthtest.Must(t, os.WriteFile(other, bytes.Repeat([]byte("text\n"), 1000), 0o600))

	for _, path := range []string{newer, other} {
		before, _ := os.ReadFile(path)
		err := open(t, path).Trust(t.Context(), "/repository")
		if err == nil || errors.Is(err, db.ErrTooNew) != (path == newer) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v", err)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
			t.Errorf("the file changed, with %v", err)
		}
	}
}

func TestAnInterruptedFirstRunIsFinished(t *testing.T) {
	path := filepath.Join(t.TempDir(), "berth.db")
	berthtest.Must(t, os.WriteFile(path, nil, 0o600))
	if profile, err := open(t, path).Profile(t.Context(), ""); err != nil || profile.Name != "default" {
		t.Errorf("got %+v, %v", profile, err)
	}
}

func TestAGenerationNeverFalls(t *testing.T) {
	store := open(t, filepath.Join(t.TempDir(), "berth.db"))
	_, err := lease(store, "a", 0)
	berthtest.Must(t, err)
	berthtest.Must(t, store.SaveApplications(t.Context(), "a", []db.Application{{Name: "web", Generation: 5}, {Name: "web", Generation: 2, Status: "late"}}, nil))
	if apps, err := store.Applications(t.Context(), "a"); err != nil || !slices.Equal(apps, []db.Application{{Name: "web", Generation: 5, Status: "late"}}) {
		t.Errorf("got %+v, %v", apps, err)
	}
}
