// Package db is berth's one record: a SQLite file that many processes use at
// once. All SQL lives here, and each exported method owns its transaction.
package db

import (
	"context"
	"database/sql"
	"errors"
	"sync"
)

// Errors that callers tell apart.
var (
	ErrNotFound = errors.New("not found")
	ErrExists   = errors.New("already exists")
)

// DB is the database. It is opened on first use, so a call that needs no state
// neither pays for it nor creates it.
type DB struct {
	path string

	mu   sync.Mutex
	pool *sql.DB
	asIs bool
	// statements maps a text to its *sql.Stmt. No text holds a value, so they are few.
	statements sync.Map
	turns      turns
}

// New returns the database at path.
func New(path string) *DB {
	return &DB{path: path, turns: turns{path: path + ".turn", taken: make(chan struct{}, 1)}}
}

// Open opens the database now, creating or migrating it if need be.
func (d *DB) Open(ctx context.Context) error {
	_, err := d.conn(ctx)
	return err
}

// LeaveAsIs keeps the database from being created or migrated. If it would have
// to be, every method fails with ErrNotFound.
func (d *DB) LeaveAsIs() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.asIs = true
}

// Close closes the database if it was opened.
func (d *DB) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pool == nil {
		return nil
	}
	pool := d.pool
	d.pool = nil
	d.statements.Clear()
	return pool.Close()
}

func (d *DB) conn(ctx context.Context) (_ *sql.DB, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pool == nil {
		d.pool, err = open(context.WithoutCancel(ctx), d.path, d.asIs)
	}
	return d.pool, err
}

// prepared keeps a statement, since parsing a small one takes longer than running it.
func (d *DB) prepared(ctx context.Context, text string) (*sql.Stmt, error) {
	if kept, found := d.statements.Load(text); found {
		return kept.(*sql.Stmt), nil
	}
	pool, err := d.conn(ctx)
	if err != nil {
		return nil, err
	}
	statement, err := pool.Prepare(text)
	if err != nil {
		return nil, err
	}
	kept, late := d.statements.LoadOrStore(text, statement)
	if late {
		statement.Close()
	}
	return kept.(*sql.Stmt), nil
}

// inTurn runs fn when it is this writer's turn. fn must not ask for another.
func (d *DB) inTurn(ctx context.Context, fn func(*sql.DB) error) error {
	pool, err := d.conn(ctx)
	if err != nil {
		return err
	}
	end, err := d.turns.take(ctx)
	if err != nil {
		return err
	}
	defer end()
	return fn(pool)
}

// write runs fn in a transaction that holds the write lock from its start.
func (d *DB) write(ctx context.Context, fn func(*sql.Tx) error) error {
	return d.inTurn(ctx, func(pool *sql.DB) error {
		tx, err := pool.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		if err := fn(tx); err != nil {
			_ = tx.Rollback() // The first error is the one that explains.
			return err
		}
		return tx.Commit()
	})
}

// exec runs one statement, and returns ifNone when it changes no row.
func (d *DB) exec(ctx context.Context, ifNone error, statement string, args ...any) error {
	return d.inTurn(ctx, func(pool *sql.DB) error {
		result, err := pool.ExecContext(ctx, statement, args...)
		return changed(result, err, ifNone)
	})
}

func changed(result sql.Result, err, ifNone error) error {
	if err != nil {
		return err
	}
	if rows, err := result.RowsAffected(); err != nil || rows > 0 {
		return err
	}
	return ifNone
}

// query is a SELECT, and the fields of a T that its columns fill.
type query[T any] struct {
	text   string
	fields func(*T) []any
}

// all runs the query, with a further clause, outside any transaction.
func (q query[T]) all(ctx context.Context, d *DB, clause string, args ...any) ([]T, error) {
	statement, err := d.prepared(ctx, q.text+" "+clause)
	if err != nil {
		return nil, err
	}
	// Reads take microseconds; watching for cancellation would cost more.
	return q.scan(statement.Query(args...))
}

// one is all for a single row. It fails with ErrNotFound when there is none.
func (q query[T]) one(ctx context.Context, d *DB, clause string, args ...any) (T, error) {
	return first(q.all(ctx, d, clause, args...))
}

// within is all, inside a transaction.
func (q query[T]) within(tx *sql.Tx, clause string, args ...any) ([]T, error) {
	return q.scan(tx.Query(q.text+" "+clause, args...))
}

func (q query[T]) scan(rows *sql.Rows, err error) ([]T, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	found := []T{}
	for rows.Next() {
		var row T
		if err := rows.Scan(q.fields(&row)...); err != nil {
			return nil, err
		}
		found = append(found, row)
	}
	return found, rows.Err()
}

func first[T any](rows []T, err error) (row T, _ error) {
	if err != nil {
		return row, err
	}
	if len(rows) == 0 {
		return row, ErrNotFound
	}
	return rows[0], nil
}

// column is a query for a single column.
func column[T any](text string) query[T] {
	return query[T]{text, func(value *T) []any { return []any{value} }}
}
