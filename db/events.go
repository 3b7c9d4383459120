package db

import (
	"context"
	"database/sql"
	"time"
)

// The kinds of event.
const (
	StateEvent   = "state"
	CommandEvent = "command"
	AuditEvent   = "audit"
)

const (
	// KeptEvents is how many events each lane of each workspace is sure to keep.
	KeptEvents = 500
	// pruneEvery leaves most appends a single INSERT. It is also by how many
	// events the whole table can exceed what its lanes keep.
	pruneEvery = 256
	// MaxDetailBytes bounds an event's details. Longer ones are left out.
	MaxDetailBytes = 16 << 10
)

// Event is one entry of the timeline.
type Event struct {
	// ID is given by the database, and only grows.
	ID   int64
	Time time.Time
	// WorkspaceID and Application are empty when the event is about none.
	WorkspaceID string
	Application string
	Kind        string
	// Category is the kind that a browser gave its audit event.
	Category string
	Source   string
	Action   string
	Outcome  string
	// Details is a JSON object, already scrubbed.
	Details string
}

// lane names the events that this one may displace. Nothing that a browser
// chooses is part of it, so the lanes are as few as the apps and the commands.
func (e Event) lane() string {
	switch e.Kind {
	case StateEvent:
		return e.Kind + " " + e.Application
	case CommandEvent:
		return e.Kind + " " + e.Source + " " + e.Action
	}
	return e.Kind
}

// Record appends an event to the timeline. One about a workspace that is not
// stored is filed under none, since nothing would ever remove its lane.
func (d *DB) Record(ctx context.Context, event Event) error {
	insert, err := d.prepared(ctx, insertEvent)
	if err != nil {
		return err
	}
	// One statement needs no transaction of ours.
	return d.inTurn(ctx, func(pool *sql.DB) error { return insertEvents(pool, insert, event) })
}

const insertEvent = `
	INSERT INTO events (workspace_id, lane, time, application, kind, category, source, action, outcome, details)
	VALUES (coalesce((SELECT id FROM workspaces WHERE id = ?), ''), ?, ?, ?, ?, ?, ?, ?, ?, ?)`

func appendEvents(tx *sql.Tx, events []Event) error {
	if len(events) == 0 {
		return nil
	}
	insert, err := tx.Prepare(insertEvent)
	if err != nil {
		return err
	}
	defer insert.Close()
	return insertEvents(tx, insert, events...)
}

// executor is the pool or a transaction.
type executor interface {
	Exec(statement string, args ...any) (sql.Result, error)
}

func insertEvents(in executor, insert *sql.Stmt, events ...Event) error {
	for _, e := range events {
		if len(e.Details) > MaxDetailBytes {
			e.Details = `{"truncated":true}`
		}
		result, err := insert.Exec(e.WorkspaceID, e.lane(), e.Time.UnixMilli(), e.Application, e.Kind, e.Category, e.Source, e.Action, e.Outcome, e.Details)
		if err != nil {
			return err
		}
		id, err := result.LastInsertId()
		if err == nil && id%pruneEvery == 0 {
			err = pruneLanes(in, id-pruneEvery)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pruneLanes cuts back each lane that has gained an event after the given one.
func pruneLanes(in executor, after int64) error {
	_, err := in.Exec(`
		DELETE FROM events WHERE id IN (
			SELECT old.id FROM (SELECT DISTINCT workspace_id, lane FROM events NOT INDEXED WHERE id > ?) AS grown
			CROSS JOIN events AS old USING (workspace_id, lane)
			WHERE old.id <= (SELECT id FROM events WHERE workspace_id = grown.workspace_id AND lane = grown.lane ORDER BY id DESC LIMIT 1 OFFSET ?)
		)`, after, KeptEvents)
	return err
}

// LastEventID is the id of the newest event.
func (d *DB) LastEventID(ctx context.Context) (int64, error) {
	return column[int64]("SELECT coalesce(max(id), 0) FROM events").one(ctx, d, "")
}

// LastChangeID is LastEventID without audit events, which change no workspace.
func (d *DB) LastChangeID(ctx context.Context) (int64, error) {
	return column[int64]("SELECT coalesce((SELECT id FROM events WHERE kind != ? ORDER BY id DESC LIMIT 1), 0)").one(ctx, d, "", AuditEvent)
}

// EventFilter picks events. An empty text picks them all.
type EventFilter struct {
	WorkspaceID, Application, Kind string
	// Only the ids between After and Before are picked.
	After, Before int64
	NewestFirst   bool
	Limit         int
}

var events = query[Event]{
	"SELECT id, time, workspace_id, application, kind, category, source, action, outcome, details FROM events",
	func(e *Event) []any {
		return []any{&e.ID, (*eventTime)(&e.Time), &e.WorkspaceID, &e.Application, &e.Kind, &e.Category, &e.Source, &e.Action, &e.Outcome, &e.Details}
	},
}

// Events lists events by id. A command is about the apps that its arguments name.
func (d *DB) Events(ctx context.Context, f EventFilter) ([]Event, error) {
	clause := "WHERE id > ?1 AND id < ?2 AND ?3 IN ('', kind)"
	if f.WorkspaceID != "" {
		clause += " AND workspace_id = ?4"
	}
	if f.Application != "" {
		clause += ` AND CASE kind WHEN 'command' THEN EXISTS (
			SELECT 1 FROM json_tree(details) WHERE (fullkey = '$.application' OR path = '$.applications') AND atom = ?5 COLLATE NOCASE
		) ELSE application = ?5 COLLATE NOCASE END`
	}
	clause += " ORDER BY id"
	if f.NewestFirst {
		clause += " DESC"
	}
	return events.all(ctx, d, clause+" LIMIT ?6", f.After, f.Before, f.Kind, f.WorkspaceID, f.Application, f.Limit)
}

type eventTime time.Time

func (t *eventTime) Scan(milliseconds any) error {
	*t = eventTime(time.UnixMilli(milliseconds.(int64)).UTC()) // The column is a strict INTEGER.
	return nil
}

// AuditedWorkspace returns the id of the workspace that has this audit key.
func (d *DB) AuditedWorkspace(ctx context.Context, key string) (string, error) {
	return column[string]("SELECT id FROM workspaces").one(ctx, d, "WHERE audit_key = ?", key)
}
