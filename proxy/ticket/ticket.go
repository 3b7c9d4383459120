// Package ticket issues one-time tickets, and keeps the browser sessions that
// they are redeemed for. Of either secret only a hash is stored.
package ticket

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

const (
	// Header is the one place that a ticket is read from.
	Header = "X-Agent-Up-Ticket"
	// Life is how long a ticket can be redeemed.
	Life = 30 * time.Second
	// SessionLife is how long the access that it gives lasts.
	SessionLife = 12 * time.Hour

	idLength = 10
)

// Target is what a ticket gives access to. Whoever accepts one checks its kind.
type Target = db.TicketTarget

// Issued is a new ticket.
type Issued struct {
	// ID names the ticket, and then its session. It is no secret.
	ID        string
	Secret    string
	ExpiresAt time.Time
}

// Issue makes a ticket. It needs no server.
func Issue(ctx context.Context, store *db.DB, target Target, holder Holder, call *command.Call) (Issued, error) {
	now := time.Now().UTC().Truncate(time.Millisecond)
	issued := Issued{ID: strings.ToLower(rand.Text()[:idLength]), Secret: newSecret(), ExpiresAt: now.Add(Life)}
	if holder == Personal {
		issued.Secret = personalMark + issued.Secret
	}
	hash := hashOf(issued.Secret)
	return issued, store.AddTicket(ctx, db.Ticket{
		ID: issued.ID, Hash: hash[:], TicketTarget: target, Issuer: call.Role(),
		IssuedAt: now.UnixMilli(), ExpiresAt: issued.ExpiresAt.UnixMilli(),
	})
}

// Link puts the ticket in a URL's fragment, which browsers send to nobody.
func (i Issued) Link(url string) string { return url + "#ticket=" + i.Secret }

type digest = [sha256.Size]byte

func hashOf(secret string) digest { return sha256.Sum256([]byte(secret)) }

func newSecret() string {
	secret := make([]byte, 32)
	rand.Read(secret)
	return base64.RawURLEncoding.EncodeToString(secret)
}
