package proxy

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
	"github.com/berth/berth/proxy/forward"
	"github.com/berth/berth/proxy/origin"
	"github.com/berth/berth/proxy/ticket"
)

const cookieName = "agent-up-proxy"

// Handler is the proxy of one run of the server.
type Handler struct {
	home     home.Dir
	store    *db.DB
	sessions *ticket.Sessions
	// upstreams maps a ticket.Target to its *forward.Upstream.
	upstreams sync.Map
}

// NewHandler makes a proxy that admits those of the sessions that are for apps.
func NewHandler(dir home.Dir, store *db.DB, sessions *ticket.Sessions) *Handler {
	return &Handler{home: dir, store: store, sessions: sessions}
}

// Serve answers a request on the origin of an app, whose site is given, or on
// the server's own origin, where site is empty.
func (h *Handler) Serve(w http.ResponseWriter, r *http.Request, site string) {
	if !Confidential(r) {
		needsTLS().Write(w)
		return
	}
	session := h.session(r, site)
	if h.bootstrap(w, r, site, session) {
		return
	}
	switch {
	case session == nil:
		needsTicket().Write(w)
	case site == "" && r.Header.Get("Service-Worker") != "":
		noServiceWorker().Write(w)
	case (!forward.Safe(r.Method) || forward.WebSocket(r)) && !SameOrigin(r):
		foreignOrigin().Write(w)
	case !session.Serve(func(ctx context.Context) { h.forward(ctx, w, r, session.Target) }):
		needsTicket().Write(w)
	}
}

// Confidential reports whether a request may carry a ticket. It goes by the
// connection alone, never by a header.
func Confidential(r *http.Request) bool {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	return r.TLS != nil || peer.Addr().IsLoopback()
}

// SameOrigin reports whether a request comes from a page of the origin that it goes to.
func SameOrigin(r *http.Request) bool {
	claimed := r.Header["Origin"]
	return len(claimed) == 1 && claimed[0] == origin.Of(forward.Scheme(r), r.Host)
}

// session tries every cookie of our name, since a script on a sibling origin can
// set another for the domain above.
func (h *Handler) session(r *http.Request, site string) *ticket.Session {
	for _, cookie := range r.CookiesNamed(cookieName) {
		if s := h.sessions.Find(cookie.Value); s != nil && s.Target.Kind == appKind && (site == "" || site == s.Target.Site) {
			return s
		}
	}
	return nil
}

func (h *Handler) forward(ctx context.Context, w http.ResponseWriter, r *http.Request, target ticket.Target) {
	upstream, known := h.upstreams.Load(target)
	if !known {
		upstream, _ = h.upstreams.LoadOrStore(target, forward.NewUpstream(h.dialer(target)))
	}
	err := upstream.(*forward.Upstream).Serve(ctx, w, r)
	if err == nil {
		return
	}
	absent, ok := errors.AsType[*absence](err)
	if !ok {
		failure(err).Write(w)
		return
	}
	if absent.passing {
		w.Header().Set("Refresh", "1")
		w.Header().Set("Retry-After", "1")
	}
	absent.Write(w)
}

// dialer checks, for each connection, that the app holds the port. A page's
// burst of connections shares the question that is under way.
func (h *Handler) dialer(target ticket.Target) func(context.Context) (*net.TCPConn, error) {
	var asking singleflight.Group
	return func(ctx context.Context) (*net.TCPConn, error) {
		answered := asking.DoChan("", func() (any, error) {
			return locate(context.WithoutCancel(ctx), h.home, h.store, target.WorkspaceID, target.Slot)
		})
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case answer := <-answered:
			if answer.Err != nil {
				return nil, answer.Err
			}
			return new(net.Dialer).DialTCP(ctx, "tcp", netip.AddrPort{}, answer.Val.(netip.AddrPort))
		}
	}
}
