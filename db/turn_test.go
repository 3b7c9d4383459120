package db_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
	"github.com/berth/berth/internal/berthtest"
)

func TestAWriterThatFrozeBeforeItsTransactionStopsNoOther(t *testing.T) {
	path := filepath.Join(t.TempDir(), "berth.db")
	store := open(t, path)
	frozen, err := home.Lock(path+".turn", home.Exclusive)
	berthtest.Must(t, err)
	defer frozen.Close()
	for i := range 3 {
		berthtest.Must(t, store.SetServerToken(t.Context(), fmt.Sprint(i)))
	}
	if server, err := store.Server(t.Context()); err != nil || server.Token != "2" {
		t.Errorf("got %+v, %v", server, err)
	}
	if waits := waitsForAFileLock(); waits > 1 {
		t.Errorf("%d threads are left waiting for it", waits)
	}
	frozen.Close()
	berthtest.Eventually(t, "the lock is free again", func() bool {
		if waitsForAFileLock() > 0 {
			return false
		}
		lock, err := home.Lock(path+".turn", home.TryExclusive)
		lock.Close()
		return err == nil
	})
}

func waitsForAFileLock() int {
	stacks := make([]byte, 1<<20)
	return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "home.LockFile(")
}

func TestAWriteBehindOneThatIsStuckGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := open(t, filepath.Join(t.TempDir(), "berth.db"))
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := store.ChangeSettings(t.Context(), "", func(*db.Settings) error {
			if err := store.SetServerToken(cancelled, "late"); !errors.Is(err, context.Canceled) {
				t.Errorf("a cancelled write gave %v", err)
			}
			if err := store.Record(t.Context(), db.Event{}); err == nil || !strings.Contains(err.Error(), "locked") {
				t.Errorf("a patient write gave %v", err)
			}
			return nil
		})
		berthtest.Must(t, err)
		berthtest.Must(t, store.SetServerToken(t.Context(), "next"))
	})
}

func TestALastWriteDoesNotBringADeletedFolderBack(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "state")
	store := open(t, filepath.Join(folder, "berth.db"))
	berthtest.Must(t, store.Open(t.Context()))
	berthtest.Must(t, os.RemoveAll(folder))
	_ = store.SetServerToken(t.Context(), "lost")
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is there: %v", err)
	}
}
