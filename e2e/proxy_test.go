package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/proxy"
	"github.com/berth/berth/proxy/ticket"
)

// TestProxyRules holds each rule under each kind of origin, plain and over TLS.
func TestProxyRules(t *testing.T) {
	t.Parallel()
	for _, a := range accesses() {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			d := visiting(t, a, mirrored(t, "web"), mirrored(t, "api")).Dir
			for name, rule := range map[string]func(*testing.T, *visitor){
				"bootstrap": testBootstrap, "one use": testOneUse, "other target": testOtherTarget,
				"reserved paths": testReservedPaths, "origin": testOriginCheck,
				"request": testRequestArrives, "reply": testReplyIsEdited,
				"streams": testStreams, "revocation": testRevocation,
			} {
				t.Run(name, func(t *testing.T) { rule(t, newVisitor(t, d, a)) })
			}
		})
	}
}

func testBootstrap(t *testing.T, v *visitor) {
	issued := v.ticket("web")
	path := "GET " + issued.BootstrapPath
	wantEqual(t, "the path", issued.BootstrapPath, fmt.Sprintf("/apps/%s/%d", v.Status().ID, portOf(v.App("web"))))
	wantAll(t, v.want(401, "GET /").text, "needs a ticket", "berth open")
	v.want(401, "GET /?ticket="+issued.Ticket)
	v.want(401, "GET /", ticket.Header, issued.Ticket)
	v.want(401, "GET /", "Cookie", "agent-up-proxy="+issued.Ticket)
	v.want(401, "GET /", "Authorization", "Bearer "+v.server.Token)
	v.want(401, path, ticket.Header, "unknown")

	bootstrap := v.want(200, path+"?ticket="+issued.Ticket)
	wantAll(t, bootstrap.text, "location.hash", ticket.Header)
	wantAll(t, bootstrap.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'nonce-")
	wantEqual(t, "cookies before the header is sent", v.cookie(), "")

	entry := v.want(302, path, ticket.Header, issued.Ticket)
	wantEqual(t, "the redirect", entry.Get("Location"), "/")
	cookie, err := http.ParseSetCookie(entry.Get("Set-Cookie"))
	berthtest.Must(t, err)
	wantEqual(t, "the cookie", *cookie, http.Cookie{
		Name: "agent-up-proxy", Value: cookie.Value, Raw: cookie.Raw,
		Path: "/", MaxAge: 12 * 3600, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: v.tls,
	})
	wantEqual(t, "the app", v.sees("GET /").App, "web")
	wantEqual(t, "going on", v.want(302, path).Get("Location"), "/")
	v.want(401, path, ticket.Header, issued.Ticket)
	v.want(401, path, ticket.Header, cookie.Value)
	wantUnstored(t, v.Dir, issued.Ticket, cookie.Value)
}

// wantUnstored checks the database, with its events, and every log.
func wantUnstored(t *testing.T, d *berthtest.Dir, secrets ...string) {
	t.Helper()
	for path, content := range storedFiles(t, d.Home) {
		if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(content, secret) }) {
			t.Errorf("%s holds a secret", path)
		}
	}
}

func testOneUse(t *testing.T, v *visitor) {
	issued := v.ticket("web")
	var (
		uses     sync.WaitGroup
		mu       sync.Mutex
		statuses = map[int]int{}
		start    = make(chan struct{})
	)
	for range 100 {
		request := v.request("GET "+issued.BootstrapPath, nil, ticket.Header, issued.Ticket)
		uses.Go(func() {
			<-start
			response, err := v.client.Do(request)
			if err != nil {
				t.Error(err)
				return
			}
			response.Body.Close()
			mu.Lock()
			defer mu.Unlock()
			statuses[response.StatusCode]++
		})
	}
	close(start)
	uses.Wait()
	wantEqual(t, "statuses", statuses, map[int]int{302: 1, 401: 99})
}

func testOtherTarget(t *testing.T, v *visitor) {
	v.enter("web")
	web, webCookie := v.ticket("web"), v.cookie()
	api := v.ticket("api")
	v.want(403, "GET "+api.BootstrapPath, ticket.Header, web.Ticket)
	v.want(403, "GET /apps/0123456789abcdef/1", ticket.Header, web.Ticket)
	v.want(200, "GET "+api.BootstrapPath)
	if !v.shared {
		v.want(403, "GET "+web.BootstrapPath, ticket.Header, web.Ticket)
		v.want(401, "GET /", "Cookie", webCookie)
	}
	v.want(302, "GET "+api.BootstrapPath, ticket.Header, api.Ticket)
	wantEqual(t, "the app", v.sees("GET /", "Cookie", "agent-up-proxy=tossed").App, "api")
	v.ticket("web")
	wantEqual(t, "the first app is still open", v.sees("GET /").App == "web", !v.shared)
}

func testReservedPaths(t *testing.T, v *visitor) {
	other := v.ticket("api")
	v.enter("web")
	for _, path := range []string{"/apiary", "/mcpx", "/apps.js"} {
		wantEqual(t, "the path", v.sees("GET "+path).URI, path)
	}
	loopbackOnly := 401
	if v.tls {
		loopbackOnly = 404
	}
	for path, status := range map[string]int{
		"/api": 401, "/api/workspaces": 401, "/%61pi/workspaces": 401, "/apps": 404, "/apps/x": 404,
		"/api/v1/info": loopbackOnly, "/mcp": loopbackOnly, "/mcp/git": loopbackOnly,
	} {
		if v.shared {
			v.want(status, "GET "+path)
			v.want(status, "POST "+path)
		} else {
			wantEqual(t, "the path", v.sees("GET "+path, "Authorization", "Bearer "+v.server.Token).URI, path)
		}
	}
	if v.shared {
		v.want(403, "GET /worker.js", "Service-Worker", "script")
	} else {
		v.sees("GET /worker.js", "Service-Worker", "script")
		wantEqual(t, "another app's bootstrap path", v.sees("GET "+other.BootstrapPath).App, "web")
	}

	hosts := []string{fmt.Sprint("viewer.localhost:", v.server.Port), fmt.Sprint("berth.localhost:", v.server.Port)}
	if v.tls && !v.shared {
		hosts = append(hosts, "viewer.apps.test")
	}
	for _, host := range hosts {
		request := v.request("GET /orders", nil, "Cookie", v.cookie())
		request.Host = host
		v.send(404, request)
	}
}

func testOriginCheck(t *testing.T, v *visitor) {
	v.ticket("web")
	v.want(401, "POST /", "Origin", v.origin)
	v.enter("web")
	own, err := url.Parse(v.origin)
	berthtest.Must(t, err)
	otherScheme := map[string]string{"http": "https", "https": "http"}[own.Scheme]
	foreign := []string{"null", otherScheme + "://" + own.Host, own.Scheme + "://" + own.Hostname() + ":1", own.Scheme + "://x." + own.Host}
	for _, method := range []string{"POST", "PUT", "PATCH", "DELETE", "PURGE"} {
		v.want(403, method+" /")
		for _, origin := range foreign {
			v.want(403, method+" /", "Origin", origin, "X-Forwarded-Proto", otherScheme)
		}
		wantEqual(t, "the method", v.sees(method+" /", "Origin", v.origin).Method, method)
	}
	for _, method := range []string{"GET", "HEAD", "OPTIONS"} {
		v.want(200, method+" /", "Origin", foreign[1])
	}
	v.want(403, "GET /socket", "Connection", "Upgrade", "Upgrade", "websocket")
	v.want(403, "GET /socket", "Connection", "Upgrade", "Upgrade", "websocket", "Origin", foreign[2])
}

func testRequestArrives(t *testing.T, v *visitor) {
	v.enter("web")
	for _, uri := range []string{"/a//b/%2F?x=1;y=2", "//a/../b/./", "/%7e%7E?%zz&&=", "/caf%C3%A9?"} {
		wantEqual(t, "the path and query", v.sees("GET "+uri).URI, uri)
	}
	seen := parseJSON[sighting](t, v.send(200, v.request("POST /", strings.NewReader("a body"),
		"Origin", v.origin, "Authorization", "Basic b3du", "Cookie", `own={"a":1}; berth-x=1; AGENT-UP-y=2; last=1`, ticket.Header, "x",
		"Forwarded", "for=x", "X-Forwarded-For", "x", "X-Forwarded-Host", "x", "X-Forwarded-Proto", "x", "X-Forwarded-Prefix", "/x",
		"X_Forwarded_For", "x", "X-Real-IP", "x", "User-Agent", "visitor", "Accept-Encoding", "br",
	)).text)
	scheme, host, _ := strings.Cut(v.origin, "://")
	wantEqual(t, "the host and body", []string{seen.Host, seen.Body}, []string{host, "a body"})
	wantEqual(t, "the headers", seen.Header, http.Header{
		"Origin": {v.origin}, "X-Forwarded-Host": {host}, "X-Forwarded-Proto": {scheme}, "X-Forwarded-For": {"127.0.0.1"},
		"Authorization": {"Basic b3du"}, "Cookie": {`own={"a":1}; last=1`},
		"Content-Length": {"6"}, "User-Agent": {"visitor"}, "Accept-Encoding": {"br"},
	})
	seen = v.sees("GET /", "Authorization", "Bearer "+v.server.Token)
	wantEqual(t, "our credentials", seen.Header.Get("Authorization")+seen.Header.Get("Cookie"), "")
}

func testReplyIsEdited(t *testing.T, v *visitor) {
	port := v.enter("web").AllocatedPort
	reply := func(fields ...string) page { return v.want(200, "GET /reply?"+url.Values{"h": fields}.Encode()) }
	ours := v.cookie()
	got := reply("Set-Cookie:agent-up-proxy=x; Path=/", "Set-Cookie:AGENT-UP-other=x", "Set-Cookie:Berth=x", "Set-Cookie:.aspnetcore.Session=x",
		"Set-Cookie:=agent-up-proxy=x", "Set-Cookie:login=domain; DOMAIN=localhost; Path=/; domain =test; HttpOnly")
	wantEqual(t, "the cookies set", got.Values("Set-Cookie"), []string{"login=domain; Path=/; HttpOnly"})
	wantEqual(t, "the jar", v.cookie(), ours+"; login=domain")
	wantEqual(t, "what the app gets back", v.sees("GET /").Header.Get("Cookie"), "login=domain")

	for _, host := range []string{"http://127.0.0.1", "http://localhost", "http://[::1]", "//0.0.0.0"} {
		wantEqual(t, "a Location", reply(fmt.Sprintf("Location:%s:%d//a%%2F?b;c#d", host, port)).Get("Location"), v.origin+"//a%2F?b;c#d")
	}
	for _, kept := range []string{"/login", "http://127.0.0.1:1/", fmt.Sprintf("https://example.test:%d/", port), fmt.Sprintf("/?next=http://localhost:%d/", port)} {
		wantEqual(t, "a Location", reply("Location:"+kept).Get("Location"), kept)
	}
}

func testStreams(_ *testing.T, v *visitor) {
	v.enter("web")
	for _, path := range []string{"/events", "/sized"} {
		in := v.stream(v.request("GET "+path, nil))
		in.expect("first")
		v.want(200, "GET /release")
		in.expect("second")
		in.Close()
	}
	v.awaitStreams(0)

	body, out := io.Pipe()
	defer out.Close()
	echo := v.stream(v.request("POST /duplex", io.MultiReader(strings.NewReader("one\n"), body), "Origin", v.origin))
	echo.expect("one")
	fmt.Fprintln(out, "two")
	echo.expect("two")
	out.Close()
	echo.expectEnd()

	socket, in := v.socket()
	fmt.Fprintln(socket, "ping")
	in.expect("ping")
	in.Close()
	v.awaitStreams(0)
}

// awaitStreams waits until the app has that many open.
func (v *visitor) awaitStreams(count int) {
	v.t.Helper()
	berthtest.Eventually(v.t, "the app's streams are counted", func() bool { return v.Get("web", "/streams") == fmt.Sprint(count) })
}

func testRevocation(t *testing.T, v *visitor) {
	bystander := newVisitor(t, v.Dir, v.access)
	bystander.enter("web")
	kept, keptIn := bystander.socket()

	issued := v.enter("web")
	events := v.stream(v.request("GET /events", nil))
	events.expect("first")
	_, in := v.socket()
	stalled := v.stream(v.request("GET /source?n=1000000000", nil))
	wantEqual(t, "revoked", len(berthtest.JSON[[]proxy.Access](v.Dir, "tickets", "revoke", issued.ID)), 1)
	v.want(401, "GET /")
	events.expectEnd()
	in.expectEnd()
	if _, err := io.Copy(io.Discard, stalled); err == nil {
		t.Error("a download outlived its revocation, or its end looks whole")
	}
	v.awaitStreams(1)
	fmt.Fprintln(kept, "still here")
	keptIn.expect("still here")

	unused := v.ticket("web")
	v.OK("tickets", "revoke")
	keptIn.expectEnd()
	bystander.want(401, "GET /")
	v.want(401, "GET "+unused.BootstrapPath, ticket.Header, unused.Ticket)
}
