package e2e_test

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/apps/audit"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/apps/timeline"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/browsertest"
)

func timelineOf(d *berthtest.Dir, args ...string) timeline.Page {
	d.T.Helper()
	return berthtest.JSON[timeline.Page](d, append([]string{"apps", "events"}, args...)...)
}

func actionsOf(page timeline.Page) string {
	var actions []string
	for _, event := range page.Events {
		actions = append(actions, event.Action)
	}
	return strings.Join(actions, " ")
}

func auditEndpoint(d *berthtest.Dir) string { return d.Get("web", "/env/AGENT_UP_AUDIT_ENDPOINT") }

func postAudit(t *testing.T, client *http.Client, endpoint, body string) int {
	t.Helper()
	response, err := client.Post(endpoint, "text/plain", strings.NewReader(body))
	berthtest.Must(t, err)
	response.Body.Close()
	return response.StatusCode
}

func TestTheTimelineTellsWhatHappened(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("web", `"restart": "on-failure"`), served("api")))
	wantAll(t, d.OK("apps", "events"), "No events")
	d.Up()
	wantEqual(t, "at once", actionsOf(timelineOf(d, "WEB")), "Starting Running")
	cursor := fmt.Sprint(timelineOf(d).Cursor)

	d.Get("web", "/exit/3")
	berthtest.Eventually(t, "web has restarted", func() bool { return d.App("web").Restarts == 1 })
	d.Await("web", supervisor.Running)
	d.OK("call", "restart_application", fmt.Sprintf(`{"workspaceId": %q, "application": "API"}`, d.Path))
	d.OK("down", "web")
	wantEqual(t, "web's states", actionsOf(timelineOf(d, "web", "--kind", "state", "--after", cursor)), "Stopping Starting Running Stopping Stopped")
	wantEqual(t, "writes", actionsOf(timelineOf(d, "--kind", "command")), "start_workspace restart_application stop_workspace")
	wantEqual(t, "writes to api", actionsOf(timelineOf(d, "api", "--kind", "command")), "restart_application")
	wantEqual(t, "writes to web", actionsOf(timelineOf(d, "web", "--kind", "command")), "stop_workspace")
	wantAll(t, strings.Join(strings.Fields(d.OK("apps", "events")), " "),
		"operator start_workspace", "web Restarting exited with status 3", `agent restart_application application="API"`)

	whole := timelineOf(d)
	var paged timeline.Page
	for page := (timeline.Page{Truncated: true}); page.Truncated; paged.Events = append(paged.Events, page.Events...) {
		page = timelineOf(d, "-n", "5", "--after", fmt.Sprint(page.Cursor))
	}
	wantEqual(t, "page by page", paged.Events, whole.Events)
	newest := timelineOf(d, "-n", "2")
	wantEqual(t, "in two parts", append(timelineOf(d, "--before", fmt.Sprint(newest.Events[0].ID)).Events, newest.Events...), whole.Events)

	d.OK("profile", "create", "other")
	wantAll(t, d.OK("apps", "events", "--all"), "shop/web", "profile")
	d.Fails(command.InvalidArguments, "call", "list_events", `{"all": true}`)
	d.Fails(command.InvalidArguments, "apps", "events", "--kind", "crash")
	d.Fails(command.NotFound, "apps", "events", "nothing")

	signalOwn(d, d.Supervisor(), syscall.SIGKILL)
	d.Await("api", supervisor.Failed)
	d.OK("down")
	wantAll(t, d.OK("apps", "events", "api"), "its supervisor died")
}

func TestAnAuditKeyOnlyAppendsToItsOwnTimeline(t *testing.T) {
	t.Parallel()
	m := berthtest.New(t)
	d, other := m.Workspace(stackOf(served("web"))), m.Workspace(stackOf(served("web")))
	d.OK("serve", "--detach", "--remote", "127.0.0.1:0")
	agent := httpAgent{serverStatus(d), t}
	d.Up()
	otherID, endpoint := other.Up().ID, auditEndpoint(d)
	stream := agent.open("GET "+routeOf(d)+"/events/stream?kind=audit", "")
	defer stream.Body.Close()

	wantEqual(t, "status", postAudit(t, http.DefaultClient, endpoint, fmt.Sprintf(`{
		"kind": "command", "source": "operator", "action": "pay\nforged", "outcome": "failure", "workspaceId": %q,
		"details": {"application": "web", "password": "hunter2", "note": %q, "id": 9007199254740993}}`, otherID, agent.Token+" "+endpoint)), 204)
	for lines := bufio.NewScanner(stream.Body); !strings.Contains(lines.Text(), "forged"); {
		if !lines.Scan() {
			t.Fatal("the stream ended without the event")
		}
	}
	event := parseJSON[timeline.Page](t, agent.want(200, "GET "+routeOf(d)+"/events?application=web&limit=1", "")).Events[0]
	wantEqual(t, "kinds", event.Kind+" "+event.Category, "audit command")
	wantEqual(t, "details", string(event.Details),
		`{"application":"web","password":"[redacted]","note":"[redacted] `+agent.URL+`/api/audit/record/[redacted]","id":9007199254740993}`)
	wantAll(t, d.OK("apps", "events", "--kind", "audit"), "browser  pay forged: failure")
	wantEqual(t, "the other's", actionsOf(timelineOf(other, "--kind", "audit")), "")

	for body, status := range map[string]int{
		"": 400, "[]": 400, "{}": 400, `{"action": 1}`: 400, `{"action": "a", "details": []}`: 400,
		`{"action": "a", "details": {"a": ` + strings.Repeat("[", 20) + strings.Repeat("]", 20) + `}}`: 400,
		`{"action": "` + strings.Repeat("a", 17_000) + `"}`:                                            413,
	} {
		wantEqual(t, command.Clip(body, 40), postAudit(t, http.DefaultClient, endpoint, body), status)
	}
	wantEqual(t, "a wrong key", postAudit(t, http.DefaultClient, endpoint+"x", `{"action": "a"}`), 404)
	path := strings.TrimPrefix(endpoint, agent.URL)
	agent.want(405, "GET "+path, "")

	certificate, err := os.ReadFile(agent.Remote.Certificate)
	berthtest.Must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	remote := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	wantEqual(t, "remotely", postAudit(t, remote, "https://"+agent.Remote.Address+path, `{"action": "remote"}`), 204)

	accepted, status := 0, 204
	for ; status == 204 && accepted < 5000; accepted++ {
		status = postAudit(t, http.DefaultClient, endpoint, `{"action": "flood"}`)
	}
	if status != 429 || accepted < audit.Burst/2 {
		t.Errorf("got %d after %d events", status, accepted)
	}
	wantEqual(t, "the other, meanwhile", postAudit(t, http.DefaultClient, auditEndpoint(other), `{"action": "a"}`), 204)
	wantEqual(t, "states", actionsOf(timelineOf(d, "--kind", "state")), "Starting Running")
}

func TestAPagePostsAuditEvents(t *testing.T) {
	t.Parallel()
	tab := browsertest.Start(t, "")
	d := berthtest.New(t).Workspace(stackOf(served("web")))
	startServer(d)
	page, err := url.JoinPath(d.Up().Applications[0].AllocatedPorts[0].URL, "pid")
	berthtest.Must(t, err)
	tab.Open(page)
	wantEqual(t, "status", browsertest.Eval[int](tab, fmt.Sprintf(`(endpoint => {
		navigator.sendBeacon(endpoint, '{"action": "text"}')
		navigator.sendBeacon(endpoint, new Blob(['{"action": "blob"}'], {type: "application/json"}))
		return fetch(endpoint, {method: "POST", headers: {"Content-Type": "application/json"}, body: '{"action": "fetch"}'}).then(r => r.status)
	})(%q)`, auditEndpoint(d))), 204)
	berthtest.Eventually(t, "all three arrive", func() bool { return len(timelineOf(d, "--kind", "audit").Events) == 3 })
}
