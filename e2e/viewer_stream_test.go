package e2e_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/proxy/ticket"
	"github.com/berth/berth/proxy/viewer"
)

// turnTo turns to a viewer's link, and returns its query and its ticket.
func (v *visitor) turnTo(link string) (query, secret string) {
	u, err := url.Parse(link)
	berthtest.Must(v.t, err)
	v.origin = u.Scheme + "://" + u.Host
	return "?" + u.RawQuery, strings.TrimPrefix(u.Fragment, "ticket=")
}

// viewerStream is a client that does what the viewer's page does.
type viewerStream struct {
	t      *testing.T
	ctx    context.Context
	socket *websocket.Conn
}

func (v *visitor) watch(app string) viewerStream {
	v.t.Helper()
	query, secret := v.turnTo(viewerLink(v.Dir, app).ViewerURL)
	session := v.want(200, "POST /session"+query, "Origin", v.origin, ticket.Header, secret).text
	ctx, cancel := context.WithTimeout(v.t.Context(), berthtest.Patience)
	v.t.Cleanup(cancel)
	socket, _, err := websocket.Dial(ctx, v.origin+"/stream"+query, &websocket.DialOptions{ //nolint:bodyclose // The socket owns it.
		HTTPClient: v.client, HTTPHeader: http.Header{"Origin": {v.origin}}, Subprotocols: []string{"berth-viewer", session},
	})
	berthtest.Must(v.t, err)
	socket.SetReadLimit(-1)
	v.t.Cleanup(func() { _ = socket.CloseNow() })
	return viewerStream{v.t, ctx, socket}
}

func (s viewerStream) send(generation int, members string) {
	s.t.Helper()
	berthtest.Must(s.t, s.socket.Write(s.ctx, websocket.MessageText, fmt.Appendf(nil, `{"generation": %d, %s}`, generation, members)))
}

// next returns a status, or else confirms a frame and returns what it covers.
func (s viewerStream) next() (status string, covered image.Rectangle) {
	s.t.Helper()
	kind, message, err := s.socket.Read(s.ctx)
	berthtest.Must(s.t, err)
	if kind == websocket.MessageText {
		return string(message), covered
	}
	for len(message) > 0 {
		number := func(i int) int { return int(binary.BigEndian.Uint32(message[4*i:])) }
		covered = covered.Union(decodePNG(s.t, message[12:][:number(2)]).Bounds().Add(image.Pt(number(0), number(1))))
		message = message[12+number(2):]
	}
	s.send(0, `"type": "drawn"`)
	return "", covered
}

func (s viewerStream) awaitLive(generation int) {
	s.t.Helper()
	for status := ""; !strings.Contains(status, `"live":true`) || !strings.Contains(status, fmt.Sprintf(`"generation":%d,`, generation)); {
		status, _ = s.next()
	}
	_, covered := s.next()
	wantEqual(s.t, "the first frame", covered, image.Rect(0, 0, 1000, 600))
}

func TestViewerStream(t *testing.T) {
	t.Parallel()
	d := desktopMachine(t, "xterm").Workspace(desktopsOf(echoingTerminal("term")))
	access{}.serve(d)
	d.Up()
	awaitTerminal(d)
	d.OK("desktop", "fill", "term", "a")
	awaitTyped(d, "a")
	d.OK("desktop", "wait", "term")
	v := newVisitor(t, d, access{})
	stalled, s := v.watch("term"), v.watch("term")
	s.awaitLive(1)

	// Had the still screen sent a frame, it would come before the one for the far corner.
	d.OK("desktop", "wait", "term")
	s.send(1, `"type": "text", "text": "\u0000"`)
	tty := fmt.Sprintf("/proc/%d/fd/1", processNamed(d, "tee"))
	berthtest.Must(t, os.WriteFile(tty, []byte("\x1b[?25l"), 0))
	_, covered := s.next()
	wantEqual(t, "the frame for the cursor", covered, image.Rect(0, 0, 64, 64))
	for i := range 5 { // That is more than the stalled viewer is sent.
		d.OK("desktop", "wait", "term", "--still-ms", "20")
		berthtest.Must(t, os.WriteFile(tty, fmt.Appendf(nil, "\x1b[23;70H%d", i), 0))
		_, covered = s.next()
		wantEqual(t, "the frame for a digit", covered, image.Rect(384, 256, 448, 320))
	}

	// What a viewer holds comes up when it leaves.
	stalled.send(1, `"type": "buttonDown", "button": 2, "x": 30, "y": 30`)
	awaitTyped(d, "a"+mouseReport(2, 30, 30, "M"))
	berthtest.Must(t, stalled.socket.CloseNow())
	awaitTyped(d, "a"+mouseReport(2, 30, 30, "M")+mouseReport(2, 30, 30, "m"))

	berthtest.Must(t, os.Remove(d.Path+"/typed"))
	d.OK("apps", "restart", "term")
	awaitTerminal(d)
	s.awaitLive(2)
	s.send(1, `"type": "text", "text": "stale"`)
	for _, odd := range []string{`"type": "keyDown", "key": "Hyperdrive"`, `"type": "move", "x": 99999, "y": -1`, `"type": "dance"`} {
		s.send(2, odd)
	}
	s.send(2, `"type": "text", "text": "fresh\u001b"`)
	awaitTyped(d, "fresh")
	d.OK("desktop", "press", "term", "CapsLock") // A page sends none, and so could not undo it.
	s.send(2, `"type": "keyDown", "key": "q"`)
	awaitTyped(d, "freshq")

	d.OK("tickets", "revoke")
	var err error
	for err == nil {
		_, _, err = s.socket.Read(s.ctx)
	}
	wantEqual(t, "how the wait for the socket's end ran out", s.ctx.Err(), nil)
}

func TestViewerTickets(t *testing.T) {
	t.Parallel()
	d := desktopMachine(t, "xterm").Workspace(`{"name": "studio", "applications": [` + mirrored(t, "web") + `], "desktopApplications": [` +
		echoingTerminal("one") + "," + windowed("two", "exec xterm -e cat") + "," + windowed("blind", "exec cat", `"autostart": false`) + `]}`)
	shared := access{shared: true, tls: true}
	server, w := shared.serve(d), d.Up()
	v, bearer := newVisitor(t, d, access{}), []string{"Authorization", "Bearer " + server.Token}
	route := func(app string) string {
		return "POST /api/desktop-applications/" + w.ID + "/" + app + "/viewer-ticket"
	}
	v.origin = server.URL
	v.want(401, route("one"))
	v.want(404, route("web"), bearer...)
	d.Fails(command.PreconditionFailed, "desktop", "view", "blind")
	starting := d.Command("up", "blind")
	berthtest.Must(t, starting.Start())
	d.Await("blind", "Starting")
	wantAll(t, v.want(503, route("blind"), bearer...).text, `"retryable":true`)
	d.OK("down", "blind")
	_ = starting.Wait() // It reports the stop.

	query, secret := v.turnTo(parseJSON[viewer.Link](t, v.want(200, route("one"), bearer...).text).ViewerURL)
	wantEqual(t, "the origin", v.origin, fmt.Sprint("http://viewer.localhost:", server.Port))
	own, other := []string{"Origin", v.origin, ticket.Header, secret}, strings.Replace(query, "=one", "=two", 1)
	v.want(401, "POST /session"+query+"&ticket="+secret, own[:2]...)
	v.want(403, "POST /session"+other, own...)
	v.want(403, "POST /session"+query, own[2:]...)
	session := v.want(200, "POST /session"+query, own...).text
	v.want(401, "POST /session"+query, own...)

	// A request that is let in fails only for being no upgrade.
	offer := func(status int, query, origin, secret string) {
		t.Helper()
		v.want(status, "GET /stream"+query, "Origin", origin, "Sec-WebSocket-Protocol", "berth-viewer, "+secret)
	}
	offer(426, query, v.origin, session)
	offer(401, other, v.origin, session)
	offer(401, query, v.origin, server.Token)
	offer(403, query, "http://viewer.localhost:1", session)
	offer(403, query, "null", session)
	v.want(404, "GET /api/workspaces", bearer...)
	v.want(403, "POST /session"+query, "Origin", v.origin, ticket.Header, berthtest.JSON[struct{ Ticket string }](d, "open", "--print").Ticket)
	v.origin = server.URL
	v.want(401, "GET /", "Cookie", "agent-up-proxy="+session)
	v.want(401, "GET /api/workspaces", "Authorization", "Bearer "+session)

	// Without an apps domain, the only public origin is one that apps have too.
	remote := newVisitor(t, d, shared)
	remote.origin = "https://dev.test"
	wantAll(t, remote.want(command.PreconditionFailed.HTTPStatus(), route("one"), bearer...).text, "--apps-domain")
}
