package db

import (
	"context"
	"database/sql"
	"errors"
	"iter"
)

// ErrNoPorts reports that every candidate port is leased.
var ErrNoPorts = errors.New("no port is free")

// Slot is what a port is leased to within a workspace.
type Slot struct {
	Application string
	// Name is the port's variable, or its position when it has none.
	Name string
}

// Lease is a port that belongs to a slot.
type Lease struct {
	WorkspaceID string
	Slot
	Port int
}

var leases = query[Lease]{
	"SELECT workspace_id, application, slot, port FROM port_allocations",
	func(l *Lease) []any { return []any{&l.WorkspaceID, &l.Application, &l.Name, &l.Port} },
}

// AllLeases lists the leases of every workspace.
func (d *DB) AllLeases(ctx context.Context) ([]Lease, error) {
	return leases.all(ctx, d, "ORDER BY workspace_id, application, slot")
}

// Leases returns a workspace's ports.
func (d *DB) Leases(ctx context.Context, workspaceID string) (map[Slot]int, error) {
	return bySlot(leases.all(ctx, d, "WHERE workspace_id = ?", workspaceID))
}

// Lease gives each slot the next candidate that nobody has, and returns all of
// the workspace's ports. wanted maps a slot to the port that the caller saw it
// have, or 0; a slot that another process has changed since keeps that change.
func (d *DB) Lease(ctx context.Context, workspaceID string, wanted map[Slot]int, candidates iter.Seq[int]) (ports map[Slot]int, err error) {
	next, stop := iter.Pull(candidates)
	defer stop()
	err = d.write(ctx, func(tx *sql.Tx) (err error) {
		if ports, err = bySlot(leases.within(tx, "WHERE workspace_id = ?", workspaceID)); err != nil {
			return err
		}
		take, err := tx.Prepare(`
			INSERT INTO port_allocations (workspace_id, application, slot, port)
			SELECT ?1, ?2, ?3, ?4 FROM machine
			WHERE server_port != ?4 AND NOT EXISTS (SELECT 1 FROM port_allocations WHERE port = ?4)
			ON CONFLICT DO UPDATE SET port = ?4`)
		if err != nil {
			return err
		}
		defer take.Close()
		for slot, seen := range wanted {
			if ports[slot] != seen {
				continue
			}
			ports[slot], err = firstTaken(next, func(port int) (sql.Result, error) {
				return take.Exec(workspaceID, slot.Application, slot.Name, port)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return ports, err
}

// LeaseServerPort returns the server's port. If that is still seen, which may
// be 0, it first moves to the next candidate that no app has.
func (d *DB) LeaseServerPort(ctx context.Context, seen int, candidates iter.Seq[int]) (port int, err error) {
	next, stop := iter.Pull(candidates)
	defer stop()
	err = d.write(ctx, func(tx *sql.Tx) error {
		current, err := first(server.within(tx, ""))
		if port = current.Port; err != nil || port != seen {
			return err
		}
		port, err = firstTaken(next, func(port int) (sql.Result, error) { return tx.Exec(setServerPort, port) })
		return err
	})
	return port, err
}

// firstTaken returns the first candidate for which take changes a row.
func firstTaken(next func() (int, bool), take func(port int) (sql.Result, error)) (int, error) {
	for port, ok := next(); ok; port, ok = next() {
		result, err := take(port)
		if err != nil {
			return 0, err
		}
		if changed, err := result.RowsAffected(); changed > 0 || err != nil {
			return port, err
		}
	}
	return 0, ErrNoPorts
}

func bySlot(rows []Lease, err error) (map[Slot]int, error) {
	ports := make(map[Slot]int, len(rows))
	for _, lease := range rows {
		ports[lease.Slot] = lease.Port
	}
	return ports, err
}
