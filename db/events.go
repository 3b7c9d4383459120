package db

import (
	"context"
	"database/sql"
	"time"
)

// keptEvents is how many events the timeline holds, over all workspaces.
const keptEvents = 50_000

// Event is one entry of the timeline.
type Event struct {
	Time time.Time
	// WorkspaceID and Application are empty when the event is about none.
	WorkspaceID string
	Application string
	Kind        string
	Source      string
	Action      string
	Outcome     string
	// Details is a JSON object, already scrubbed.
	Details string
}

// Record appends an event to the timeline.
func (d *DB) Record(ctx context.Context, event Event) error {
	return d.write(ctx, func(tx *sql.Tx) error { return appendEvents(tx, []Event{event}) })
}

// LastEventID grows whenever an event is recorded.
func (d *DB) LastEventID(ctx context.Context) (int64, error) {
	return column[int64]("SELECT coalesce(max(id), 0) FROM events").one(ctx, d, "")
}

func appendEvents(tx *sql.Tx, events []Event) error {
	if len(events) == 0 {
		return nil
	}
	insert, err := tx.Prepare(`
		INSERT INTO events (time, workspace_id, application, kind, source, action, outcome, details)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	for _, e := range events {
		if _, err := insert.Exec(e.Time.UnixMilli(), e.WorkspaceID, e.Application, e.Kind, e.Source, e.Action, e.Outcome, e.Details); err != nil {
			return err
		}
	}
	_, err = tx.Exec("DELETE FROM events WHERE id <= last_insert_rowid() - ?", keptEvents)
	return err
}
