package forward

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"time"
)

// The failures of Serve, besides those of dialling.
var (
	ErrBadRequest = errors.New("the request cannot be forwarded")
	ErrNoReply    = errors.New("the app gave no HTTP reply")
)

const (
	// longestHead is what the server allows a request. ReadResponse has no bound of its own.
	longestHead = http.DefaultMaxHeaderBytes
	// unwatched is how long an exchange runs before anything can break it off. Most
	// are over by then, and are spared the cost of watching two contexts.
	unwatched = 20 * time.Millisecond
)

var buffers = sync.Pool{New: func() any { return new(buffer) }}

type buffer [64 << 10]byte

// exchange is one request on one connection to the app.
type exchange struct {
	w      http.ResponseWriter
	r      *http.Request
	client *http.ResponseController
	app    *conn
	// upload is nil for a request with no body.
	upload *upload

	// Whichever of interrupt and finish comes first ends the exchange.
	end sync.Once
}

// Serve forwards a request, and breaks it off when ctx ends or the client
// leaves. If it returns an error, it has written no reply.
func (u *Upstream) Serve(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	// HTTP/2 lets through spaces, which would shift the fields of a request line.
	if r.Method == http.MethodConnect || strings.ContainsAny(r.Method, " \t") || strings.ContainsAny(r.RequestURI, " \t") {
		return ErrBadRequest
	}
	// The app may have closed an idle connection. A request that can be repeated
	// finds that out by trying, which saves a system call.
	repeatable := r.ContentLength == 0 && Safe(r.Method)
	switch app := u.take(); {
	case app == nil:
	case repeatable || app.quiet():
		if err := u.exchange(ctx, w, r, app); err == nil || !repeatable {
			return err
		}
	default:
		app.Close()
	}
	app, err := u.connect(ctx)
	if err != nil {
		return err
	}
	return u.exchange(ctx, w, r, app)
}

// Safe reports whether a method is one that changes nothing.
func Safe(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions
}

func (u *Upstream) exchange(ctx context.Context, w http.ResponseWriter, r *http.Request, app *conn) error {
	x := &exchange{w: w, r: r, client: http.NewResponseController(w), app: app}
	watch := time.AfterFunc(unwatched, func() {
		select {
		case <-ctx.Done():
		case <-r.Context().Done(): // At the latest, when Serve has returned.
		}
		x.interrupt()
	})

	reply, err := x.send() //nolint:bodyclose // Closing would read the rest; the connection is closed in its place.
	var broken error
	if err == nil {
		if broken = x.relay(reply); broken == nil {
			x.awaitAccepted(reply.StatusCode)
		}
	}
	if watch.Stop(); !x.finish() {
		broken = context.Canceled
	}
	// This comes after finish, since net/http takes an upload that is cut short for a client that left.
	uploaded := x.upload == nil || x.endUpload()
	if err == nil && broken == nil && uploaded && !reply.Close && app.in.Buffered() == 0 {
		u.keep(app)
		return nil
	}
	app.Close()
	if broken != nil {
		panic(http.ErrAbortHandler) // The only way to keep half a reply from looking whole.
	}
	if err != nil {
		x.closeIfBodyUnread()
		return fmt.Errorf("%w: %w", ErrNoReply, err)
	}
	return nil
}

// interrupt fails every read and write of the exchange, on either side.
func (x *exchange) interrupt() {
	x.end.Do(func() {
		x.app.Close()
		past := time.Unix(1, 0)
		_ = x.client.SetReadDeadline(past) // Either fails only once the client is gone.
		_ = x.client.SetWriteDeadline(past)
	})
}

// finish keeps a late interrupt away from both connections, which may be reused.
func (x *exchange) finish() (uninterrupted bool) {
	x.end.Do(func() { uninterrupted = true })
	return uninterrupted
}

// send sends the request, and returns the head of the final reply.
func (x *exchange) send() (*http.Response, error) {
	writeHead(x.app.out, x.r)
	if err := x.app.out.Flush(); err != nil {
		return nil, err
	}
	if x.r.ContentLength != 0 {
		x.startUpload()
	}
	// The reply cannot be there yet. Letting other requests go first often saves
	// a read that finds nothing, and a wake-up.
	runtime.Gosched()
	x.app.allowance.N = longestHead
	defer func() { x.app.allowance.N = math.MaxInt64 }()
	for {
		reply, err := http.ReadResponse(x.app.in, x.r)
		switch {
		case err != nil && x.app.allowance.N == 0:
			return nil, fmt.Errorf("its headers are over %d bytes", longestHead)
		case err != nil:
			return nil, err
		case reply.StatusCode >= http.StatusOK:
			return reply, nil
		case reply.StatusCode == http.StatusSwitchingProtocols && WebSocket(x.r):
			reply.Close = true
			return reply, nil
		case reply.StatusCode == http.StatusSwitchingProtocols, reply.StatusCode < http.StatusContinue:
			return nil, fmt.Errorf("unexpected status %d", reply.StatusCode)
		case reply.StatusCode == http.StatusEarlyHints && x.upload == nil:
			x.copyHeader(reply.Header, "")
			x.w.WriteHeader(reply.StatusCode)
			clear(x.w.Header())
		}
	}
}

func (x *exchange) relay(reply *http.Response) error {
	x.copyHeader(reply.Header, "")
	if reply.StatusCode == http.StatusSwitchingProtocols {
		return x.tunnel()
	}
	header := x.w.Header()
	if _, typed := header["Content-Type"]; !typed {
		header["Content-Type"] = nil // Or net/http would guess one.
	}
	x.closeIfBodyUnread()
	x.w.WriteHeader(reply.StatusCode)
	if reply.Body == http.NoBody {
		return nil
	}
	if err := x.relayBody(reply); err != nil || len(reply.Trailer) == 0 {
		return err
	}
	x.copyHeader(reply.Trailer, http.TrailerPrefix)
	return x.client.Flush() // Unflushed, a short reply would get a length, and lose them.
}

// relayBody never waits for the app while it holds something for the client. A
// reply that has arrived whole still leaves in one write.
func (x *exchange) relayBody(reply *http.Response) error {
	piece := buffers.Get().(*buffer)
	defer buffers.Put(piece)
	for first := true; ; first = false {
		// What is buffered after a chunk may be framing alone.
		if x.app.in.Buffered() == 0 || reply.ContentLength < 0 && !first {
			if err := x.client.Flush(); err != nil {
				return err
			}
		}
		n, err := reply.Body.Read(piece[:])
		if _, err := x.w.Write(piece[:n]); err != nil {
			return err
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// tunnel completes a WebSocket handshake, and joins the two connections until
// either ends.
func (x *exchange) tunnel() error {
	header := x.w.Header()
	header.Set("Connection", "Upgrade")
	header.Set("Upgrade", "websocket")
	x.w.WriteHeader(http.StatusSwitchingProtocols)
	client, buffered, err := x.client.Hijack()
	if err != nil {
		return err
	}
	pour := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from) // However it ends, both sides see the connection close.
		x.app.Close()
		client.Close()
	}
	var upward sync.WaitGroup
	upward.Go(func() { pour(x.app.TCPConn, buffered.Reader) })
	pour(client, x.app.in)
	upward.Wait()
	return nil
}
