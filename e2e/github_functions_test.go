package e2e_test

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/github"
	"github.com/berth/berth/github/function"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/githubtest"
)

const (
	askForTools  = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	askToBeTold  = `{"jsonrpc":"2.0","id":"sub","method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
	toolsChanged = "notifications/tools/list_changed"
)

func TestAFunctionHasEveryDoor(t *testing.T) {
	lab := signedIn(t)
	long := strings.Repeat("f", 64)
	lab.OK("functions", "add", long, "--operation", "pulls/list", "--set", "state=open")
	listed := berthtest.JSON[github.Function](lab.Dir, "functions", "show", long)
	wantEqual(t, "the listed name's length", len(listed.Tool), 64)
	wantEqual(t, "the account", listed.Binding.AccountKey, lab.hub.Endpoint+"#1")
	next := fmt.Sprintf(`<%s/repositories/1/pulls?page=3>; rel="next"`, lab.hub.Endpoint)
	lab.hub.Handle("pulls/list", githubtest.Reply(200, `[{"number": 12345678901234567890}]`, "Link", next, "X-RateLimit-Remaining", "9", "Set-Cookie", "a=b"))

	agent := startServer(lab.Dir)
	const page = `{"page": 2}`
	for _, name := range []string{listed.Tool, "github_api_" + long} {
		wantAll(t, agent.want(200, "POST /mcp/git", toolCall(name, page)), `"structuredContent":{"function":"`+long)
		wantAll(t, agent.want(200, "POST /api/v1/command/"+name, page), `"status":200`)
	}
	wantAll(t, agent.want(200, "POST /mcp", toolCall("invoke-api-function", `{"name": "prs", "arguments": `+page+`}`)), `"repository":"acme/shop"`)
	wantAll(t, agent.want(200, "POST /mcp/browser", toolCall("github_api_prs", page)), "not found")
	result := berthtest.JSON[github.Result](lab.Dir, "functions", "call", "prs", page)
	wantEqual(t, "berth call", berthtest.JSON[github.Result](lab.Dir, "call", "github_api_prs", page), result)
	wantEqual(t, "the body", string(result.Response.Body), `[{"number":12345678901234567890}]`)
	wantEqual(t, "the headers", result.Response.Headers, map[string]string{"link": next, "x-ratelimit-remaining": "9", "content-type": "application/json; charset=utf-8"})
	requests := lab.hub.Take()
	wantEqual(t, "the requests", len(requests), 7)
	for _, request := range requests {
		wantEqual(t, "the request", request.Login+" "+request.URL, "maria "+lab.hub.Endpoint+"/repos/acme/shop/pulls?page=2&state=open")
	}
	for _, list := range []string{
		agent.want(200, "POST /mcp/git", askForTools), agent.want(200, "GET /api/v1/info", ""), agent.want(200, "GET /api/v1/openapi.json", ""), lab.OK("tools", "--json"),
	} {
		wantAll(t, list, "github_api_prs", "github_api_issue", listed.Tool)
		wantEqual(t, "the long name is listed", strings.Contains(list, long), false)
	}

	for _, arguments := range []string{`{"state": "all"}`, `{"owner": "other"}`, `{"page": "2"}`, `{"sort": "no"}`} {
		lab.Fails(command.InvalidArguments, "call", "github_api_prs", arguments)
		lab.Fails(command.InvalidArguments, "functions", "call", "prs", arguments)
	}
	wantAll(t, lab.Fails(command.InvalidArguments, "functions", "call", "prs", `{"page": null}`).Message, "page: type: null has")
	lab.wantNoneSent()
}

func TestFunctionsThatStayInTheRepository(t *testing.T) {
	lab := signedIn(t)
	wantAll(t, lab.OK("functions", "show", "issue"), "acme/shop and beyond")
	wantAll(t, lab.OK("functions", "add", "plain", "--operation", "issues/create", "--omit", "parent_issue_id"), "on acme/shop, by", "omitted")
	lab.approve(reviewOf(t, lab.Fails(command.ReviewRequired, "call", "github_api_plain", `{"title": "a"}`)))
	wantEqual(t, "the body", parseJSON[map[string]any](t, lab.sent().Body), map[string]any{"title": "a"})

	lab.OK("functions", "add", "root", "--operation", "repos/get-content", "--set", "path=")
	lab.OK("call", "github_api_root")
	wantEqual(t, "the operation", lab.sent().Operation, "repos/get-content")
}

func TestGraphQLFunctions(t *testing.T) {
	lab := signedIn(t)
	lab.Write("q.graphql", `query Pull($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: $name) { pullRequest(number: $number) { title } } }`)
	lab.OK("functions", "add", "pull", "--graphql", "q.graphql")
	lab.hub.Handle(githubtest.GraphQL, githubtest.Reply(200, `{"data": {"repository": {}}, "errors": [{"type": "NOT_FOUND", "message": "no such pull request"}]}`))
	failure := lab.Fails(command.NotFound, "call", "github_api_pull", `{"number": 4}`)
	wantAll(t, failure.Message+string(failure.Details), "no such pull request", `"data":{"repository":{}}`)
	wantEqual(t, "the variables", parseJSON[struct{ Variables map[string]any }](t, lab.sent().Body).Variables, map[string]any{"owner": "acme", "name": "shop", "number": 4.0})
}

// listenOverHTTP opens a stream, as a client of either generation does.
func listenOverHTTP(agent httpAgent, method, body string) *bufio.Reader {
	request, err := http.NewRequestWithContext(agent.t.Context(), method, agent.URL+"/mcp", strings.NewReader(body))
	berthtest.Must(agent.t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + agent.Token}, "Accept": {"application/json, text/event-stream"}, "Content-Type": {"application/json"}}
	if body != "" {
		request.Header.Set("Mcp-Protocol-Version", "2026-07-28")
		request.Header.Set("Mcp-Method", "subscriptions/listen")
	}
	response, err := (&http.Client{Timeout: berthtest.Patience}).Do(request)
	berthtest.Must(agent.t, err)
	agent.t.Cleanup(func() { response.Body.Close() })
	return bufio.NewReader(response.Body)
}

func wantMessage(t *testing.T, stream *bufio.Reader, parts ...string) {
	t.Helper()
	for {
		line, err := stream.ReadString('\n')
		berthtest.Must(t, err)
		if strings.Contains(line, "jsonrpc") {
			wantAll(t, line, parts...)
			return
		}
	}
}

func TestConnectedClientsHearOfFunctions(t *testing.T) {
	lab := signedIn(t)
	lab.OK("profile", "create", "empty")
	agent, older, newer := startServer(lab.Dir), openBridge(lab.Dir), openBridge(lab.Dir)
	older.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	older.call("list-accounts", "{}")
	newer.send(askToBeTold)
	wantMessage(t, newer.out, "acknowledged")
	streams := []*bufio.Reader{listenOverHTTP(agent, http.MethodGet, ""), listenOverHTTP(agent, http.MethodPost, askToBeTold)}
	wantMessage(t, streams[1], "acknowledged")
	bridgesHear := func(args ...string) {
		t.Helper()
		lab.OK(args...)
		wantMessage(t, older.out, toolsChanged)
		wantMessage(t, newer.out, toolsChanged, `subscriptionId":"sub"`)
	}
	for _, step := range []struct {
		args    string
		offered bool
	}{{"functions add tags --operation repos/list-tags", true}, {"profile use empty", false}, {"profile use default", true}, {"functions remove tags", false}} {
		bridgesHear(strings.Fields(step.args)...)
		for _, stream := range streams {
			wantMessage(t, stream, toolsChanged)
		}
		wantEqual(t, "callable after "+step.args, older.ask(toolCall("github_api_tags", "{}")).Result.StructuredContent != nil, step.offered)
		wantEqual(t, "listed after "+step.args, strings.Contains(agent.want(200, "POST /mcp", askForTools), "github_api_tags"), step.offered)
	}

	lab.OK("serve", "stop")
	bridgesHear("functions", "remove", "issue")
	wantEqual(t, "listening restarted the server", serverStatus(lab.Dir).Running, false)
}

func TestAChangedBindingSendsNothing(t *testing.T) {
	lab := signedIn(t)
	other := startHub(lab.Machine, lab.remotes.Path)
	agent, review, origin := startServer(lab.Dir), lab.propose(`{"title": "a"}`), lab.Git("remote", "get-url", "origin")
	lab.addAccount(lab.hub, "omar", omarToken)
	lab.addAccount(other, "maria", mariaToken)
	use := func(login string, hub *githubtest.Server) func() {
		return func() { lab.OK("accounts", "use", login, "--endpoint", hub.Endpoint) }
	}
	point := func(address string) func() { return func() { lab.Git("remote", "set-url", "origin", address) } }
	move := func(from, to string) func() {
		return func() { berthtest.Must(t, os.Rename(lab.Path+from, lab.Path+to)) }
	}
	for _, test := range []struct {
		says         string
		change, undo func()
	}{
		{"is missing", move("/.git", "/away"), move("/away", "/.git")},
		{"the remote has changed", point(lab.hub.URL + "/acme/other.git"), point(origin)},
		{"the remote has changed", point("git@forge.invalid:acme/shop.git"), point(origin)},
		{"the endpoint has changed", use("maria", other), use("maria", lab.hub)},
		{"the account has changed", use("omar", lab.hub), use("maria", lab.hub)},
		{"has no account", func() { lab.OK("accounts", "remove", "maria", "--endpoint", lab.hub.Endpoint) }, func() {
			lab.addAccount(lab.hub, "maria", mariaToken)
			use("maria", lab.hub)()
		}},
		{"no longer registered", func() { lab.OK("repos", "forget") }, use("maria", lab.hub)},
	} {
		test.change()
		wantAll(t, agent.want(200, "POST /mcp", toolCall("github_api_prs", "{}")), "binding_changed", test.says)
		lab.wantUnapprovable(review, test.says)
		lab.wantNoneSent()
		test.undo()
		agent.want(200, "POST /api/v1/command/github_api_prs", "{}")
		lab.sent()
	}
	wantEqual(t, "the other endpoint's requests", len(other.Take()), 0)
}

func TestAnEditedFunctionSendsNothing(t *testing.T) {
	lab := signedIn(t)
	agent := startServer(lab.Dir)
	stored := berthtest.JSON[struct{ Functions []json.RawMessage }](lab.Dir, "profile", "export").Functions[1]
	for _, test := range [][3]string{
		{"$.template.set.state", `"all"`, "template"},
		{"$.template.route", `"GET /user"`, "template"},
		{"$.template.operationId", `"pulls/none"`, "unknown"},
		{"$.binding.remoteFullName", `"acme/other"`, "binding"},
		{"$.fingerprint", `"00"`, "fingerprint"},
		{"$.inputSchema.additionalProperties", "true", "schema"},
		{"$.risk", `"write"`, "risk"},
		{"$", "7", "not a function"},
	} {
		lab.edit("UPDATE functions SET definition = json_set(?, ?, json(?)) WHERE name = 'prs'", string(stored), test[0], test[1])
		wantAll(t, agent.want(200, "POST /mcp", toolCall("invoke-api-function", `{"name": "prs"}`)), "binding_changed", test[2])
		wantAll(t, agent.want(200, "POST /mcp", toolCall("github_api_prs", "{}")), "binding_changed", test[2])
	}
	wantEqual(t, "some are listed", strings.Contains(agent.want(200, "POST /mcp", askForTools), "github_api_"), false)
	lab.wantNoneSent()
	lab.OK("functions", "remove", "prs")
	wantAll(t, agent.want(200, "POST /mcp", askForTools), "github_api_issue")
}

func TestAnUpgradeWithdrawsOnlyTheFunctionsThatItChanges(t *testing.T) {
	lab := signedIn(t)
	// This is issue as a catalog with other parameters for issues/create would have stored it.
	older := berthtest.JSON[struct{ Functions []function.Definition }](lab.Dir, "profile", "export").Functions[0]
	older.InputSchema = json.RawMessage(`{"additionalProperties":false,"properties":{"title":{"type":"string"}},"type":"object"}`)
	covered, err := json.Marshal([]any{older.Binding, older.Template, older.Risk, older.InputSchema})
	berthtest.Must(t, err)
	lab.edit("UPDATE functions SET definition = json_set(definition, '$.inputSchema', json(?), '$.fingerprint', ?) WHERE name = 'issue'",
		string(older.InputSchema), fmt.Sprintf("%x", sha256.Sum256(covered)))

	wantAll(t, lab.Fails(command.BindingChanged, "functions", "call", "issue", `{"title": "a"}`).Message, "another version", "schema")
	lab.Fails(command.NotFound, "call", "github_api_issue", `{"title": "a"}`)
	lab.wantNoneSent()
	lab.OK("call", "github_api_prs")
	lab.sent()
	wantEqual(t, "an agent's functions", len(berthtest.JSON[[]github.Function](lab.Dir, "call", "list-api-functions")), 1)
	wantAll(t, berthtest.JSON[[]github.Function](lab.Dir, "functions", "list")[0].Outdated, "schema")
}

func TestAProfileHolds64Functions(t *testing.T) {
	lab := signedIn(t)
	lab.edit(`WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 61)
		INSERT INTO functions SELECT profile, 'f' || i, json_set(definition, '$.name', 'f' || i) FROM functions, n WHERE name = 'prs'`)
	lab.Fails(command.Conflict, "functions", "add", "prs", "--operation", "pulls/list")
	lab.OK("functions", "add", "last", "--operation", "pulls/list")
	wantAll(t, lab.Fails(command.PreconditionFailed, "functions", "add", "more", "--operation", "pulls/list").Message, "at most 64")
	wantEqual(t, "the functions", len(berthtest.JSON[[]github.Function](lab.Dir, "functions", "list")), 64)
}

func TestAnImportedProfileMustBeSoundAndConfirmed(t *testing.T) {
	lab := signedIn(t)
	lab.OK("accounts", "add", "--endpoint", lab.hub.Endpoint, "--token-command", fmt.Sprintf("cd '%s'; echo >>ran; cat maria", lab.vault.Path))
	lab.hub.Take()
	agent, exported, ran := startServer(lab.Dir), lab.OK("profile", "export"), lab.vault.Read("ran")
	use := func(name, text string) {
		lab.vault.Write("profile.json", text)
		lab.OK("profile", "import", lab.vault.Path+"/profile.json", "--name", name)
		lab.OK("profile", "use", name)
	}

	use("broken", strings.Replace(exported, `"name": "issue"`, `"name": "Issue"`, 1))
	wantAll(t, lab.Fails(command.BindingChanged, "functions", "list").Message, `"Issue" cannot name a function`)
	wantEqual(t, "an agent's list", lab.OK("call", "list-api-functions"), "[]\n")
	wantAll(t, agent.want(200, "POST /mcp", toolCall("github_api_prs", "{}")), "not found")
	agent.want(422, "POST /api/v1/command/invoke-api-function", `{"name": "prs"}`)

	use("sound", exported)
	wantAll(t, agent.want(422, "POST /api/v1/command/github_api_prs", "{}"), "has not been confirmed")
	wantAll(t, lab.Fails(command.PreconditionFailed, "git", "fetch").Message, "has not been confirmed")
	wantAll(t, lab.Fails(command.PreconditionFailed, "accounts", "confirm", "maria").Message, "cat maria", lab.hub.Endpoint)
	wantEqual(t, "the command's runs", lab.vault.Read("ran"), ran)
	lab.wantNoneSent()
	lab.OK("accounts", "confirm", "maria", "--yes")
	for range 3 {
		agent.want(200, "POST /api/v1/command/github_api_prs", "{}")
	}
	wantEqual(t, "the runs, for the confirmation and for the server", lab.vault.Read("ran"), ran+"\n\n")
}
