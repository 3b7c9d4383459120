package db

import (
	"context"
	"database/sql"
)

// Application is what a supervisor last recorded about an app.
type Application struct {
	Name string
	// Position is the app's place in the manifest; not valid once it is dropped.
	Position   sql.Null[int]
	Generation int64
	// Fingerprint stands for everything that the last launch was given.
	Fingerprint string
	// Status is the app as users see it, in JSON.
	Status string
}

var applications = query[Application]{
	"SELECT name, position, generation, fingerprint, status FROM applications",
	func(a *Application) []any {
		return []any{&a.Name, &a.Position, &a.Generation, &a.Fingerprint, &a.Status}
	},
}

// Applications lists a workspace's apps in manifest order, dropped ones first.
func (d *DB) Applications(ctx context.Context, workspaceID string) ([]Application, error) {
	return applications.all(ctx, d, "WHERE workspace_id = ? ORDER BY position", workspaceID)
}

// SaveApplications records apps that changed, and the events that changed them.
func (d *DB) SaveApplications(ctx context.Context, workspaceID string, apps []Application, events []Event) error {
	return d.write(ctx, func(tx *sql.Tx) error {
		upsert, err := tx.Prepare(`
			INSERT INTO applications (workspace_id, name, position, generation, fingerprint, status) VALUES (?, ?, ?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET position = excluded.position, generation = max(generation, excluded.generation),
				fingerprint = excluded.fingerprint, status = excluded.status`)
		if err != nil {
			return err
		}
		defer upsert.Close()
		for _, a := range apps {
			if _, err := upsert.Exec(workspaceID, a.Name, a.Position, a.Generation, a.Fingerprint, a.Status); err != nil {
				return err
			}
		}
		return appendEvents(tx, events)
	})
}
