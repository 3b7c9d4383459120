package forward

import (
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"sync/atomic"
	"time"
)

// How long a body may stall once the app has answered it.
const (
	acceptedPatience = 5 * time.Second
	lingering        = 500 * time.Millisecond
)

// upload is a request's body on its way to the app, while the reply may already
// be coming back.
type upload struct {
	// read is set once the client has sent it all, and before the app has it all.
	read atomic.Bool
	// moved is set by each piece that is passed on.
	moved atomic.Bool
	// err may be read once done is closed.
	done chan struct{}
	err  error
	// cutShort says that the client's reads were given a deadline.
	cutShort bool
}

func (x *exchange) startUpload() {
	_ = x.client.EnableFullDuplex() // Both of net/http's servers can.
	x.upload = &upload{done: make(chan struct{})}
	go func() {
		defer close(x.upload.done)
		x.upload.err = x.sendBody()
	}()
}

func (x *exchange) sendBody() error {
	out, chunked := x.app.out, x.r.ContentLength < 0
	var to io.Writer = out
	if chunked {
		to = httputil.NewChunkedWriter(out)
	}
	piece := buffers.Get().(*buffer)
	defer buffers.Put(piece)
	for !x.upload.read.Load() {
		n, err := x.r.Body.Read(piece[:])
		if errors.Is(err, io.EOF) {
			x.upload.read.Store(true)
		} else if err != nil {
			x.app.Close() // It must not wait for the rest.
			return err
		}
		_, _ = to.Write(piece[:n]) // Flush reports a failure.
		if err := out.Flush(); err != nil {
			return err
		}
		x.upload.moved.Store(true)
	}
	if chunked {
		write(out, "0\r\n")
		writeFields(out, x.r.Trailer)
		write(out, "\r\n")
	}
	return out.Flush()
}

// awaitAccepted lets the rest of a body through to an app that says yes first and
// reads afterwards. A stream with no length is not waited for: its client may be
// waiting for the reply to end.
func (x *exchange) awaitAccepted(status int) {
	if x.upload == nil || status >= http.StatusMultipleChoices || x.r.ContentLength < 0 && !x.upload.read.Load() {
		return
	}
	for moving := true; moving; moving = x.upload.moved.Swap(false) {
		select {
		case <-x.upload.done:
			return
		case <-time.After(acceptedPatience):
		}
	}
}

// endUpload stops an upload that the reply has outrun, and reports whether the
// app was sent the whole body.
func (x *exchange) endUpload() bool {
	_ = x.app.SetWriteDeadline(time.Now()) // Each of these fails only once closed.
	if !x.upload.read.Load() {
		x.upload.cutShort = true
		_ = x.client.SetReadDeadline(time.Now().Add(lingering))
	}
	<-x.upload.done
	return x.upload.err == nil && x.app.SetWriteDeadline(time.Time{}) == nil
}

// closeIfBodyUnread keeps the rest of a body from being read as the client's
// next request.
func (x *exchange) closeIfBodyUnread() {
	if x.upload != nil && x.r.ProtoMajor == 1 && (x.upload.cutShort || !x.upload.read.Load()) {
		x.w.Header().Set("Connection", "close")
	}
}
