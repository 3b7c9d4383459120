// Package gate stands before every route that takes the bearer token. It
// refuses what must not pass, says who the caller is, and queues writes.
package gate

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/berth/berth/command"
)

// Gate is shared by all of a server's listeners.
type Gate struct {
	registry  *command.Registry
	env       []string
	bridgeKey string
	queue     *queue
	grant     atomic.Pointer[grant]
	// calls is read-locked by each call under way.
	calls sync.RWMutex
}

// grant is a token in force. Its requests end when its context does.
type grant struct {
	token   string
	profile string
	ctx     context.Context
	end     context.CancelCauseFunc
}

// New makes a gate whose callers get env as their environment. Accept must be
// called before the first request.
func New(registry *command.Registry, env []string) *Gate {
	return &Gate{registry: registry, env: slices.Clip(env), bridgeKey: rand.Text(), queue: newQueue()}
}

// Accept puts a token and the active profile in force. A change of token ends
// the old one's reads, waits and streams. Calls of Accept and Close must not overlap.
func (g *Gate) Accept(token, profile string) {
	old, next := g.grant.Load(), &grant{token: token, profile: profile}
	if old != nil && old.token == token {
		next.ctx, next.end = old.ctx, old.end
		g.grant.Store(next)
		return
	}
	next.ctx, next.end = context.WithCancelCause(context.Background())
	g.grant.Store(next)
	if old != nil {
		old.end(unauthorized("the token was rotated"))
	}
}

// Close ends every read, wait and stream, and refuses new requests.
func (g *Gate) Close() {
	g.grant.Load().end(&Refusal{http.StatusServiceUnavailable, command.Errorf(command.Unavailable, "the server is stopping")})
}

// Drain waits for the writes that had begun before Close.
func (g *Gate) Drain() {
	g.calls.Lock()
	defer g.calls.Unlock()
	g.queue.drain()
}

func (g *grant) authenticate(r *http.Request) error {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return unauthorized("the request has no bearer token")
	}
	if subtle.ConstantTimeCompare([]byte(token), []byte(g.token)) != 1 {
		return unauthorized("the bearer token is wrong")
	}
	return nil
}

func unauthorized(message string) error {
	return &Refusal{http.StatusUnauthorized,
		command.Errorf(command.Forbidden, "%s", message).WithHint("berth serve status shows the token")}
}
