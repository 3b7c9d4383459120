package e2e_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/serve/rest"
	"github.com/berth/berth/serve/tools"
)

type rpcReply struct {
	ID     int
	Result toolResult
	Error  struct{ Data command.Error }
}

type toolResult struct {
	Content           []struct{ Text string }
	StructuredContent json.RawMessage
	IsError           bool
}

func (r toolResult) text() string {
	if len(r.Content) == 0 {
		return ""
	}
	return r.Content[0].Text
}

func toolCall(name, args string) string { return numberedCall(1, name, args) }

func numberedCall(id int, name, args string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, name, args)
}

// stdioAgent is a client of a running berth mcp-stdio.
type stdioAgent struct {
	t   testing.TB
	in  io.Writer
	out *bufio.Reader
}

func openBridge(d *berthtest.Dir, args ...string) stdioAgent {
	cmd := d.Command(append([]string{"mcp-stdio"}, args...)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	in, err := cmd.StdinPipe()
	berthtest.Must(d.T, err)
	out, err := cmd.StdoutPipe()
	berthtest.Must(d.T, err)
	berthtest.Must(d.T, cmd.Start())
	d.T.Cleanup(func() {
		in.Close()
		if err := cmd.Wait(); err != nil {
			d.T.Errorf("the bridge: %v\n%s", err, &stderr)
		}
	})
	return stdioAgent{d.T, in, bufio.NewReader(out)}
}

func (a stdioAgent) send(message string) { fmt.Fprintln(a.in, message) }

func (a stdioAgent) next() rpcReply {
	a.t.Helper()
	line, err := a.out.ReadString('\n')
	berthtest.Must(a.t, err)
	return parseJSON[rpcReply](a.t, line)
}

func (a stdioAgent) ask(message string) rpcReply {
	a.t.Helper()
	a.send(message)
	return a.next()
}

// call calls a tool that must succeed.
func (a stdioAgent) call(name, args string) toolResult {
	a.t.Helper()
	reply := a.ask(toolCall(name, args))
	if reply.Result.IsError || reply.Result.text() == "" {
		a.t.Fatalf("%s: %+v", name, reply)
	}
	return reply.Result
}

func TestAgentStartsOnlyWhereABridgeWasLaunched(t *testing.T) {
	t.Parallel()
	m := berthtest.New(t)
	d, other := m.Repository(stackOf(served("web"))), m.Repository(stackOf(served("web")))
	agent := startServer(d)
	wantAll(t, agent.want(422, "POST /api/v1/command/start_workspace", targetOf(d)), "untrusted_repository")
	wantAll(t, agent.want(200, "POST /mcp", toolCall("start_workspace", targetOf(d))), "untrusted_repository", `"isError":true`)
	agent.want(404, "POST /api/v1/command/trust_repository", "{}")

	bridge := openBridge(d)
	wantAll(t, bridge.ask(toolCall("start_workspace", targetOf(other))).Result.text(), "untrusted_repository")
	wantAll(t, bridge.ask(toolCall("start_workspace", "{}")).Result.text(), "invalid_arguments", "workspaceId")
	bridge.call("start_workspace", targetOf(d.Worktree("fix")))
	agent.want(200, "POST /api/v1/command/start_workspace", targetOf(d))
}

func TestBridgeStartsAppsWithItsOwnPath(t *testing.T) {
	t.Parallel()
	m := berthtest.New(t)
	d, bin := m.Workspace(stackOf(`{"name": "web", "command": "only-here", "ports": [{"variable": "PORT"}]}`)), m.Folder()
	bin.Write("é 100%/only-here", "#!/bin/sh\nexec testapp\n")
	startServer(d)
	path := filepath.Join(bin.Path, "é 100%") + ":" + filepath.Dir(berthtest.Binary())
	m.Env = append(m.Env, "PATH="+path)
	openBridge(d).call("start_workspace", targetOf(d))
	wantEqual(t, "PATH", d.Get("web", "/env/PATH"), path)
}

func killServer(d *berthtest.Dir) {
	pid := serverStatus(d).PID
	signalOwn(d, pid, syscall.SIGKILL)
	berthtest.Eventually(d.T, "the server is dead", func() bool { return !serverStatus(d).Running })
}

func TestAppsAndBridgeOutliveTheTokenAndTheServer(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Repository(stackOf(served("web")))
	bridge := openBridge(d)
	bridge.call("start_workspace", targetOf(d))
	pid, first := d.Get("web", "/pid"), httpAgent{serverStatus(d), t}
	carriesOn := func(after string) {
		t.Helper()
		wantEqual(t, "the app after "+after, d.Get("web", "/pid"), pid)
		wantAll(t, bridge.call("start_workspace", targetOf(d)).text(), `"pid":`+pid)
	}

	d.OK("serve", "rotate-token")
	first.want(401, "GET /api/v1/info", "")
	carriesOn("rotation")
	killServer(d)
	carriesOn("a kill")
	wantEqual(t, "the port", serverStatus(d).Port, first.Port)
	d.OK("serve", "stop")
	carriesOn("a stop")

	killServer(d) // It leaves server.json behind.
	stranger, err := net.Listen("tcp", strings.TrimPrefix(first.URL, "http://"))
	berthtest.Must(t, err)
	reached := make(chan bool)
	go func() {
		conn, err := stranger.Accept()
		if err == nil {
			conn.Close()
		}
		reached <- err == nil
	}()
	carriesOn("losing the port")
	stranger.Close()
	wantEqual(t, "the stranger was called", <-reached, false)
}

func TestBridgeRepeatsALostReadButNotALostWrite(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Repository(stackOf(`{"name": "web", "command": "testapp -after go", "ports": [{"variable": "PORT"}]}`))
	bridge := openBridge(d)
	bridge.send(numberedCall(1, "start_workspace", targetOf(d)))
	d.Await("web", supervisor.Starting)
	bridge.send(numberedCall(2, "wait_for_workspace", "{}"))
	wantEqual(t, "the first answer", bridge.ask(numberedCall(3, "get_workspace_status", "{}")).ID, 3)

	signalOwn(d, serverStatus(d).PID, syscall.SIGKILL)
	lost := bridge.next()
	wantEqual(t, "the lost call", lost.ID, 1)
	wantAll(t, lost.Error.Data.Message, "start_workspace may or may not have run")
	wantEqual(t, "retryable", lost.Error.Data.Retryable, false)
	d.Write("go", "")
	wantAll(t, bridge.next().Result.text(), `"state":"Running"`)
}

func TestBridgeOfAnotherProfileIsRefused(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Folder()
	d.OK("profile", "create", "work")
	wantAll(t, d.Fails(command.Forbidden, "mcp-stdio", "--profile", "work").Message, `"default"`, `"work"`)
	wantEqual(t, "a server runs", serverStatus(d).Running, false)

	pinned := openBridge(d, "--profile", "default")
	pinned.call("list_workspaces", "{}")
	d.OK("profile", "use", "work")
	wantEqual(t, "the server's profile", serverStatus(d).Profile, "work")
	wantEqual(t, "the old profile's bridge", pinned.ask(toolCall("list_workspaces", "{}")).Error.Data.Code, command.Forbidden)
	openBridge(d, "--profile", "work").call("list_workspaces", "{}")
}

func TestToolListsAreSmallAndPortable(t *testing.T) {
	t.Parallel()
	agent := startServer(berthtest.New(t).Folder())
	limits := map[string]int{tools.Path: 32_000}
	for _, toolset := range command.Toolsets() {
		limits[tools.PathOf(toolset)] = 14_000
	}
	unportable := regexp.MustCompile(`"(anyOf|oneOf|allOf|\$ref)":|"type":\[|":true|"items":\{\}`)
	for path, limit := range limits {
		body := agent.want(200, "POST "+path, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
		t.Logf("%s: %d bytes", path, len(body))
		if len(body) >= limit {
			t.Errorf("%s is over %d bytes", path, limit)
		}
		for _, tool := range parseJSON[struct{ Result struct{ Tools []tools.Tool } }](t, body).Result.Tools {
			schema := string(tool.InputSchema)
			if !strings.HasPrefix(schema, `{"type":"object"`) || unportable.MatchString(schema) ||
				strings.Count(schema, `"type":"array"`) != strings.Count(schema, `"type":"array","items":{"type":`) {
				t.Errorf("%s is not portable: %s", tool.Name, schema)
			}
		}
	}
}

// nodeFile is a file of e2e/node, whose packages must be installed.
func nodeFile(t *testing.T, name string) string {
	t.Helper()
	dir, err := filepath.Abs("node")
	berthtest.Must(t, err)
	berthtest.Need(t, "node", filepath.Join(dir, "node_modules", ".bin", "mcp-inspector"))
	return filepath.Join(dir, name)
}

func TestOfficialClients(t *testing.T) {
	t.Parallel()
	for script, revision := range map[string]string{"client-2026.mjs": "2026-07-28", "client-2025.mjs": "2025-11-25"} {
		for _, door := range []string{"http", "stdio"} {
			t.Run(revision+" over "+door, func(t *testing.T) {
				d := berthtest.New(t).Repository(stackOf(served("web"), `{"name": "worker", "command": "cat"}`))
				client := d.Program("node", nodeFile(t, script), d.Path, door, berthtest.Binary())
				if door == "http" {
					d.OK("repos", "trust")
					agent := startServer(d)
					client.Args[4] = agent.URL + tools.Path
					client.Env = append(slices.Clone(d.Env), "BERTH_TOKEN="+agent.Token)
				}
				seen := parseJSON[struct {
					Revision                 string
					Tools, Progress          []string
					Started, Listed, Refused toolResult
				}](t, d.Output(client))

				wantEqual(t, "the revision", seen.Revision, revision)
				wantEqual(t, "the tools", seen.Tools, slices.Sorted(slices.Values(berthtest.JSON[rest.Info](d, "info").Commands)))
				wantAll(t, strings.Join(seen.Progress, "\n"), "web")
				wantEqual(t, "the start's result", parseJSON[apps.Workspace](t, string(seen.Started.StructuredContent)), d.Status())
				wantEqual(t, "the list", parseJSON[[]apps.Workspace](t, seen.Listed.text()), []apps.Workspace{d.Status()})
				wantEqual(t, "the refusal", seen.Refused.IsError, true)
				wantAll(t, seen.Refused.text(), "not_found")
			})
		}
	}
}

func TestInspectorFindsNoFault(t *testing.T) {
	t.Parallel()
	inspector, d := nodeFile(t, "node_modules/.bin/mcp-inspector"), berthtest.New(t).Folder()
	agent := startServer(d)
	for _, target := range [][]string{
		{agent.URL + tools.Path, "--header", "Authorization: Bearer " + agent.Token},
		{berthtest.Binary(), "mcp-stdio", "-e", "BERTH_HOME=" + d.Home},
	} {
		cmd := d.Program(inspector, slices.Concat([]string{"--cli"}, target, []string{"--method", "tools/list", "--strict"})...)
		cmd.Env = append(slices.Clone(d.Env), "HOME="+d.Path, "MCP_INSPECTOR_SECRET_STORE=memory") // Not the developer's settings or keyring.
		result := berthtest.Capture(cmd)
		wantEqual(t, "the exit status", result.Status, 0)
		wantEqual(t, "the findings", result.Stderr, "")
		wantAll(t, result.Stdout, `"start_workspace"`)
	}
}

// BenchmarkStatusOverMCP sets a status beside a ping, which is its limit.
func BenchmarkStatusOverMCP(b *testing.B) {
	d := berthtest.New(b).Repository(stackOf(served("web"), served("api")))
	status := toolCall("get_workspace_status", fmt.Sprintf(`{"workspaceId":%q}`, d.Up().ID))
	agent, bridge := startServer(d), openBridge(d)
	for _, message := range [][2]string{{"ping", `{"jsonrpc":"2.0","id":1,"method":"ping"}`}, {"status", status}} {
		b.Run("http/"+message[0], func(b *testing.B) {
			for b.Loop() {
				agent.want(200, "POST /mcp", message[1])
			}
		})
		b.Run("stdio/"+message[0], func(b *testing.B) {
			for b.Loop() {
				bridge.ask(message[1])
			}
		})
	}
}
