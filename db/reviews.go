package db

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// ReviewState is how far a review has come.
type ReviewState string

// The states. Only a pending review can be approved or rejected.
const (
	ReviewPending  ReviewState = "pending"
	ReviewApproved ReviewState = "approved"
	ReviewRejected ReviewState = "rejected"
	ReviewExpired  ReviewState = "expired"
	ReviewFailed   ReviewState = "failed"
	ReviewUnknown  ReviewState = "unknown"
)

// The limits on a profile's reviews.
const (
	ReviewLife        = 24 * time.Hour
	MaxPendingReviews = 100
	keptReviews       = 500
)

// ErrTooManyReviews reports that MaxPendingReviews are pending.
var ErrTooManyReviews = errors.New("too many reviews are pending")

// Review is a write that waits, or waited, for the operator.
type Review struct {
	ID    string
	State ReviewState
	// Created and Expires are Unix milliseconds.
	Created, Expires int64
	// Proposal and Outcome are JSON.
	Proposal, Outcome string
}

const isPending = "(state = 'pending' AND expires_at > unixepoch('subsec') * 1000)"

var reviews = query[Review]{
	"SELECT id, iif(state = 'pending' AND NOT " + isPending + ", 'expired', state), created_at, expires_at, proposal, outcome FROM reviews",
	func(r *Review) []any { return []any{&r.ID, &r.State, &r.Created, &r.Expires, &r.Proposal, &r.Outcome} },
}

// Reviews lists a profile's reviews, oldest first. The empty name means the active profile.
func (d *DB) Reviews(ctx context.Context, profile string) ([]Review, error) {
	return reviews.all(ctx, d, ofProfile+" ORDER BY rowid", profile)
}

// PendingReviews is Reviews for those that wait. It reads none of the stored responses.
func (d *DB) PendingReviews(ctx context.Context, profile string) ([]Review, error) {
	return reviews.all(ctx, d, ofProfile+" AND "+isPending+" ORDER BY rowid", profile)
}

// Review finds one of a profile's reviews.
func (d *DB) Review(ctx context.Context, profile, id string) (Review, error) {
	return reviews.one(ctx, d, ofProfile+" AND id = ?2", profile, id)
}

// Propose stores a pending review under newID, unless the same proposal is
// pending already, and returns the id that it has. It drops the oldest settled ones.
func (d *DB) Propose(ctx context.Context, profile, newID, proposal string, now time.Time) (id string, _ error) {
	err := d.write(ctx, func(tx *sql.Tx) error {
		pending, err := reviews.within(tx, ofProfile+" AND "+isPending, profile)
		if err != nil {
			return err
		}
		for _, other := range pending {
			if other.Proposal == proposal {
				id = other.ID
				return nil
			}
		}
		if len(pending) >= MaxPendingReviews {
			return ErrTooManyReviews
		}
		id = newID
		_, err = tx.Exec("INSERT INTO reviews (profile, id, state, created_at, expires_at, proposal) VALUES ("+profileOrActive+", ?, 'pending', ?, ?, ?)",
			profile, id, now.UnixMilli(), now.Add(ReviewLife).UnixMilli(), proposal)
		if err != nil {
			return err
		}
		_, err = tx.Exec("DELETE FROM reviews WHERE NOT "+isPending+
			" AND rowid IN (SELECT rowid FROM reviews "+ofProfile+" ORDER BY rowid DESC LIMIT -1 OFFSET ?2)", profile, keptReviews)
		return err
	})
	return id, err
}

// Decide moves a review on from pending, or fails with ErrNotFound. Not even a
// power failure undoes that, so a request can be sent on the strength of it.
func (d *DB) Decide(ctx context.Context, id string, state ReviewState) error {
	pool, err := d.conn(ctx)
	if err != nil {
		return err
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx = context.WithoutCancel(ctx)
	if _, err := conn.ExecContext(ctx, "PRAGMA synchronous = FULL"); err != nil {
		return err
	}
	defer conn.ExecContext(ctx, "PRAGMA synchronous = NORMAL") //nolint:errcheck // FULL is only slower.
	result, err := conn.ExecContext(ctx, "UPDATE reviews SET state = ? WHERE id = ? AND "+isPending, state, id)
	return changed(result, err, ErrNotFound)
}

// Settle records how the sending of a review's request ended.
func (d *DB) Settle(ctx context.Context, id string, state ReviewState, outcome string) error {
	return d.exec(ctx, ErrNotFound, "UPDATE reviews SET state = ?, outcome = ? WHERE id = ?", state, outcome, id)
}
