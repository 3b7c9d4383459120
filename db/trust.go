package db

import (
	"context"
	"time"
)

// Trust lets agents start apps in the repository that path stands for.
func (d *DB) Trust(ctx context.Context, path string) error {
	// Every "up" comes here, and a read need not wait for other writers.
	if trusted, err := d.Trusted(ctx, path); trusted || err != nil {
		return err
	}
	return d.exec(ctx, nil, "INSERT INTO trust (path, trusted_at) VALUES (?, ?) ON CONFLICT DO NOTHING", path, time.Now().UnixMilli())
}

// Distrust undoes Trust.
func (d *DB) Distrust(ctx context.Context, path string) error {
	return d.exec(ctx, nil, "DELETE FROM trust WHERE path = ?", path)
}

// Trusted reports whether Trust is in force for path.
func (d *DB) Trusted(ctx context.Context, path string) (bool, error) {
	return column[bool]("SELECT count(*) FROM trust").one(ctx, d, "WHERE path = ?", path)
}
