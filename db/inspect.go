package db

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
)

// Inspect opens an existing database for reading only, and checks that it is
// whole and not too new. Unlike New, it neither migrates nor makes a file.
func Inspect(ctx context.Context, path string) (*DB, error) {
	// With no log, nobody has it open, and a reader would leave one behind.
	options := "immutable=1"
	if _, err := os.Stat(path + "-wal"); err == nil {
		options = "_busy_timeout=2000"
	}
	pool, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&" + options}).String())
	if err != nil {
		return nil, err
	}
	var verdict string
	if err = pool.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err == nil && verdict != "ok" {
		err = fmt.Errorf("it is damaged: %q", verdict)
	}
	if err == nil {
		_, err = isCurrent(pool, path)
	}
	if err != nil {
		pool.Close()
		return nil, err
	}
	inspected := New(path)
	inspected.pool = pool
	return inspected, nil
}
