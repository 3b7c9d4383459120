package db

import (
	"context"
	"database/sql"
	"fmt"
)

// Workspace is a folder that berth has met.
type Workspace struct {
	ID          string
	Name        string
	Path        string
	DisplayName string
	// BranchLabel is shown in place of the branch, when the manifest sets one.
	BranchLabel string
	AuditKey    string
}

var workspaces = query[Workspace]{
	"SELECT id, name, path, display_name, branch_label, audit_key FROM workspaces",
	func(w *Workspace) []any {
		return []any{&w.ID, &w.Name, &w.Path, &w.DisplayName, &w.BranchLabel, &w.AuditKey}
	},
}

// Workspaces lists the workspaces by name.
func (d *DB) Workspaces(ctx context.Context) ([]Workspace, error) {
	return workspaces.all(ctx, d, "ORDER BY name")
}

// Workspace finds a workspace by its id or, failing that, its name.
func (d *DB) Workspace(ctx context.Context, idOrName string) (Workspace, error) {
	return workspaces.one(ctx, d, "WHERE id = coalesce((SELECT id FROM workspaces WHERE id = ?1), (SELECT id FROM workspaces WHERE name = ?1))", idOrName)
}

// SaveWorkspace adds a workspace, numbering its name if another has it. For
// one that exists it changes the labels alone. It returns what is stored.
func (d *DB) SaveWorkspace(ctx context.Context, w Workspace) (saved Workspace, err error) {
	err = d.write(ctx, func(tx *sql.Tx) (err error) {
		name := w.Name
		for n := 2; ; n++ {
			_, err := tx.Exec(`
				INSERT INTO workspaces (id, name, path, display_name, branch_label, audit_key) VALUES (?, ?, ?, ?, ?, ?)
				ON CONFLICT (id) DO UPDATE SET display_name = excluded.display_name, branch_label = excluded.branch_label
				ON CONFLICT (name) DO NOTHING`,
				w.ID, name, w.Path, w.DisplayName, w.BranchLabel, w.AuditKey)
			if err != nil {
				return err
			}
			if rows, err := workspaces.within(tx, "WHERE id = ?", w.ID); err != nil || len(rows) > 0 {
				saved, err = first(rows, err)
				return err
			}
			name = fmt.Sprintf("%s-%d", w.Name, n)
		}
	})
	return saved, err
}

// DeleteWorkspace forgets a workspace, with its applications, ports and events.
func (d *DB) DeleteWorkspace(ctx context.Context, id string) error {
	return d.write(ctx, func(tx *sql.Tx) error {
		if _, err := tx.Exec("DELETE FROM events WHERE workspace_id = ?", id); err != nil {
			return err
		}
		_, err := tx.Exec("DELETE FROM workspaces WHERE id = ?", id)
		return err
	})
}
