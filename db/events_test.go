package db_test

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/db"
	"github.com/berth/berth/internal/berthtest"
)

// timeline is a database with the workspaces a and b.
func timeline(t testing.TB) *db.DB {
	store := db.New(filepath.Join(t.TempDir(), "berth.db"))
	t.Cleanup(func() { store.Close() })
	for _, id := range []string{"a", "b"} {
		_, err := store.SaveWorkspace(t.Context(), db.Workspace{ID: id, Name: id})
		berthtest.Must(t, err)
	}
	return store
}

func eventsOf(t *testing.T, store *db.DB, filter db.EventFilter) []db.Event {
	t.Helper()
	filter.Before, filter.Limit = math.MaxInt64, math.MaxInt
	found, err := store.Events(t.Context(), filter)
	berthtest.Must(t, err)
	return found
}

func TestAFloodDisplacesOnlyItsLike(t *testing.T) {
	store := timeline(t)
	click := db.Event{WorkspaceID: "a", Kind: db.CommandEvent, Source: "agent", Action: "desktop_click"}
	quiet := []db.Event{
		{WorkspaceID: "a", Kind: db.StateEvent, Application: "steady"},
		{WorkspaceID: "a", Kind: db.CommandEvent, Source: "agent", Action: "stop_workspace"},
		{WorkspaceID: "a", Kind: db.CommandEvent, Source: "operator", Action: click.Action},
		{WorkspaceID: "b", Kind: db.CommandEvent, Source: "agent", Action: click.Action},
		{WorkspaceID: "b", Kind: db.StateEvent, Application: "loop"},
		{WorkspaceID: "b", Kind: db.AuditEvent},
	}
	all := quiet
	const floods, rounds = 4, 700
	for i := range rounds {
		varied := fmt.Sprint(i)
		all = append(all, click,
			db.Event{WorkspaceID: "a", Kind: db.StateEvent, Application: "loop"},
			db.Event{WorkspaceID: "a", Kind: db.AuditEvent, Application: varied, Source: varied, Action: varied},
			db.Event{WorkspaceID: "unknown " + varied, Kind: db.CommandEvent, Source: "agent", Action: "start_workspace"})
	}
	all = all[:len(all)/256*256] // It ends on a pruning.
	berthtest.Must(t, store.SaveApplications(t.Context(), "a", nil, all))

	kept := eventsOf(t, store, db.EventFilter{})
	if len(kept) != len(quiet)+floods*db.KeptEvents {
		t.Fatalf("%d events are kept", len(kept))
	}
	if kept[len(quiet)-1].ID != int64(len(quiet)) || kept[len(quiet)].ID != int64(len(all)-floods*db.KeptEvents+1) {
		t.Errorf("want the quiet events and the newest of each flood, got %+v", kept[:len(quiet)+1])
	}
}

func TestAnEventsIDIsNeverUsedAgain(t *testing.T) {
	store := timeline(t)
	berthtest.Must(t, store.Record(t.Context(), db.Event{WorkspaceID: "a"}))
	berthtest.Must(t, store.DeleteWorkspace(t.Context(), "a"))
	berthtest.Must(t, store.Record(t.Context(), db.Event{WorkspaceID: "b", Details: strings.Repeat(" ", db.MaxDetailBytes) + "{}"}))
	if got := eventsOf(t, store, db.EventFilter{}); len(got) != 1 || got[0].ID != 2 || got[0].Details != `{"truncated":true}` {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkRecord(b *testing.B) {
	store := timeline(b)
	for b.Loop() {
		berthtest.Must(b, store.Record(b.Context(), db.Event{WorkspaceID: "a", Kind: db.CommandEvent, Details: `{"x":1,"y":2}`}))
	}
}
