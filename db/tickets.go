package db

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// TicketTarget is what a ticket gives access to. Its kind says which of the
// other fields are set.
type TicketTarget struct {
	Kind        string
	WorkspaceID string
	Slot
	// Site names the origin that belongs to the target alone.
	Site string
}

// Ticket is a ticket or, once it is redeemed, the session that it yielded.
type Ticket struct {
	ID   string
	Hash []byte
	TicketTarget
	Issuer string
	// IssuedAt and ExpiresAt are Unix milliseconds.
	IssuedAt, ExpiresAt int64
	Redeemed            bool
}

var tickets = query[Ticket]{
	"SELECT id, hash, kind, coalesce(workspace_id, ''), application, slot, site, issuer, issued_at, expires_at, redeemed FROM tickets",
	func(t *Ticket) []any {
		return []any{&t.ID, &t.Hash, &t.Kind, &t.WorkspaceID, &t.Application, &t.Name, &t.Site, &t.Issuer, &t.IssuedAt, &t.ExpiresAt, &t.Redeemed}
	},
}

// AddTicket stores a ticket, and deletes all that had expired by its issue.
func (d *DB) AddTicket(ctx context.Context, t Ticket) error {
	return d.write(ctx, func(tx *sql.Tx) error {
		if _, err := tx.Exec("DELETE FROM tickets WHERE expires_at <= ?", t.IssuedAt); err != nil {
			return err
		}
		_, err := tx.Exec(`
			INSERT INTO tickets (id, hash, kind, workspace_id, application, slot, site, issuer, issued_at, expires_at)
			VALUES (?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?)`,
			t.ID, t.Hash, t.Kind, t.WorkspaceID, t.Application, t.Name, t.Site, t.Issuer, t.IssuedAt, t.ExpiresAt)
		return err
	})
}

// Tickets lists the tickets and sessions that have not expired, oldest first.
func (d *DB) Tickets(ctx context.Context) ([]Ticket, error) {
	return tickets.all(ctx, d, "WHERE expires_at > ? ORDER BY issued_at, id", time.Now().UnixMilli())
}

// UnusedTicket finds a ticket that can still be redeemed.
func (d *DB) UnusedTicket(ctx context.Context, hash []byte) (Ticket, error) {
	return tickets.one(ctx, d, "WHERE hash = ? AND NOT redeemed AND expires_at > ?", hash, time.Now().UnixMilli())
}

// RedeemTicket turns an unused ticket into a session with the given hash and
// expiry. For all but the first caller it fails with ErrNotFound.
func (d *DB) RedeemTicket(ctx context.Context, session Ticket) error {
	return d.exec(ctx, ErrNotFound, "UPDATE tickets SET redeemed = 1, hash = ?, expires_at = ? WHERE id = ? AND NOT redeemed",
		session.Hash, session.ExpiresAt, session.ID)
}

// DeleteTickets deletes tickets and sessions, and returns those that had not
// expired. An empty id or workspace matches any.
func (d *DB) DeleteTickets(ctx context.Context, id, workspaceID string) (deleted []Ticket, err error) {
	const matching = "WHERE ?1 IN ('', id) AND ?2 IN ('', workspace_id)"
	err = d.write(ctx, func(tx *sql.Tx) (err error) {
		deleted, err = tickets.within(tx, matching+" AND expires_at > ?3 ORDER BY issued_at, id", id, workspaceID, time.Now().UnixMilli())
		if err == nil {
			_, err = tx.Exec("DELETE FROM tickets "+matching, id, workspaceID)
		}
		return err
	})
	return deleted, err
}

// DeleteTicketsOfKind deletes all tickets and sessions of one kind.
func (d *DB) DeleteTicketsOfKind(ctx context.Context, kind string) error {
	return d.exec(ctx, nil, "DELETE FROM tickets WHERE kind = ?", kind)
}

// HostLabel is the first label of the host name of an app's port.
type HostLabel struct {
	Slot
	Label string
}

// LabelledPort is a leased port that has a host label.
type LabelledPort struct {
	HostLabel
	WorkspaceName string
}

var labelledPorts = query[LabelledPort]{
	`SELECT application, slot, label, name FROM host_labels
	JOIN port_allocations USING (workspace_id, application, slot) JOIN workspaces ON id = workspace_id`,
	func(p *LabelledPort) []any { return []any{&p.Application, &p.Name, &p.Label, &p.WorkspaceName} },
}

// LabelledPort finds one of a workspace's ports by its present number.
func (d *DB) LabelledPort(ctx context.Context, workspaceID string, port int) (LabelledPort, error) {
	return labelledPorts.one(ctx, d, "WHERE workspace_id = ? AND port = ?", workspaceID, port)
}

// AddHostLabels gives each slot that has no label the one proposed, with a
// number added if another slot has that.
func (d *DB) AddHostLabels(ctx context.Context, workspaceID string, proposed []HostLabel) error {
	return d.write(ctx, func(tx *sql.Tx) error {
		for _, p := range proposed {
			for n, label := 2, p.Label; ; n, label = n+1, fmt.Sprintf("%s-%d", p.Label, n) {
				result, err := tx.Exec(`
					INSERT INTO host_labels (workspace_id, application, slot, label) VALUES (?, ?, ?, ?)
					ON CONFLICT (workspace_id, application, slot) DO UPDATE SET label = label
					ON CONFLICT DO NOTHING`, workspaceID, p.Application, p.Name, label)
				if err != nil {
					return err
				}
				if changed, _ := result.RowsAffected(); changed > 0 { // SQLite always knows.
					break
				}
			}
		}
		return nil
	})
}

// Public is where the running server is reached from other machines. Each field
// is empty unless the operator gave it.
type Public struct {
	URL string
	// AppsHost is the domain under which apps have their origins, with any port.
	AppsHost string
}

var public = query[Public]{"SELECT public_url, apps_host FROM machine", func(p *Public) []any { return []any{&p.URL, &p.AppsHost} }}

// Public returns what SetPublic last stored.
func (d *DB) Public(ctx context.Context) (Public, error) { return public.one(ctx, d, "") }

// SetPublic stores the server's public addresses.
func (d *DB) SetPublic(ctx context.Context, p Public) error {
	return d.exec(ctx, nil, "UPDATE machine SET public_url = ?1, apps_host = ?2 WHERE (public_url, apps_host) != (?1, ?2)", p.URL, p.AppsHost)
}
