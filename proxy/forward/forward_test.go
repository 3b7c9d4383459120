package forward_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/proxy/forward"
)

func TestMain(m *testing.M) {
	berthtest.SeedProperties()
	m.Run()
}

// rig is an app behind a forwarder, and one raw connection to that.
type rig struct {
	t      *testing.T
	app    *httptest.Server
	dials  atomic.Int32
	client net.Conn
	in     *bufio.Reader
}

func newRig(t *testing.T, app http.HandlerFunc) *rig {
	r := &rig{t: t, app: httptest.NewServer(app)}
	t.Cleanup(r.app.Close)
	upstream := forward.NewUpstream(func(context.Context) (*net.TCPConn, error) {
		r.dials.Add(1)
		return net.DialTCP("tcp", nil, r.app.Listener.Addr().(*net.TCPAddr))
	})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if err := upstream.Serve(t.Context(), w, request); err != nil {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	t.Cleanup(front.Close)
	var err error
	r.client, err = net.Dial("tcp", front.Listener.Addr().String())
	berthtest.Must(t, err)
	t.Cleanup(func() { r.client.Close() })
	berthtest.Must(t, r.client.SetDeadline(time.Now().Add(berthtest.Patience)))
	r.in = bufio.NewReader(r.client)
	return r
}

type reply struct {
	*http.Response
	body   string
	broken error
}

// ask sends a request line, and rest after the Host header.
func (r *rig) ask(line, rest string) reply {
	r.t.Helper()
	fmt.Fprintf(r.client, "%s HTTP/1.1\r\nHost: app.test\r\n%s", line, rest)
	return r.next(strings.Fields(line)[0])
}

func (r *rig) next(method string) reply {
	r.t.Helper()
	response, err := http.ReadResponse(r.in, &http.Request{Method: method})
	berthtest.Must(r.t, err)
	defer response.Body.Close()
	body, broken := io.ReadAll(response.Body)
	return reply{response, string(body), broken}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprint(w, r.RequestURI, string(body), r.Trailer.Get("Sum"), r.Header.Get("Upgrade"))
}

// verbatim is an app that writes text in place of a reply, and hangs up.
func verbatim(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprint(conn, text)
			conn.Close()
		}
	}
}

func TestAnyTargetAndBodyArriveByteForByte(t *testing.T) {
	r := newRig(t, echo)
	rapid.Check(t, func(t *rapid.T) {
		target := rapid.StringMatching(`/([!-$&-~é]|%2[fF]|/\.\./)*`).Draw(t, "target")
		body := strings.Repeat(rapid.String().Draw(t, "text"), rapid.IntRange(0, 5000).Draw(t, "repeats"))
		if got := r.ask("PUT "+target, fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body)); got.body != target+body {
			t.Fatalf("got %s %.200q", got.Status, got.body)
		}
	})
}

func TestRequestFraming(t *testing.T) {
	r := newRig(t, echo)
	equal(t, r.ask("POST /", "Transfer-Encoding: chunked\r\nTrailer: Sum\r\n\r\n1\r\na\r\n1\r\nb\r\n0\r\nSum: c\r\n\r\n").body, "/abc")
	equal(t, r.ask("POST /", "Content-Length: 1\r\nExpect: 100-continue\r\n\r\n").StatusCode, http.StatusContinue)
	fmt.Fprint(r.client, "x")
	equal(t, r.next("POST").body, "/x")
	equal(t, r.ask("HEAD /four", "\r\n").ContentLength, int64(len("/four")))
	equal(t, r.ask("GET http://app.test/whole?url", "\r\n").body, "/whole?url")
	equal(t, r.ask("GET /", "Connection: Upgrade\r\nUpgrade: h2c\r\n\r\n").body, "/")
	equal(t, r.ask("CONNECT app.test:80", "\r\n").StatusCode, http.StatusBadGateway)
}

func TestReplyFraming(t *testing.T) {
	ask := func(text string) reply { return newRig(t, verbatim(text)).ask("GET /", "\r\n") }
	old := ask("HTTP/1.0 200 OK\r\nConnection: X-Hop\r\nX-Hop: 1\r\n\r\n<html>")
	equal(t, old.body+old.Header.Get("Content-Type")+old.Header.Get("X-Hop"), "<html>")
	trailed := ask("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\nSum: b\r\nSet-Cookie: berth=1\r\n\r\n")
	equal(t, trailed.body+trailed.Trailer.Get("Sum")+trailed.Trailer.Get("Set-Cookie"), "ab")
	equal(t, ask("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n").broken, io.ErrUnexpectedEOF)
	for _, text := range []string{"", "not HTTP\r\n\r\n", "HTTP/1.1 099 Odd\r\n\r\n", "HTTP/1.1 101 Unasked\r\n\r\n"} {
		equal(t, ask(text).StatusCode, http.StatusBadGateway)
	}

	r := newRig(t, verbatim("HTTP/1.1 103 Early Hints\r\nLink: </a>\r\nSet-Cookie: berth=1\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n"))
	hints, final := r.ask("GET /", "\r\n"), r.next("GET")
	equal(t, hints.Header.Get("Link")+hints.Header.Get("Set-Cookie")+final.Header.Get("Link"), "</a>")
	equal(t, final.StatusCode, http.StatusNoContent)
}

func TestOnlyTheHeadOfAReplyIsBounded(t *testing.T) {
	long := strings.Repeat("a", 2*http.DefaultMaxHeaderBytes)
	equal(t, newRig(t, verbatim("HTTP/1.1 200 OK\r\nLong: "+long+"\r\n\r\n")).ask("GET /", "\r\n").StatusCode, http.StatusBadGateway)
	equal(t, len(newRig(t, verbatim("HTTP/1.1 200 OK\r\n\r\n"+long)).ask("GET /", "\r\n").body), len(long))
}

func TestConnectionsAreReusedAndAClosedOneCostsNoRequest(t *testing.T) {
	r := newRig(t, echo)
	for range 50 {
		r.ask("GET /", "\r\n")
		r.ask("POST /", "Content-Length: 1\r\n\r\nx")
	}
	if dials := r.dials.Load(); dials > 25 { // A pause on a loaded machine costs one.
		t.Errorf("100 requests took %d connections", dials)
	}
	r.app.CloseClientConnections()
	equal(t, r.ask("GET /", "\r\n").body, "/")
	r.app.CloseClientConnections()
	equal(t, r.ask("POST /", "Content-Length: 1\r\n\r\nx").body, "/x")
}

func TestAWriteIsNeverRepeated(t *testing.T) {
	var writes atomic.Int32
	r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			writes.Add(1)
			verbatim("")(w, r)
		}
	})
	r.ask("GET /", "\r\n")
	equal(t, r.ask("POST /", "\r\n").StatusCode, http.StatusBadGateway)
	equal(t, writes.Load(), 1)
}

func TestAReplyThatOutrunsItsUploadEndsTheConnection(t *testing.T) {
	for status, app := range map[int]http.HandlerFunc{
		http.StatusRequestEntityTooLarge: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusRequestEntityTooLarge) },
		http.StatusBadGateway:            verbatim(""),
	} {
		got := newRig(t, app).ask("POST /", "Content-Length: 100000000\r\n\r\nonly this")
		equal(t, got.StatusCode, status)
		equal(t, got.Close, true)
	}
}

func TestAnAppThatAcceptsBeforeItReadsGetsTheWholeBody(t *testing.T) {
	const size = 8 << 20
	received := make(chan int64, 1)
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, buffered, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			close(received)
			return
		}
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n")
		n, _ := io.CopyN(io.Discard, buffered, size)
		received <- n
	})
	got := r.ask("POST /", fmt.Sprintf("Content-Length: %d\r\n\r\n%s", size, strings.Repeat("a", size)))
	equal(t, got.StatusCode, http.StatusAccepted)
	equal(t, <-received, size)
}

func TestAnAbandonedUploadDoesNotLookWhole(t *testing.T) {
	began, ended := make(chan struct{}), make(chan error, 1)
	r := newRig(t, func(_ http.ResponseWriter, r *http.Request) {
		close(began)
		_, err := io.ReadAll(r.Body)
		ended <- err
	})
	fmt.Fprint(r.client, "POST / HTTP/1.1\r\nHost: app.test\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n")
	<-began
	r.client.Close()
	if <-ended == nil {
		t.Error("the app saw a complete body")
	}
}

func TestAnIdleStreamOutlastsIdleConnections(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
		_ = http.NewResponseController(w).Flush()
		time.Sleep(2500 * time.Millisecond)
		fmt.Fprint(w, "late")
	})
	equal(t, r.ask("GET /", "\r\n").body, "late")
}
