// Package migrations holds the database's schema, as goose migrations.
//
// A released migration is never edited. A supervisor can outlive an upgrade, so
// a new one may only add to the tables that supervisors write.
package migrations

import "embed"

// Files holds the migrations, numbered from 1 with no gaps.
//
//go:embed *.sql
var Files embed.FS
