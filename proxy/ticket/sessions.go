package ticket

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/db"
)

// endPatience bounds the wait for an ended session's requests. Over HTTP/2, one
// can be stuck behind a client that has left the network.
const endPatience = 2 * time.Second

// The ways in which a ticket is refused.
var (
	ErrInvalid     = errors.New("the ticket is used, expired or unknown")
	ErrOtherTarget = errors.New("the ticket is for something else")
)

// Sessions is the server's copy of the sessions. Only the server redeems
// tickets, so a lookup never needs the database.
type Sessions struct {
	store *db.DB
	// live maps a digest to its *Session.
	live sync.Map

	// changing keeps a reload from missing, or reviving, a session that is being made.
	changing sync.Mutex
	closed   bool
}

// Session is the access that one ticket gave.
type Session struct {
	Target Target

	expiresAt time.Time
	ctx       context.Context
	cancel    context.CancelFunc
	// requests counts those under way.
	requests atomic.Int32
}

// NewSessions returns no sessions. Reload reads them.
func NewSessions(store *db.DB) *Sessions { return &Sessions{store: store} }

// Redeem uses a request's ticket up, and returns the secret of its session. A
// ticket stays unused if it is for another target, or another holder.
func (s *Sessions) Redeem(r *http.Request, expected Target) (secret string, _ error) {
	ctx, ticket := r.Context(), r.Header.Get(Header)
	if strings.HasPrefix(ticket, personalMark) {
		if stranger, err := fromStranger(r); stranger || err != nil {
			return "", cmp.Or(err, ErrInvalid)
		}
	}
	hash := hashOf(ticket)
	row, err := s.store.UnusedTicket(ctx, hash[:])
	if err != nil {
		return "", refusal(err)
	}
	if row.TicketTarget != expected {
		return "", ErrOtherTarget
	}
	secret = newSecret()
	hash = hashOf(secret)
	row.Hash, row.ExpiresAt = hash[:], time.Now().Add(SessionLife).UnixMilli()

	s.changing.Lock()
	defer s.changing.Unlock()
	if err := s.store.RedeemTicket(context.WithoutCancel(ctx), row); err != nil {
		return "", refusal(err)
	}
	s.admit(row)
	return secret, nil
}

func refusal(err error) error {
	if errors.Is(err, db.ErrNotFound) {
		return ErrInvalid
	}
	return err
}

// Find returns the session with this secret, or nil.
func (s *Sessions) Find(secret string) *Session {
	found, _ := s.live.Load(hashOf(secret))
	session, _ := found.(*Session)
	// The wall clock, because timers stand still while a laptop sleeps.
	if session == nil || session.ctx.Err() != nil || !time.Now().Before(session.expiresAt) {
		return nil
	}
	return session
}

// Reload ends the sessions that the database no longer has, and returns once
// their requests are over. The others go on undisturbed.
func (s *Sessions) Reload(ctx context.Context) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	rows, err := s.store.Tickets(ctx)
	if err != nil {
		return err
	}
	stored := map[digest]bool{}
	for _, row := range rows {
		if row.Redeemed {
			stored[digest(row.Hash)] = true
			s.admit(row)
		}
	}
	s.endAllBut(stored)
	return nil
}

// Close ends every request. The sessions stay stored, for the next server.
func (s *Sessions) Close() {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.closed = true
	s.endAllBut(nil)
}

// admit needs changing.
func (s *Sessions) admit(row db.Ticket) {
	hash := digest(row.Hash)
	if _, known := s.live.Load(hash); known || s.closed {
		return
	}
	session := &Session{Target: row.TicketTarget, expiresAt: time.UnixMilli(row.ExpiresAt)}
	session.ctx, session.cancel = context.WithDeadline(context.Background(), session.expiresAt)
	s.live.Store(hash, session)
	context.AfterFunc(session.ctx, func() { s.live.CompareAndDelete(hash, session) })
}

// endAllBut needs changing.
func (s *Sessions) endAllBut(kept map[digest]bool) {
	var ended []*Session
	for hash, found := range s.live.Range {
		if session := found.(*Session); !kept[hash.(digest)] {
			session.cancel()
			ended = append(ended, session)
		}
	}
	deadline := time.Now().Add(endPatience)
	for _, session := range ended {
		for session.requests.Load() > 0 && time.Now().Before(deadline) {
			time.Sleep(time.Millisecond)
		}
	}
}

// Serve runs one request of the session, with a context that ends when the
// session does. A revocation waits for serve to return. If the session is over,
// serve is not called and the result is false.
func (s *Session) Serve(serve func(context.Context)) bool {
	s.requests.Add(1)
	defer s.requests.Add(-1)
	if s.ctx.Err() != nil {
		return false
	}
	serve(s.ctx)
	return true
}
