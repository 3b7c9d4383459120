// Package dashboard is berth ui: a page on an origin of its own, and the door by
// which that page calls any command as the operator.
//
// The page trades its ticket for a session, whose secret it sends in a header.
// A cookie would not do: cookies ignore ports, and apps listen on the same host.
package dashboard

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/proxy/origin"
	"github.com/berth/berth/proxy/ticket"
	"github.com/berth/berth/serve/gate"
)

const (
	ticketKind = "dashboard"
	// SessionHeader carries the page's credential.
	SessionHeader = "X-Berth-Session"
)

// Handler serves the dashboard's origin.
type Handler struct {
	gate     *gate.Gate
	sessions *ticket.Sessions
	origin   string
	policy   string
	mux      *http.ServeMux
}

type admission struct {
	Session string `json:"session"`
}

// NewHandler makes the handler for the loopback listener on a port.
func NewHandler(g *gate.Gate, sessions *ticket.Sessions, port int) *Handler {
	h := &Handler{gate: g, sessions: sessions, origin: origin.Loopback(origin.DashboardLabel, port), mux: http.NewServeMux()}
	h.policy = strings.Join([]string{
		"default-src 'none'", "script-src 'self'", "style-src 'self'", "img-src 'self'",
		"connect-src 'self' ws" + strings.TrimPrefix(h.origin, "http"),
		"frame-src " + origin.Loopback(origin.ViewerLabel, port),
		"frame-ancestors 'none'", "base-uri 'none'", "form-action 'none'",
		// With no policy to vouch for it, a string can never become markup.
		"require-trusted-types-for 'script'", "trusted-types 'none'",
	}, "; ")
	h.mux.Handle("GET /", files())
	h.mux.Handle("POST /api/session", h.fromPage(h.redeem))
	h.mux.Handle("POST /api/command/{name}", h.fromPage(h.call))
	h.mux.Handle("GET /api/stream", h.fromPage(h.stream))
	return h
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.TLS != nil {
		gate.Fail(w, command.Errorf(command.NotFound, "the dashboard is served on loopback only").WithHint("ssh -L brings it to another machine"))
		return
	}
	header := w.Header()
	header.Set("Content-Security-Policy", h.policy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	h.mux.ServeHTTP(w, r)
}

func (h *Handler) fromPage(serve func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Origin") != h.origin {
			gate.Fail(w, forbidden("only the dashboard's own page may call this route"))
		} else if err := serve(w, r); err != nil {
			gate.Fail(w, err)
		}
	})
}

func (h *Handler) redeem(w http.ResponseWriter, r *http.Request) error {
	secret, err := h.sessions.Redeem(r, ticket.Target{Kind: ticketKind})
	if errors.Is(err, ticket.ErrInvalid) || errors.Is(err, ticket.ErrOtherTarget) {
		return forbidden(err.Error())
	}
	if err != nil {
		return err
	}
	return gate.Reply(w, admission{secret})
}

// during runs serve with a context that ends with the request or with the session.
func (h *Handler) during(r *http.Request, secret string, serve func(context.Context) error) (err error) {
	session := h.sessions.Find(secret)
	if session != nil && session.Target.Kind == ticketKind && session.Serve(func(lasting context.Context) {
		ctx, cancel := context.WithCancel(lasting)
		defer cancel()
		defer context.AfterFunc(r.Context(), cancel)()
		err = serve(ctx)
	}) {
		return err
	}
	if h.gate.Closed() {
		return command.Errorf(command.Unavailable, "the server is stopping")
	}
	return forbidden("the request has no dashboard session")
}

// call answers 200 whether or not the command fails, since a browser logs every
// other status as an error of the page.
func (h *Handler) call(w http.ResponseWriter, r *http.Request) error {
	return h.during(r, r.Header.Get(SessionHeader), func(ctx context.Context) error {
		args, err := io.ReadAll(io.LimitReader(r.Body, command.MaxArgumentBytes+1)) // The registry refuses the excess.
		if err != nil {
			return command.Errorf(command.InvalidArguments, "cannot read the body: %v", err)
		}
		data, failure := h.gate.Operate(ctx, r.PathValue("name"), args, nil)
		return gate.Reply(w, reply{Data: data, Error: failure})
	})
}

func forbidden(message string) error {
	return command.Errorf(command.Forbidden, "%s", message).WithHint("berth ui opens the dashboard")
}
