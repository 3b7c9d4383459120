package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // Registers the driver.

	"github.com/berth/berth/home"
	"github.com/berth/berth/migrations"
)

// ErrTooNew reports a database that a later release has migrated.
var ErrTooNew = errors.New("it was written by a newer berth")

const (
	// The cache is 128 KiB, since any other process's write empties it anyway.
	pragmas = "_txlock=immediate&_busy_timeout=20000&_foreign_keys=1&_synchronous=NORMAL" +
		"&_pragma=journal_size_limit(1048576)&_pragma=cache_size(-128)"
	// maxConns bounds a process's memory.
	maxConns = 4
)

func open(ctx context.Context, path string, asIs bool) (*sql.DB, error) {
	pool, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: pragmas}).String())
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(maxConns)
	pool.SetMaxIdleConns(maxConns)
	if err := prepare(ctx, pool, path, asIs); err != nil {
		pool.Close()
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	return pool, nil
}

// prepare brings the schema up to date. Neither goose nor SQLite's switch to
// WAL is safe beside another process, so both happen under a file lock that
// keeps out even those who only check the version.
func prepare(ctx context.Context, pool *sql.DB, path string, asIs bool) error {
	if asIs {
		if _, err := os.Stat(path); err != nil {
			return ErrNotFound
		}
	}
	lock, err := home.Lock(path+".lock", home.Shared)
	if err != nil {
		return err
	}
	current, err := isCurrent(pool, path)
	lock.Close()
	if current || err != nil {
		return err
	}
	if asIs {
		return ErrNotFound
	}

	if lock, err = home.Lock(path+".lock", home.Exclusive); err != nil {
		return err
	}
	defer lock.Close()
	if current, err := isCurrent(pool, path); current || err != nil {
		return err
	}
	return migrate(ctx, pool, path)
}

// isCurrent checks the version without goose, which would cost every shell
// call a parse of the migrations.
func isCurrent(pool *sql.DB, path string) (bool, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	known, err := fs.Glob(migrations.Files, "*.sql")
	if err != nil {
		return false, err
	}
	var version int
	if pool.QueryRow("SELECT max(version_id) FROM "+goose.DefaultTablename).Scan(&version) != nil {
		// An interrupted first run left no table. If the cause is another,
		// migrating meets it too, and reports it.
		return false, nil
	}
	if version > len(known) {
		return false, fmt.Errorf("%w (format %d; this one knows %d)", ErrTooNew, version, len(known))
	}
	return version == len(known), nil
}

func migrate(ctx context.Context, pool *sql.DB, path string) error {
	// SQLite would make the file world-readable, and copies its mode to the WAL.
	// An existing file is left unopened: closing it would drop SQLite's locks.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return err
	}
	if _, err := pool.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, pool, migrations.Files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}
