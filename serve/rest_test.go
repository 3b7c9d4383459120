package serve_test

import (
	"encoding/json"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth/berth/command"
	"github.com/berth/berth/serve/gate"
)

func TestCommandRoutes(t *testing.T) {
	f := started(t)
	const args = `{"name":"<a>","count":9007199254740993}`
	f.do("POST /api/v1/command/echo", args).want(t, 200, `{"ok":true,"data":`+args+`}`)
	f.do("POST /api/v1/commands", `{"name":"echo","args":`+args+`}`).want(t, 200, `{"ok":true,"data":`+args+`}`)
	f.do("POST /api/v1/commands", `{"name":"echo"}`).want(t, 200, `{"ok":true,"data":{}}`)

	for _, body := range []string{"", "[]", "{}", `{"name":1}`, `{"name":"echo","arguments":{}}`, `{"name":"echo","args":1}`, `{"name":"echo","args":{"count":"1"}}`} {
		f.do("POST /api/v1/commands", body).wantFailure(t, 400, command.InvalidArguments)
	}
	for _, name := range []string{"private", "get_server_status", "rotate_token"} {
		f.do("POST /api/v1/command/"+name, "").wantFailure(t, 404, command.NotFound)
	}
	for _, code := range []command.Code{command.NotFound, command.UntrustedRepository, command.Timeout, command.CommandFailed} {
		f.do("POST /api/v1/command/fail", `{"name":"`+string(code)+`"}`).wantFailure(t, 422, code)
		f.do("DELETE /api/notes/"+string(code), "").wantFailure(t, code.HTTPStatus(), code)
	}
}

func TestInfo(t *testing.T) {
	f := started(t)
	got := f.do("GET /api/v1/info", "")
	got.want(t, 200, string(f.operate("get_info")))
	contains(t, got.body, `"name":"berth","version":1,`, `"commands":["echo","tag",`, `"disable"]`,
		`"limits":{"bodyBytes":65536,"activeCommands":8,"queuedCommands":64}`)
}

func TestResourceArguments(t *testing.T) {
	f := started(t)
	f.do("GET /api/notes/%2Ftmp%2Fmy%20app?count=3&tags=a&tags=b", "").want(t, 200, `{"name":"/tmp/my app","tags":["a","b"],"count":3}`)
	f.do("GET /api/notes/7/tags?tags=a", "").want(t, 200, `["a"]`)
	f.do("POST /api/notes/a/tags/b,c", `{"count":2}`).want(t, 200, `{"name":"a","tags":["b,c"],"count":2}`)
	for route, body := range map[string]string{
		"GET /api/notes/a?count=x": "", "GET /api/notes/a?count=1&count=2": "", "GET /api/notes/a?other=1": "",
		"GET /api/notes/a?name=b": "", "GET /api/notes/a?count=%zz": "", "GET /api/notes/events?other=1": "",
		"POST /api/notes/a/tags/b": `{"name":"c"}`, "POST /api/notes/a/tags/c": "[]",
	} {
		f.do(route, body).wantFailure(t, 400, command.InvalidArguments)
	}
}

func TestAnyTextSurvivesAPathAndAQuery(t *testing.T) {
	f := started(t)
	text := rapid.StringOfN(rapid.RuneFrom([]rune("ab /%2F?#+&=;.\\\"é测\n")), 2, 12, -1)
	rapid.Check(t, func(t *rapid.T) {
		want := note{Name: text.Draw(t, "name"), Tags: []string{text.Draw(t, "tag")}}
		segment := strings.ReplaceAll(url.PathEscape(want.Name), ".", "%2E")
		got := f.do("GET /api/notes/"+segment+"?tags="+url.QueryEscape(want.Tags[0]), "")
		if !reflect.DeepEqual(decode[note](f, got.body), want) {
			t.Fatalf("got %s", got.body)
		}
	})
}

func TestAnyFolderSurvivesItsHeader(t *testing.T) {
	f := started(t)
	rapid.Check(t, func(t *rapid.T) {
		dir := "/" + string(rapid.SliceOf(rapid.ByteMin(1)).Draw(t, "dir"))
		request := f.request(f.Context(), "POST /api/v1/command/whoami", "")
		maps.Copy(request.Header, gate.Describe(command.Caller{Dir: dir}))
		if got := decode[struct{ Data identity }](f, f.send(request).body); string(got.Data.Dir) != dir {
			t.Fatalf("got %q", got.Data.Dir)
		}
	})
}

func TestCallerHeaders(t *testing.T) {
	f := started(t)
	const plain = `{"operator":false,"dir":"","env":["PATH=/server/bin","LANG=C"],"patience":0}`
	f.do("POST /api/v1/command/whoami", "").want(t, 200, `{"ok":true,"data":`+plain+`}`)
	f.do("GET /api/me", "", "Berth-Dir", "/tmp", "Berth-Path", "/bin").want(t, 200, plain)
	f.do("POST /api/v1/command/whoami", "", "Berth-Path", "/a/clone/bin").wantFailure(t, 401, command.Forbidden)
	for _, dir := range []string{"relative", "/%zz", "/a%00"} {
		f.do("POST /mcp", listTools, "Berth-Dir", dir).wantFailure(t, 400, command.InvalidArguments)
	}
}

func TestEventStream(t *testing.T) {
	f := started(t)
	next, _ := f.events("GET /api/notes/events", "")
	for _, name := range []string{"first", `two\nlines`} {
		f.notes <- decode[note](t, `{"name":"`+name+`"}`)
		equal(t, next(), `data: {"name":"`+name+`"}`)
	}
	f.notes <- note{Count: -1}
	equal(t, next(), "event: error")
	contains(t, next(), `"code":"conflict"`)
	equal(t, next(), "")

	_, hangUp := f.events("GET /api/notes/events", "")
	equal(t, hangUp(), nil)
	f.await("the follower is cancelled", &f.cancelled, 1)
}

func TestOpenAPIHasEveryRoute(t *testing.T) {
	f := started(t)
	type operation struct {
		Parameters  []struct{ Name, In string }
		RequestBody json.RawMessage
		Responses   map[string]struct {
			Content map[string]struct{ Schema json.RawMessage }
		}
	}
	document := decode[struct {
		OpenAPI string
		Paths   map[string]map[string]operation
	}](t, f.do("GET /api/v1/openapi.json", "").body)
	equal(t, document.OpenAPI, "3.1.0")

	want := []string{"GET /api/v1/info", "GET /api/v1/openapi.json", "POST /api/v1/commands",
		"POST /mcp", "POST /mcp/orchestration", "POST /mcp/browser", "POST /mcp/git"}
	for _, c := range f.registry.ForAgents() {
		want = append(want, "POST /api/v1/command/"+c.Name)
		for _, route := range c.Routes {
			want = append(want, route.Method+" "+route.Path)
		}
	}
	var got []string
	for path, operations := range document.Paths {
		for method := range operations {
			got = append(got, strings.ToUpper(method)+" "+path)
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	equal(t, strings.Join(got, "\n"), strings.Join(want, "\n"))

	tags := document.Paths["/api/notes/{name}/tags"]["get"]
	parameters, _ := json.Marshal(tags.Parameters)
	equal(t, string(parameters), `[{"Name":"name","In":"path"},{"Name":"tags","In":"query"},{"Name":"count","In":"query"}]`)
	contains(t, string(tags.Responses["200"].Content["application/json"].Schema), `"items":{"type":"string"}`)
	contains(t, string(document.Paths["/api/notes/{name}/tags/{tags}"]["post"].RequestBody), `"properties":{"count":`)
	contains(t, string(document.Paths["/api/notes/events"]["get"].Responses["200"].Content["text/event-stream"].Schema), `"count"`)
}
