package db

import "context"

// Grant lets agents do the named thing in a repository.
func (d *DB) Grant(ctx context.Context, repositoryID int64, name string) error {
	return d.exec(ctx, nil, "INSERT INTO grants (repository_id, name) VALUES (?, ?) ON CONFLICT DO NOTHING", repositoryID, name)
}

// RevokeGrant undoes Grant, whatever follows the name after a space.
func (d *DB) RevokeGrant(ctx context.Context, repositoryID int64, name string) error {
	return d.exec(ctx, nil, "DELETE FROM grants WHERE repository_id = ?1 AND (name = ?2 OR name GLOB ?2 || ' *')", repositoryID, name)
}

// Granted reports whether Grant is in force.
func (d *DB) Granted(ctx context.Context, repositoryID int64, name string) (bool, error) {
	return column[bool]("SELECT count(*) FROM grants").one(ctx, d, "WHERE repository_id = ? AND name = ?", repositoryID, name)
}
