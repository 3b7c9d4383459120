package proxy

import (
	"errors"
	"net/http"
	"strings"

	"github.com/berth/berth/db"
	"github.com/berth/berth/proxy/ticket"
)

// bootstrap answers a request for a bootstrap path, and reports whether it did.
func (h *Handler) bootstrap(w http.ResponseWriter, r *http.Request, site string, session *ticket.Session) bool {
	workspaceID, port, ok := parseBootstrapPath(r.URL.Path)
	if !ok {
		if reserved := site == "" && Under(r.URL.Path, Prefix); !reserved {
			return false
		}
		noEntrance().Write(w)
		return true
	}
	entry, err := findEntrance(r.Context(), h.store, workspaceID, port)
	ticketed := r.Header.Get(ticket.Header) != ""
	foreign := site != "" && site != entry.target.Site
	switch {
	case err != nil && !errors.Is(err, db.ErrNotFound):
		failure(err).Write(w)
	case foreign && !ticketed:
		return false // The app's own route, which only looks like ours.
	case foreign:
		h.redeem(w, r, ticket.Target{})
	case ticketed:
		h.redeem(w, r, entry.target)
	default:
		greet(w, r, session != nil && session.Target == entry.target)
	}
	return true
}

func (h *Handler) redeem(w http.ResponseWriter, r *http.Request, expected ticket.Target) {
	session, err := h.sessions.Redeem(r, expected)
	switch {
	case errors.Is(err, ticket.ErrInvalid):
		spentTicket().Write(w)
	case errors.Is(err, ticket.ErrOtherTarget):
		wrongTicket().Write(w)
	case err != nil:
		failure(err).Write(w)
	default:
		http.SetCookie(w, &http.Cookie{
			Name: cookieName, Value: session, Path: "/", MaxAge: int(ticket.SessionLife.Seconds()),
			HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.TLS != nil,
		})
		enter(w, r)
	}
}

func greet(w http.ResponseWriter, r *http.Request, admitted bool) {
	// A browser keeps the fragment over a redirect, which would hand the app an
	// unused ticket. So there the page does the going on.
	if admitted && r.Header.Get("Sec-Fetch-Mode") != "navigate" {
		enter(w, r)
		return
	}
	spentTicket().WriteBootstrap(w, admitted)
}

func enter(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	http.Redirect(w, r, "/", http.StatusFound)
}

// Under reports whether a path is the prefix, or lies below it.
func Under(path, prefix string) bool {
	rest, ok := strings.CutPrefix(path, prefix)
	return ok && (rest == "" || rest[0] == '/')
}
