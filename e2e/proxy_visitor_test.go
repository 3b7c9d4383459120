package e2e_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/proxy"
	"github.com/berth/berth/proxy/ticket"
	"github.com/berth/berth/serve"
)

// access is a way to reach an app through the server.
type access struct {
	name string
	// shared is the server's own origin, and not one for each app.
	shared, tls, http2 bool
}

func accesses() []access {
	return []access{
		{name: "app origin"},
		{name: "server origin", shared: true},
		{name: "app origin over TLS", tls: true, http2: true},
		{name: "server origin over TLS", shared: true, tls: true},
	}
}

// serve starts the server for this access. The public names have no port, as
// behind a router that forwards 443.
func (a access) serve(d *berthtest.Dir) serve.Status {
	args := []string{"serve", "--detach"}
	if a.tls {
		args = append(args, "--remote", "127.0.0.1:0", "--public-url", "https://dev.test")
	}
	if a.tls && !a.shared {
		args = append(args, "--apps-domain", "apps.test")
	}
	d.OK(args...)
	return serverStatus(d)
}

// link is a ticket's link for this access.
func (a access) link(issued proxy.Issued, server serve.Status) string {
	if a.shared && !a.tls {
		return server.URL + issued.BootstrapPath + "#ticket=" + issued.Ticket
	}
	return issued.URL
}

var mirrorProgram = sync.OnceValues(func() (string, error) {
	path := filepath.Join(filepath.Dir(berthtest.Binary()), fmt.Sprint("mirror", os.Getpid()))
	return path, exec.Command("go", "build", "-buildvcs=false", "-o", path, "./mirror").Run()
})

// mirrored is an entry that runs the mirror, with further members.
func mirrored(t testing.TB, name string, members ...string) string {
	program, err := mirrorProgram()
	berthtest.Must(t, err)
	entry := fmt.Sprintf(`{"name": %q, "command": [%q, "127.0.0.1:{{PORT}}"], "ports": [{"variable": "PORT"}]`, name, program)
	return strings.Join(append([]string{entry}, members...), ", ") + "}"
}

// sighting is the mirror's account of a request.
type sighting struct {
	App, Listener, Method, URI, Host, Body string
	Header                                 http.Header
}

// visitor is a client with a cookie jar, which follows no redirect.
type visitor struct {
	*berthtest.Dir
	access
	t      *testing.T
	server serve.Status
	client *http.Client
	// origin is that of the last ticket.
	origin string
}

func newVisitor(t *testing.T, d *berthtest.Dir, a access) *visitor {
	machine := *d.Machine
	machine.T = t // It may be a subtest.
	v := &visitor{Dir: machine.In(d.Path), access: a, t: t, server: serverStatus(d)}
	address, roots := strings.TrimPrefix(v.server.URL, "http://"), x509.NewCertPool()
	if a.tls {
		certificate, err := os.ReadFile(v.server.Remote.Certificate)
		berthtest.Must(t, err)
		roots.AppendCertsFromPEM(certificate)
		address = v.server.Remote.Address
	}
	transport := &http.Transport{
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		},
		TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: a.http2,
	}
	t.Cleanup(transport.CloseIdleConnections)
	jar, err := cookiejar.New(nil)
	berthtest.Must(t, err)
	v.client = &http.Client{Transport: transport, Jar: jar, Timeout: 2 * berthtest.Patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return v
}

// visiting starts a stack of these entries and its server.
func visiting(t *testing.T, a access, entries ...string) *visitor {
	d := berthtest.New(t).Workspace(stackOf(entries...))
	a.serve(d)
	d.Up()
	return newVisitor(t, d, a)
}

// ticket gets a ticket, and turns to its origin.
func (v *visitor) ticket(args ...string) proxy.Issued {
	v.t.Helper()
	issued := berthtest.JSON[proxy.Issued](v.Dir, append([]string{"tickets", "issue"}, args...)...)
	v.origin, _, _ = strings.Cut(v.link(issued, v.server), issued.BootstrapPath)
	return issued
}

func (v *visitor) enter(args ...string) proxy.Issued {
	v.t.Helper()
	issued := v.ticket(args...)
	v.want(http.StatusFound, "GET "+issued.BootstrapPath, ticket.Header, issued.Ticket)
	return issued
}

// cookie is the jar's cookies for the origin, as a header.
func (v *visitor) cookie() string {
	u, err := url.Parse(v.origin)
	berthtest.Must(v.t, err)
	var pairs []string
	for _, c := range v.client.Jar.Cookies(u) {
		pairs = append(pairs, c.String())
	}
	return strings.Join(pairs, "; ")
}

// request is a route on the origin, with headers as names and values in turn.
func (v *visitor) request(route string, body io.Reader, headers ...string) *http.Request {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.origin+path, body)
	berthtest.Must(v.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	return request
}

type page struct {
	http.Header
	text string
}

func (v *visitor) send(status int, request *http.Request) page {
	v.t.Helper()
	response, err := v.client.Do(request)
	berthtest.Must(v.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	berthtest.Must(v.t, err)
	if response.StatusCode != status {
		v.t.Fatalf("%s %s: want %d, got %s %s", request.Method, request.URL, status, response.Status, text)
	}
	return page{response.Header, string(text)}
}

func (v *visitor) want(status int, route string, headers ...string) page {
	v.t.Helper()
	return v.send(status, v.request(route, nil, headers...))
}

func (v *visitor) sees(route string, headers ...string) sighting {
	v.t.Helper()
	return parseJSON[sighting](v.t, v.want(http.StatusOK, route, headers...).text)
}

// lines is a stream that is read as it comes.
type lines struct {
	t *testing.T
	*bufio.Reader
	io.Closer
}

func (l lines) expect(want string) {
	l.t.Helper()
	if got, err := l.ReadString('\n'); got != want+"\n" {
		l.t.Fatalf("want the line %q, got %q, %v", want, got, err)
	}
}

func (l lines) expectEnd() {
	l.t.Helper()
	if got, err := l.ReadString('\n'); got != "" || os.IsTimeout(err) {
		l.t.Fatalf("want the stream closed, got %q, %v", got, err)
	}
}

func (v *visitor) stream(request *http.Request) lines {
	v.t.Helper()
	response, err := v.client.Do(request)
	berthtest.Must(v.t, err)
	v.t.Cleanup(func() { response.Body.Close() })
	return lines{v.t, bufio.NewReader(response.Body), response.Body}
}

// socket opens the mirror's WebSocket, and takes its greeting.
func (v *visitor) socket() (io.Writer, lines) {
	v.t.Helper()
	ctx, cancel := context.WithTimeout(v.t.Context(), berthtest.Patience)
	v.t.Cleanup(cancel)
	socket, _, err := websocket.Dial(ctx, v.origin+"/socket", &websocket.DialOptions{ //nolint:bodyclose // The socket owns it.
		HTTPClient: v.client, HTTPHeader: http.Header{"Origin": {v.origin}},
	})
	berthtest.Must(v.t, err)
	conn := websocket.NetConn(ctx, socket, websocket.MessageText)
	v.t.Cleanup(func() { _ = socket.CloseNow() })
	in := lines{v.t, bufio.NewReader(conn), conn}
	in.expect("hello")
	return conn, in
}
