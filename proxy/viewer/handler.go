package viewer

import (
	"context"
	"embed"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/coder/websocket"

	"github.com/berth/berth/apps/desktop"
	"github.com/berth/berth/db"
	"github.com/berth/berth/proxy"
	"github.com/berth/berth/proxy/origin"
	"github.com/berth/berth/proxy/ticket"
)

// Every request names its display in the query. The page holds its session's
// secret itself: a cookie would reach apps on other ports of this host name, and
// would not reach a frame.
const (
	pagePath                     = "/display"
	workspaceKey, applicationKey = "workspace", "application"
	// protocol is offered with the secret after it, since a page can set no other
	// header of a WebSocket.
	protocol = "berth-viewer"
)

//go:embed page/*.html page/*.css page/*.js
var files embed.FS

// Handler is the viewer's origin in one run of the server.
type Handler struct {
	store    *db.DB
	desktops *desktop.Service
	sessions *ticket.Sessions
	mux      *http.ServeMux
}

// NewHandler makes a viewer that admits those of the sessions that are for displays.
func NewHandler(store *db.DB, desktops *desktop.Service, sessions *ticket.Sessions) *Handler {
	h := &Handler{store: store, desktops: desktops, sessions: sessions, mux: http.NewServeMux()}
	h.mux.HandleFunc("GET "+pagePath, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, "page/viewer.html") })
	h.mux.HandleFunc("GET /page/{file}", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, r.URL.Path) })
	h.mux.Handle("POST /session", fromOwnPage(h.redeem))
	h.mux.HandleFunc("GET /session", h.confirm)
	h.mux.Handle("GET /stream", fromOwnPage(h.stream))
	return h
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", "default-src 'none'; base-uri 'none'; form-action 'none'; "+
		"script-src 'self'; style-src 'self'; connect-src 'self'; frame-ancestors "+framer(r))
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "same-origin") // With none at all, some browsers send the Origin null.
	header.Set("X-Content-Type-Options", "nosniff")
	if !proxy.Confidential(r) {
		http.Error(w, "other machines need the TLS listener", http.StatusForbidden)
		return
	}
	h.mux.ServeHTTP(w, r)
}

// framer is the dashboard, which is on loopback only. There the port in Host is
// known to be the server's.
func framer(r *http.Request) string {
	if r.TLS != nil {
		return "'none'"
	}
	host := origin.DashboardLabel + "." + origin.Local + ":" + (&url.URL{Host: r.Host}).Port()
	return origin.Of("http", strings.TrimSuffix(host, ":"))
}

func fromOwnPage(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if proxy.SameOrigin(r) {
			serve(w, r)
		} else {
			http.Error(w, "only the viewer's own page may ask this", http.StatusForbidden)
		}
	}
}

func named(r *http.Request) ticket.Target {
	query := r.URL.Query()
	return displayOf(query.Get(workspaceKey), query.Get(applicationKey))
}

// redeem answers a ticket with its session's secret.
func (h *Handler) redeem(w http.ResponseWriter, r *http.Request) {
	secret, err := h.sessions.Redeem(r, named(r))
	switch {
	case errors.Is(err, ticket.ErrInvalid):
		http.Error(w, err.Error(), http.StatusUnauthorized)
	case errors.Is(err, ticket.ErrOtherTarget):
		http.Error(w, err.Error(), http.StatusForbidden)
	case err != nil:
		http.Error(w, "the ticket cannot be looked up", http.StatusServiceUnavailable)
	default:
		w.Header().Set("Content-Type", "text/plain")
		_, _ = w.Write([]byte(secret)) // Nobody is left to tell.
	}
}

// confirm says whether a session lasts, since a page is not told why its
// WebSocket was refused.
func (h *Handler) confirm(w http.ResponseWriter, r *http.Request) {
	if h.admit(w, r, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) != nil {
		w.WriteHeader(http.StatusNoContent)
	}
}

// admit returns nil once it has refused the request.
func (h *Handler) admit(w http.ResponseWriter, r *http.Request, secret string) *ticket.Session {
	session := h.sessions.Find(secret)
	if session == nil || session.Target != named(r) {
		http.Error(w, "this needs a ticket for the display", http.StatusUnauthorized)
		return nil
	}
	return session
}

func (h *Handler) stream(w http.ResponseWriter, r *http.Request) {
	_, secret, _ := strings.Cut(r.Header.Get("Sec-WebSocket-Protocol"), ",")
	session := h.admit(w, r, strings.TrimSpace(secret))
	if session == nil {
		return
	}
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{protocol}})
	if err != nil {
		return // Accept has answered.
	}
	defer func() { _ = socket.CloseNow() }() // It may be closed already.
	session.Serve(func(ctx context.Context) { h.newStream(socket, session.Target).run(ctx) })
}
