package ticket_test

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/proxy/ticket"
)

func target() ticket.Target { return ticket.Target{Kind: "test"} }

// withClock runs a test on a real database, with a clock that leaps over sleeps.
func withClock(t *testing.T, test func(*testing.T, *db.DB, *ticket.Sessions)) {
	synctest.Test(t, func(t *testing.T) {
		store := db.New(filepath.Join(t.TempDir(), "berth.db"))
		defer store.Close()
		sessions := ticket.NewSessions(store)
		defer sessions.Close()
		test(t, store, sessions)
	})
}

func issue(t *testing.T, store *db.DB) ticket.Issued {
	issued, err := ticket.Issue(t.Context(), store, target(), ticket.Bearer, &command.Call{})
	berthtest.Must(t, err)
	return issued
}

func presenting(issued ticket.Issued) *http.Request {
	return &http.Request{Header: http.Header{ticket.Header: {issued.Secret}}}
}

func TestATicketLastsThirtySecondsAndIsThenCleanedUp(t *testing.T) {
	withClock(t, func(t *testing.T, store *db.DB, sessions *ticket.Sessions) {
		timely, late := issue(t, store), issue(t, store)
		time.Sleep(30*time.Second - time.Millisecond)
		if _, err := sessions.Redeem(presenting(timely), ticket.Target{Kind: "other"}); !errors.Is(err, ticket.ErrOtherTarget) {
			t.Errorf("for another kind: %v", err)
		}
		_, err := sessions.Redeem(presenting(timely), target())
		berthtest.Must(t, err)
		time.Sleep(time.Millisecond)
		if _, err := sessions.Redeem(presenting(late), target()); !errors.Is(err, ticket.ErrInvalid) {
			t.Errorf("too late: %v", err)
		}
		issue(t, store)
		if err := store.RedeemTicket(t.Context(), db.Ticket{ID: late.ID}); !errors.Is(err, db.ErrNotFound) {
			t.Errorf("its row is still there: %v", err)
		}
	})
}

func TestASessionAndItsStreamsEndAfterTwelveHours(t *testing.T) {
	withClock(t, func(t *testing.T, store *db.DB, sessions *ticket.Sessions) {
		began := time.Now()
		secret, err := sessions.Redeem(presenting(issue(t, store)), target())
		berthtest.Must(t, err)
		sessions.Find(secret).Serve(func(ctx context.Context) { <-ctx.Done() })
		berthtest.Must(t, sessions.Reload(t.Context()))
		if lasted := time.Since(began); lasted != 12*time.Hour || sessions.Find(secret) != nil {
			t.Errorf("it lasted %v, and is now %v", lasted, sessions.Find(secret))
		}
	})
}

func TestReloadWaitsForRevokedRequestsButNotForEver(t *testing.T) {
	withClock(t, func(t *testing.T, store *db.DB, sessions *ticket.Sessions) {
		secret, err := sessions.Redeem(presenting(issue(t, store)), target())
		berthtest.Must(t, err)
		session, over := sessions.Find(secret), false
		go session.Serve(func(ctx context.Context) {
			<-ctx.Done()
			over = true
		})
		go session.Serve(func(context.Context) { <-t.Context().Done() })
		synctest.Wait()
		_, err = store.DeleteTickets(t.Context(), "", "")
		berthtest.Must(t, err)
		berthtest.Must(t, sessions.Reload(t.Context()))
		if !over || session.Serve(func(context.Context) {}) {
			t.Error("a request outlived the reload")
		}
	})
}
