// Package audit is the endpoint to which apps' pages post events. It takes no
// token and any origin, so its key can do one thing: append to its own
// workspace's timeline, within limits.
package audit

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

// Path is followed by a slash and a workspace's key.
const Path = "/api/audit/record"

// Each workspace may post Burst events at once, and perSecond from then on.
const (
	Burst     = 200
	perSecond = 20
)

const bodyPatience = 10 * time.Second

// Handler serves Path.
type Handler struct {
	store *db.DB

	// mu lets the endpoint use one of the database's connections at most.
	mu sync.Mutex
	// allowances holds the workspaces that have posted lately.
	allowances map[string]*rate.Limiter
}

// NewHandler makes the handler that all of a server's listeners share.
func NewHandler(store *db.DB) *Handler {
	return &Handler{store: store, allowances: map[string]*rate.Limiter{}}
}

// Serve returns a refusal, with its status, for the caller to write.
func (h *Handler) Serve(w http.ResponseWriter, r *http.Request) (status int, _ *command.Error) {
	allowOrigin(w.Header(), r)
	switch r.Method {
	case http.MethodOptions:
		w.Header().Set("Access-Control-Allow-Methods", http.MethodPost)
		w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		w.Header().Set("Access-Control-Allow-Private-Network", "true")
		w.Header().Set("Access-Control-Max-Age", "600")
	case http.MethodPost:
		err := h.record(w, r)
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return http.StatusRequestEntityTooLarge, invalid("the event is over %d bytes", db.MaxDetailBytes)
		} else if err != nil {
			failure := command.AsError(err)
			return failure.Code.HTTPStatus(), failure
		}
	default:
		w.Header().Set("Allow", http.MethodPost)
		return http.StatusMethodNotAllowed, invalid("this route takes POST")
	}
	w.WriteHeader(http.StatusNoContent)
	return http.StatusNoContent, nil
}

// allowOrigin allows credentials, though it reads none, because sendBeacon
// always asks to send them.
func allowOrigin(header http.Header, r *http.Request) {
	header.Set("Vary", "Origin")
	if origin := r.Header.Get("Origin"); origin != "" {
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Allow-Credentials", "true")
	}
}

// record ignores Content-Type, since sendBeacon calls a string text/plain.
func (h *Handler) record(w http.ResponseWriter, r *http.Request) error {
	// The server reads the rest of a refused body too.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyPatience)) // Fails only once closed.
	key := strings.TrimPrefix(r.URL.Path, Path+"/")
	workspaceID, err := h.admit(r.Context(), key)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, db.MaxDetailBytes))
	if err != nil {
		return err
	}
	event, err := parse(body, key)
	if err != nil {
		return err
	}
	event.Time, event.WorkspaceID = time.Now(), workspaceID
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.store.Record(context.WithoutCancel(r.Context()), event) // A page may post as it closes.
}

// admit returns the id of the key's workspace, if that may post now.
func (h *Handler) admit(ctx context.Context, key string) (string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	id, err := h.store.AuditedWorkspace(ctx, key)
	if errors.Is(err, db.ErrNotFound) {
		return "", command.Errorf(command.NotFound, "no workspace has this audit key").WithHint("post to the value of AGENT_UP_AUDIT_ENDPOINT")
	} else if err != nil {
		return "", err
	}
	if h.allowances[id] == nil {
		maps.DeleteFunc(h.allowances, func(_ string, idle *rate.Limiter) bool { return idle.Tokens() >= Burst })
		h.allowances[id] = rate.NewLimiter(perSecond, Burst)
	}
	if !h.allowances[id].Allow() {
		return "", command.Errorf(command.QueueFull, "this workspace posts more than %d audit events a second", perSecond)
	}
	return id, nil
}
