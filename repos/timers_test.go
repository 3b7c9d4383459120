package repos

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
	"github.com/berth/berth/internal/berthtest"
)

func TestTimersThatAreDueTogetherStartInShares(t *testing.T) {
	dir, ctx := home.Dir(t.TempDir()), t.Context()
	store := db.New(dir.Database())
	defer store.Close()
	var imported []Exported
	for i := range startsPerLook + 3 {
		imported = append(imported, Exported{Path: fmt.Sprintf("%s/missing-%d", dir, i), Overrides: db.Overrides{AutoPullEnabled: new(true)}})
	}
	berthtest.Must(t, Import(ctx, store, "", imported))

	enabled := time.Now()
	due := enabled.Add(time.Hour)
	for _, look := range []struct {
		at      time.Time
		waiting int
	}{{enabled, len(imported)}, {due, 3}, {due, 0}} {
		var runs sync.WaitGroup
		New(dir, store, nil).startDue(ctx, nil, look.at, &runs)
		runs.Wait()
		all, err := store.Repositories(ctx, "")
		berthtest.Must(t, err)
		if waiting := slices.DeleteFunc(all, func(r db.Repository) bool { return r.Clocks.Pull != enabled.UnixMilli() }); len(waiting) != look.waiting {
			t.Errorf("%d timers wait, want %d", len(waiting), look.waiting)
		}
	}
}
