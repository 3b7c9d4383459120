package db

import (
	"context"
	"database/sql"
	"errors"
)

// Repository is a git repository that a profile has registered.
type Repository struct {
	// ID is never given to another repository.
	ID      int64
	Profile string
	// Path is the real path of the main worktree, or of a bare repository.
	Path       string
	AccountKey string
	Overrides  Overrides
	Clocks     Clocks
}

var repositories = query[Repository]{
	"SELECT id, profile, path, account_key, overrides, auto_commit_push_at, auto_pull_at FROM repositories",
	func(r *Repository) []any {
		return []any{&r.ID, &r.Profile, &r.Path, &r.AccountKey, &r.Overrides, &r.Clocks.CommitPush, &r.Clocks.Pull}
	},
}

// Repositories lists a profile's repositories, oldest first.
func (d *DB) Repositories(ctx context.Context, profile string) ([]Repository, error) {
	return repositories.all(ctx, d, ofProfile+" ORDER BY id", profile)
}

// Repository finds a profile's repository by its id.
func (d *DB) Repository(ctx context.Context, profile string, id int64) (Repository, error) {
	return repositories.one(ctx, d, ofProfile+" AND id = ?2", profile, id)
}

// RepositoryAt finds a profile's repository by its path.
func (d *DB) RepositoryAt(ctx context.Context, profile, path string) (Repository, error) {
	return repositories.one(ctx, d, ofProfile+" AND path = ?2", profile, path)
}

// RegisterRepository is RepositoryAt, adding the repository if need be.
func (d *DB) RegisterRepository(ctx context.Context, profile, path string) (repository Repository, err error) {
	// Every shell command comes here, and a read need not wait for other writers.
	if repository, err = d.RepositoryAt(ctx, profile, path); !errors.Is(err, ErrNotFound) {
		return repository, err
	}
	err = d.write(ctx, func(tx *sql.Tx) (err error) {
		_, err = tx.Exec("INSERT INTO repositories (profile, path) VALUES ("+profileOrActive+", ?2) ON CONFLICT DO NOTHING", profile, path)
		if err != nil {
			return err
		}
		repository, err = first(repositories.within(tx, ofProfile+" AND path = ?2", profile, path))
		return err
	})
	return repository, err
}

// ForgetRepository deletes a repository's record, with all that refers to it.
func (d *DB) ForgetRepository(ctx context.Context, id int64) error {
	return d.exec(ctx, ErrNotFound, "DELETE FROM repositories WHERE id = ?", id)
}

// Tabs lists a profile's open repositories, in the order in which they were opened.
func (d *DB) Tabs(ctx context.Context, profile string) ([]Repository, error) {
	return repositories.all(ctx, d, ofProfile+" AND opened > 0 ORDER BY opened", profile)
}

// SelectedRepository finds the open repository that was selected last.
func (d *DB) SelectedRepository(ctx context.Context, profile string) (Repository, error) {
	return repositories.one(ctx, d, ofProfile+" AND opened > 0 ORDER BY selected DESC LIMIT 1", profile)
}

// SelectRepository selects a repository, and gives it a tab if it has none.
func (d *DB) SelectRepository(ctx context.Context, id int64) error {
	return d.exec(ctx, ErrNotFound, `
		UPDATE repositories SET selected = next, opened = iif(opened > 0, opened, next)
		FROM (SELECT max(selected) + 1 AS next FROM repositories) WHERE id = ?`, id)
}

// CloseTab takes away a repository's tab.
func (d *DB) CloseTab(ctx context.Context, id int64) error {
	return d.exec(ctx, ErrNotFound, "UPDATE repositories SET opened = 0, selected = 0 WHERE id = ?", id)
}
