package e2e_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/serve"
)

// httpAgent holds a server's address and token.
type httpAgent struct {
	serve.Status
	t testing.TB
}

func serverStatus(d *berthtest.Dir) serve.Status {
	d.T.Helper()
	return berthtest.JSON[serve.Status](d, "serve", "status")
}

func startServer(d *berthtest.Dir) httpAgent {
	d.T.Helper()
	d.OK("serve", "--detach")
	return httpAgent{serverStatus(d), d.T}
}

func (a httpAgent) open(route, body string) *http.Response {
	a.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(a.t.Context(), method, a.URL+path, strings.NewReader(body))
	berthtest.Must(a.t, err)
	request.Header.Set("Authorization", "Bearer "+a.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: berthtest.Patience}).Do(request)
	berthtest.Must(a.t, err)
	return response
}

// want returns the body of a reply that must have the status.
func (a httpAgent) want(status int, route, body string) string {
	a.t.Helper()
	response := a.open(route, body)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	berthtest.Must(a.t, err)
	if response.StatusCode != status {
		a.t.Fatalf("%s: want %d, got %s %s", route, status, response.Status, text)
	}
	return string(text)
}

func parseJSON[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func targetOf(d *berthtest.Dir) string { return `{"workspaceId":` + strconv.Quote(d.Path) + `}` }

func routeOf(d *berthtest.Dir) string { return "/api/workspaces/" + url.PathEscape(d.Path) }

func TestEveryDoorGivesTheSameData(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Repository(stackOf(served("web")))
	d.Up()
	berthtest.Eventually(t, "the app's output is stored", func() bool { return strings.Contains(d.OK("logs"), "listening") })
	wantEqual(t, "a server runs", serverStatus(d).Running, false)
	agent, bridge := startServer(d), openBridge(d)

	for _, test := range []struct{ shell, name, args, route string }{
		{"status", "get_workspace_status", targetOf(d), routeOf(d)},
		{"apps list", "list_workspaces", "{}", "/api/workspaces"},
		{"logs", "get_workspace_console", targetOf(d), ""},
		{"apps check", "check_manifest", targetOf(d), ""},
	} {
		want := berthtest.JSON[any](d, strings.Fields(test.shell)...)
		overREST := parseJSON[struct{ Data any }](t, agent.want(200, "POST /api/v1/command/"+test.name, test.args))
		overMCP := parseJSON[rpcReply](t, agent.want(200, "POST /mcp", toolCall(test.name, test.args)))
		wantEqual(t, test.name+" over REST", overREST.Data, want)
		wantEqual(t, test.name+" over MCP", parseJSON[any](t, overMCP.Result.text()), want)
		wantEqual(t, test.name+" from the bridge's folder", parseJSON[any](t, bridge.call(test.name, "{}").text()), want)
		wantEqual(t, test.name+" by berth call", berthtest.JSON[any](d, "call", test.name, test.args), want)
		if test.route != "" {
			wantEqual(t, test.route, parseJSON[any](t, agent.want(200, "GET "+test.route, "")), want)
		}
	}
	wantEqual(t, "info", parseJSON[any](t, agent.want(200, "GET /api/v1/info", "")), berthtest.JSON[any](d, "info"))
	wantAll(t, agent.want(200, "GET /api/v1/openapi.json", ""), `"/api/workspaces/{workspaceId}/applications/{applications}/start"`)
}

func TestResourceRoutesDriveAWorkspace(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Repository(stackOf(`{"name": "my web/1", "command": "testapp", "ports": [{"variable": "PORT"}]}`, served("api")))
	agent, app := startServer(d), routeOf(d)+"/applications/"+url.PathEscape("my web/1")
	wantAll(t, agent.want(403, "POST "+app+"/start", ""), "untrusted_repository")
	d.OK("repos", "trust")
	events := agent.open("GET /api/workspaces/events", "")
	defer events.Body.Close()

	started := parseJSON[apps.Workspace](t, agent.want(200, "POST "+app+"/start", ""))
	wantEqual(t, "the named app", started.Applications[0].State, supervisor.Running)
	wantEqual(t, "the other app", started.Applications[1].State, supervisor.Stopped)
	lines := bufio.NewReader(events.Body)
	for line := ""; !strings.Contains(line, `"state":"Running"`); {
		var err error
		line, err = lines.ReadString('\n')
		berthtest.Must(t, err)
	}
	berthtest.Eventually(t, "the output is served", func() bool {
		return strings.Contains(agent.want(200, "GET "+app+"/output?lineLimit=1", ""), "listening on")
	})
	agent.want(200, "POST "+app+"/restart", "")
	agent.want(200, "POST /api/workspaces/"+started.ID+"/stop", "")
	stopped := parseJSON[[]supervisor.Application](t, agent.want(200, "GET "+routeOf(d)+"/applications", ""))
	wantEqual(t, "after stop", stopped[0].State, supervisor.Stopped)
	agent.want(404, "GET /api/workspaces/unknown", "")
}

func TestDetachedServer(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Folder()
	allAtOnce(t, []*berthtest.Dir{d, d, d, d, d, d}, "serve", "--detach")
	first := serverStatus(d)
	wantEqual(t, "the processes", d.Processes(), []int{first.PID})
	wantAll(t, d.OK("serve", "status"), first.URL+"/mcp", first.Token, "mcp-stdio")
	if out := d.OK("serve", "--detach", "--json"); strings.Contains(out, "token") {
		t.Errorf("only serve status shows the token: %s", out)
	}
	d.Fails(command.Conflict, "serve")
	d.Fails(command.Conflict, "serve", "--detach", "--port", strconv.Itoa(first.Port-1))

	d.OK("serve", "stop")
	wantEqual(t, "the server's command line", berthtest.CommandLine(first.PID), "")
	wantAll(t, d.OK("serve", "status"), "not running")
	d.OK("serve", "rotate-token")
	stranger := strangerOn(t, "127.0.0.1", first.Port)
	wantAll(t, d.Fails(command.Conflict, "serve", "--detach", "--port", strconv.Itoa(first.Port)).Message, "is in use")
	stranger.Close()

	second := startServer(d)
	wantEqual(t, "the port", second.Port, first.Port)
	second.want(200, "GET /api/v1/info", "")
	httpAgent{first, t}.want(401, "GET /api/v1/info", "")
}

func TestForegroundServer(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Folder()
	for _, end := range []func(pid int){
		func(pid int) { signalOwn(d, pid, syscall.SIGTERM) },
		func(int) { d.OK("serve", "stop") },
	} {
		server := d.Command("serve")
		out, err := server.StdoutPipe()
		berthtest.Must(t, err)
		berthtest.Must(t, server.Start())
		line, _ := bufio.NewReader(out).ReadString('\n')
		status := parseJSON[serve.Status](t, d.In(d.Home).Read("server.json"))
		wantAll(t, line, status.URL)
		httpAgent{status, t}.want(200, "GET /api/v1/info", "")
		end(server.Process.Pid)
		berthtest.Must(t, server.Wait())
		left, _ := filepath.Glob(filepath.Join(d.Home, "*server.json*"))
		wantEqual(t, "files left", len(left), 0)
	}
}

func TestServerCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Folder()
	bridge := openBridge(d)
	bridge.call("list_workspaces", "{}")
	d.OK("profile", "set", "serverEnabled", "false")
	wantEqual(t, "the status", serverStatus(d), serve.Status{})
	wantEqual(t, "an open bridge", bridge.ask(toolCall("list_workspaces", "{}")).Error.Data.Code, command.PreconditionFailed)
	for _, args := range [][]string{{"serve"}, {"serve", "--detach"}, {"mcp-stdio"}} {
		wantAll(t, d.Fails(command.PreconditionFailed, args...).Hint, "serverEnabled true")
	}
	d.OK("profile", "set", "serverEnabled", "true")
	wantEqual(t, "the list", bridge.call("list_workspaces", "{}").text(), "[]")
}
