package serve_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/berth/berth/serve/tools"
)

type toolList struct{ Result struct{ Tools []tools.Tool } }

func toolNames(t testing.TB, body string) string {
	t.Helper()
	var names []string
	for _, tool := range decode[toolList](t, body).Result.Tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func TestBareToolList(t *testing.T) {
	f := started(t)
	got := f.do("POST /mcp", listTools)
	equal(t, got.header.Get("Content-Type"), "application/json")
	equal(t, toolNames(t, got.body), "disable echo fail hold tag tags urgent wait whoami")

	list := decode[toolList](t, got.body).Result.Tools
	equal(t, list[1].Annotations, tools.Annotations{ReadOnly: true})
	equal(t, list[2].Annotations, tools.Annotations{Destructive: true})
	equal(t, list[3].Annotations, tools.Annotations{})
	equal(t, strings.Count(got.body, `"destructiveHint"`), len(list)) // Left out, it means true.

	onWire := decode[struct{ Result struct{ Tools any } }](t, got.body).Result.Tools
	if atShell := decode[any](t, string(f.operate("list_tools"))); !reflect.DeepEqual(atShell, onWire) {
		t.Errorf("the shell lists %v\nMCP lists %v", atShell, onWire)
	}
}

func TestToolsets(t *testing.T) {
	f := started(t)
	for path, names := range map[string]string{"orchestration": "echo", "git": "tag", "git,orchestration": "echo tag"} {
		equal(t, toolNames(t, f.do("POST /mcp/"+path, listTools).body), names)
	}
	contains(t, f.do("POST /mcp/browser", listTools).body, `"tools":[]`)
	contains(t, f.do("POST /mcp/git", toolCall(1, "echo", "{}")).body, `"error"`, "not found")
	contains(t, f.do("POST /mcp", toolCall(1, "private", "{}")).body, `"error"`, "not found")
}

func TestToolResults(t *testing.T) {
	f := started(t)
	for _, test := range []struct {
		tool, args, text, structured string
		failed                       bool
	}{
		{"echo", `{"count":9007199254740993}`, `{"count":9007199254740993}`, `{"count":9007199254740993}`, false},
		{"tags", `{"tags":["a"]}`, `["a"]`, "", false},
		{"fail", `{"name":"timeout"}`, `{"code":"timeout","message":"it failed","retryable":true,"hint":"try less"}`, "", true},
		{"echo", `{"count":"1"}`, `{"code":"invalid_arguments","message":"argument \"count\" must be an integer","retryable":false}`, "", true},
	} {
		result := decode[struct {
			Result struct {
				Content           []struct{ Type, Text string }
				StructuredContent json.RawMessage
				IsError           bool
			}
		}](t, f.do("POST /mcp", toolCall(1, test.tool, test.args)).body).Result
		equal(t, fmt.Sprint(result.Content), "[{text "+test.text+"}]")
		equal(t, string(result.StructuredContent), test.structured)
		equal(t, result.IsError, test.failed)
	}
	contains(t, f.do("POST /mcp", toolCall(1, "whoami", "null")).body, `"operator":false`, `"patience":44`)
}

func TestEveryRevisionWithAHandshake(t *testing.T) {
	f := started(t)
	for _, revision := range mcp.LegacyProtocolVersions() {
		got := f.do("POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"`+revision+
			`","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
		contains(t, got.body, `"protocolVersion":"`+revision+`"`, `"name":"berth"`)
		equal(t, got.header.Get(mcp.HeaderSessionID), "")
		f.do("POST /mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`, mcp.HeaderProtocolVersion, revision).want(t, 202, "")
		contains(t, f.do("POST /mcp", toolCall(2, "echo", "{}"), mcp.HeaderProtocolVersion, revision).body, `"structuredContent":{}`)
	}
}

func TestProgressNeedsATokenAndAStream(t *testing.T) {
	f := started(t)
	call := withProgress(toolCall(1, "hold", "{}"))
	next, _ := f.events("POST /mcp", call)
	equal(t, next(), "event: message")
	contains(t, next(), "notifications/progress", `"progressToken":"p"`, `"message":"blocking"`)
	f.release()
	equal(t, next(), "event: message")
	contains(t, next(), `"structuredContent":{}`)

	for _, got := range []reply{
		f.do("POST /mcp", call),
		f.do("POST /mcp", toolCall(1, "hold", "{}"), "Accept", "application/json, text/event-stream"),
	} {
		equal(t, got.header.Get("Content-Type"), "application/json")
	}
}

func TestOneClientCannotCancelAnothersCall(t *testing.T) {
	f := started(t)
	answer, _ := f.begin("POST /mcp", toolCall(1, "wait", "{}"))
	f.await("the wait runs", &f.began, 1)
	f.do("POST /mcp", cancellation(1)).want(t, 202, "")
	contains(t, f.do("POST /mcp", toolCall(1, "echo", "{}")).body, `"result"`)
	f.release()
	contains(t, (<-answer).body, `"structuredContent":{}`)
	equal(t, f.cancelled.Load(), 0)
}

func BenchmarkMCP(b *testing.B) {
	f := started(b)
	for name, message := range map[string]string{"ping": `{"jsonrpc":"2.0","id":1,"method":"ping"}`, "echo": toolCall(1, "echo", `{"name":"a"}`)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				equal(b, f.do("POST /mcp", message).status, 200)
			}
		})
	}
}
