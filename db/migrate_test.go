package db_test

import (
	"database/sql"
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/berth/berth/db"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/migrations"
)

func TestEveryEarlierFormatOpensWithItsRows(t *testing.T) {
	formats, err := fs.Glob(migrations.Files, "*.sql")
	berthtest.Must(t, err)
	for format := 1; format < len(formats); format++ {
		t.Run(fmt.Sprint(format), func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "berth.db")
			old, err := sql.Open("sqlite", path)
			berthtest.Must(t, err)
			provider, err := goose.NewProvider(goose.DialectSQLite3, old, migrations.Files)
			berthtest.Must(t, err)
			_, err = provider.UpTo(t.Context(), int64(format))
			berthtest.Must(t, err)
			_, err = old.Exec(`
				INSERT INTO workspaces VALUES ('a', 'shop', '/shop', 'Shop', '', 'key');
				INSERT INTO port_allocations VALUES ('a', 'web', 'PORT', 12345);
				INSERT INTO events (time, workspace_id, application, kind, source, action, outcome, details)
				VALUES (1, 'a', 'web', 'state', 'supervisor', 'Running', 'ok', '{}')`)
			berthtest.Must(t, err)
			berthtest.Must(t, old.Close())

			store := open(t, path)
			if leases, err := store.Leases(t.Context(), "a"); err != nil || leases[db.Slot{Application: "web", Name: "PORT"}] != 12345 {
				t.Errorf("the leases are %v, %v", leases, err)
			}
			if events := eventsOf(t, store, db.EventFilter{WorkspaceID: "a"}); len(events) != 1 || events[0].Action != "Running" {
				t.Errorf("the events are %+v", events)
			}
		})
	}
}
