package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/proxy/ticket"
	"github.com/berth/berth/serve/dashboard"
)

func dashboardLink(d *berthtest.Dir) dashboard.Opened {
	d.T.Helper()
	berthtest.Need(d.T, "script")
	screen, _ := atTerminal(d, "ui --print --json >link")
	if d.Read("link") == "" {
		d.T.Fatal(screen)
	}
	return parseJSON[dashboard.Opened](d.T, d.Read("link"))
}

func ticketIn(link string) string {
	_, secret, _ := strings.Cut(link, "#ticket=")
	return secret
}

// operator does over HTTP what the dashboard's page does.
type operator struct {
	*visitor
	session string
}

type dashboardReply struct {
	ID         int
	Item, Data json.RawMessage
	Error      *command.Error
}

func signIn(t *testing.T, d *berthtest.Dir) operator {
	link := dashboardLink(d)
	v := newVisitor(t, d, access{})
	v.origin = link.Origin
	admitted := v.want(200, "POST /api/session", "Origin", v.origin, ticket.Header, ticketIn(link.URL))
	wantEqual(t, "cookies", admitted.Get("Set-Cookie"), "")
	v.want(403, "POST /api/session", "Origin", v.origin, ticket.Header, ticketIn(link.URL))
	return operator{v, parseJSON[struct{ Session string }](t, admitted.text).Session}
}

func (o operator) call(name, args string) dashboardReply {
	o.t.Helper()
	request := o.request("POST /api/command/"+name, strings.NewReader(args), "Origin", o.origin, dashboard.SessionHeader, o.session)
	return parseJSON[dashboardReply](o.t, o.send(200, request).text)
}

func (o operator) wantFailure(code command.Code, name, args, reason string) {
	o.t.Helper()
	if failure := o.call(name, args).Error; failure == nil || failure.Code != code || !strings.Contains(failure.Message, reason) {
		o.t.Errorf("%s: want %s and %q, got %+v", name, code, reason, failure)
	}
}

func (o operator) dial(ctx context.Context, origin, session string) (*websocket.Conn, error) {
	conn, _, err := websocket.Dial(ctx, o.origin+"/api/stream", &websocket.DialOptions{ //nolint:bodyclose // Dial closes it.
		HTTPClient: o.client, HTTPHeader: http.Header{"Origin": {origin}}, Subprotocols: []string{dashboard.Protocol, session},
	})
	return conn, err
}

func TestOnlyTheDashboardsSessionReachesOperatorCommands(t *testing.T) {
	t.Parallel()
	d := desktopMachine(t, "xterm").Workspace(`{"name": "shop", "applications": [` + served("web") + `],
		"desktopApplications": [` + windowed("term", terminalScript) + `]}`)
	d.Fails(command.PreconditionFailed, "ui", "--print")
	wantEqual(t, "a server without a terminal", serverStatus(d).Running, false)
	d.OK("serve", "--detach", "--remote", "127.0.0.1:0")
	server := serverStatus(d)
	d.Up()

	app, display := newVisitor(t, d, access{}), newVisitor(t, d, access{})
	app.enter("web")
	_, cookie, _ := strings.Cut(app.cookie(), "=")
	viewed := viewerLink(d, "term").LocalURL
	display.origin = fmt.Sprintf("http://viewer.localhost:%d", server.Port)
	viewerSession := "/session" + viewed[strings.Index(viewed, "?"):strings.Index(viewed, "#")]
	o := signIn(t, d)
	const route = "POST /api/command/get_server_status"
	wantAll(t, string(o.call("get_server_status", "").Data), server.Token)

	for name, secret := range map[string]string{
		"nothing": "none", "the bearer token": server.Token, "a proxy cookie": cookie,
		"an app's ticket": app.ticket("web").Ticket, "a viewer's ticket": ticketIn(viewerLink(d, "term").LocalURL),
		"a viewer's session": display.want(200, "POST "+viewerSession, "Origin", display.origin, ticket.Header, ticketIn(viewed)).text,
	} {
		headers := []string{"Origin", o.origin, dashboard.SessionHeader, secret, ticket.Header, secret, "Authorization", "Bearer " + secret, "Cookie", "agent-up-proxy=" + secret}
		o.want(403, route, headers...)
		o.want(403, "POST /api/session", headers...)
		if _, err := o.dial(t.Context(), o.origin, secret); err == nil {
			t.Errorf("%s opens the stream", name)
		}
	}
	o.want(403, route, "Origin", o.origin, dashboard.SessionHeader, ticketIn(dashboardLink(d).URL))
	o.want(403, route, dashboard.SessionHeader, o.session)
	for _, origin := range []string{app.origin, display.origin, server.URL, "http://berth.localhost:1", "null"} {
		o.want(403, route, "Origin", origin, dashboard.SessionHeader, o.session)
		if _, err := o.dial(t.Context(), origin, o.session); err == nil {
			t.Errorf("a page of %s opens the stream", origin)
		}
	}

	// Nor is the session good anywhere else.
	elsewhere := newVisitor(t, d, access{})
	elsewhere.origin = app.origin
	elsewhere.want(401, "GET /", "Cookie", "agent-up-proxy="+o.session)
	elsewhere.origin = server.URL
	elsewhere.want(401, route, "Origin", o.origin, dashboard.SessionHeader, o.session, "Authorization", "Bearer "+o.session)
	remote := newVisitor(t, d, access{tls: true})
	remote.origin = "https://" + server.Remote.Address
	overTLS := remote.request(route, nil, "Origin", o.origin, dashboard.SessionHeader, o.session)
	overTLS.Host = strings.TrimPrefix(o.origin, "http://")
	wantAll(t, remote.send(404, overTLS).text, "loopback only")

	wantAll(t, o.want(200, "GET /").Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "style-src 'self';", "frame-ancestors 'none'")
	wantUnstored(t, d, o.session)
}

func TestWhatNeedsAShellFailsCleanlyOnTheDashboard(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("web")))
	o := signIn(t, d)
	o.wantFailure(command.PreconditionFailed, "exec_in_workspace", targetOf(d), "needs a shell")
	o.wantFailure(command.PreconditionFailed, "open_dashboard", `{"print": true}`, "terminal")
	o.wantFailure(command.InvalidArguments, "import_profile", `{"file": "-"}`, "standard input")
	o.wantFailure(command.NotFound, "nothing", "", "no command")
	o.wantFailure(command.InvalidArguments, "list_workspaces", "{", "not valid JSON")
	o.wantFailure(command.InvalidArguments, "list_workspaces", strings.Repeat(" ", command.MaxArgumentBytes)+"{}", "over")
	o.wantFailure(command.UntrustedRepository, "start_workspace", targetOf(d), d.Path)
}

func TestTheDashboardsStreamOutlivesARotationAndEndsWithItsTicket(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Folder()
	o := signIn(t, d)
	ctx, cancel := context.WithTimeout(t.Context(), berthtest.Patience)
	defer cancel()
	conn, err := o.dial(ctx, o.origin, o.session)
	berthtest.Must(t, err)
	defer func() { _ = conn.CloseNow() }()
	ask := func(request string) (reply dashboardReply) {
		berthtest.Must(t, conn.Write(ctx, websocket.MessageText, []byte(request)))
		berthtest.Must(t, wsjson.Read(ctx, conn, &reply))
		return reply
	}

	wantAll(t, string(ask(`{"id": 1, "name": "list_events", "args": {"all": true}, "follow": true}`).Item), "open_dashboard")
	wantEqual(t, "the end of a follower", ask(`{"id": 1, "cancel": true}`), dashboardReply{ID: 1})
	wantAll(t, string(ask(`{"id": 2, "name": "rotate_token"}`).Data), `"rotated":true`)
	wantAll(t, string(ask(`{"id": 3, "name": "get_server_status"}`).Data), serverStatus(d).Token)

	wantAll(t, d.OK("tickets", "revoke"), "dashboard")
	if _, _, err := conn.Read(ctx); err == nil || ctx.Err() != nil {
		t.Errorf("the stream is still open: %v", err)
	}
	o.want(403, "POST /api/command/get_server_status", "Origin", o.origin, dashboard.SessionHeader, o.session)
}
