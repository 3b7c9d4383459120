package dashboard

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/command"
	"github.com/berth/berth/serve/gate"
)

const (
	// Protocol is offered first, and the session's secret second: that is the one
	// header of a WebSocket that a page can set.
	Protocol = "berth"
	// mostCalls is how many calls one page may have under way.
	mostCalls = 128
	// sendPatience frees the server of a page that has stopped reading. Until then
	// a follower waits, so nothing piles up.
	sendPatience = 10 * time.Second
)

// request begins a call, or with Cancel ends the read that has this id.
type request struct {
	ID     int             `json:"id"`
	Name   string          `json:"name"`
	Args   json.RawMessage `json:"args"`
	Follow bool            `json:"follow"`
	Cancel bool            `json:"cancel"`
}

// reply is the end of a call, unless it has Item or Progress.
type reply struct {
	ID       int             `json:"id,omitempty"`
	Item     json.RawMessage `json:"item,omitempty"`
	Progress string          `json:"progress,omitempty"`
	Data     json.RawMessage `json:"data,omitempty"`
	Error    *command.Error  `json:"error,omitempty"`
}

// line carries all of a page's calls that last. It is a WebSocket because those
// do not count against the six connections that a browser allows a host.
type line struct {
	gate  *gate.Gate
	conn  *websocket.Conn
	calls errgroup.Group
	// cancels maps the id of each call under way to its context.CancelFunc.
	cancels sync.Map
}

func (h *Handler) stream(w http.ResponseWriter, r *http.Request) error {
	l := &line{gate: h.gate}
	l.calls.SetLimit(mostCalls)
	// Writes run to their end, which a revocation need not wait for.
	defer func() { _ = l.calls.Wait() }() // No call returns an error.
	_, secret, _ := strings.Cut(r.Header.Get("Sec-WebSocket-Protocol"), ",")
	return h.during(r, strings.TrimSpace(secret), func(ctx context.Context) error {
		var err error
		if l.conn, err = websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{Protocol}}); err == nil {
			l.serve(ctx)
		}
		return nil // Accept has replied.
	})
}

func (l *line) serve(ctx context.Context) {
	defer func() { _ = l.conn.CloseNow() }() // It may be closed already.
	l.conn.SetReadLimit(2 * command.MaxArgumentBytes)
	for {
		var next request
		if wsjson.Read(ctx, l.conn, &next) != nil {
			return
		}
		if next.Cancel {
			l.cancel(next.ID)
		} else {
			l.begin(ctx, next)
		}
	}
}

func (l *line) begin(ctx context.Context, call request) {
	running, cancel := context.WithCancel(ctx)
	l.cancels.Store(call.ID, cancel)
	// A send that is cancelled closes the socket, so none takes the call's own context.
	send := func(r reply) error {
		ctx, cancel := context.WithTimeout(ctx, sendPatience)
		defer cancel()
		r.ID = call.ID
		return wsjson.Write(ctx, l.conn, r)
	}
	end := func(last reply) {
		l.cancel(call.ID)
		_ = send(last) // The page may be gone.
	}
	if !l.calls.TryGo(func() error {
		end(l.run(running, call, send))
		return nil
	}) {
		end(reply{Error: command.Errorf(command.QueueFull, "%d calls are under way", mostCalls)})
	}
}

func (l *line) run(ctx context.Context, call request, send func(reply) error) (last reply) {
	if call.Follow {
		last.Error = l.gate.Observe(ctx, call.Name, call.Args, func(item json.RawMessage) error { return send(reply{Item: item}) })
		return last
	}
	last.Data, last.Error = l.gate.Operate(ctx, call.Name, call.Args, func(progress string) {
		if progress != "" {
			_ = send(reply{Progress: progress}) // The page may be gone.
		}
	})
	return last
}

func (l *line) cancel(id int) {
	if cancel, found := l.cancels.LoadAndDelete(id); found {
		cancel.(context.CancelFunc)()
	}
}
