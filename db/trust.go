package db

import (
	"context"
	"database/sql"
	"time"
)

// Trust lets agents start apps in the repository that path stands for.
func (d *DB) Trust(ctx context.Context, path string) error {
	// Every "up" comes here, and a read need not wait for other writers.
	if trusted, err := d.Trusted(ctx, path); trusted || err != nil {
		return err
	}
	return d.write(ctx, func(tx *sql.Tx) error {
		if _, err := tx.Exec("DELETE FROM agent_clones WHERE path || '/.git' = ?", path); err != nil {
			return err
		}
		_, err := tx.Exec("INSERT INTO trust (path, trusted_at) VALUES (?, ?) ON CONFLICT DO NOTHING", path, time.Now().UnixMilli())
		return err
	})
}

// Distrust undoes Trust.
func (d *DB) Distrust(ctx context.Context, path string) error {
	return d.exec(ctx, nil, "DELETE FROM trust WHERE path = ?", path)
}

// Trusted reports whether Trust is in force for path.
func (d *DB) Trusted(ctx context.Context, path string) (bool, error) {
	return column[bool]("SELECT count(*) FROM trust").one(ctx, d, "WHERE path = ?", path)
}

// MarkAgentClone records that an agent has cloned to path. What was trusted or
// registered there before is gone, and the clone inherits nothing of it.
func (d *DB) MarkAgentClone(ctx context.Context, path string) error {
	return d.write(ctx, func(tx *sql.Tx) error {
		for _, table := range []string{"trust", "repositories", "agent_clones"} {
			if _, err := tx.Exec("DELETE FROM "+table+" WHERE instr(path || '/', ? || '/') = 1", path); err != nil {
				return err
			}
		}
		_, err := tx.Exec("INSERT INTO agent_clones (path) VALUES (?)", path)
		return err
	})
}

// InAgentClone reports whether path lies in an agent's clone that the operator
// has never trusted.
func (d *DB) InAgentClone(ctx context.Context, path string) (bool, error) {
	return column[bool]("SELECT count(*) > 0 FROM agent_clones").one(ctx, d, "WHERE instr(? || '/', path || '/') = 1", path)
}
