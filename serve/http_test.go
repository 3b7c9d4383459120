package serve_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/serve/gate"
)

// reply is a whole response. Its status is 0 if none came.
type reply struct {
	status int
	header http.Header
	body   string
}

// request is a good request, which headers then change: names and values in
// turn, where an empty value removes the header.
func (f *fixture) request(ctx context.Context, route, body string, headers ...string) *http.Request {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, f.URL+path, strings.NewReader(body))
	berthtest.Must(f, err)
	request.Header.Set("Authorization", "Bearer "+f.Token)
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	for ; len(headers) > 0; headers = headers[2:] {
		if request.Header.Set(headers[0], headers[1]); headers[1] == "" {
			request.Header.Del(headers[0])
		}
	}
	request.Host = request.Header.Get("Host")
	return request
}

func (f *fixture) send(request *http.Request) reply {
	response, err := f.client.Do(request)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, strings.TrimSpace(string(body))}
}

func (f *fixture) do(route, body string, headers ...string) reply {
	return f.send(f.request(f.Context(), route, body, headers...))
}

// begin is do in the background.
func (f *fixture) begin(route, body string) (answer <-chan reply, hangUp func()) {
	ctx, cancel := context.WithCancel(f.Context())
	request, replies := f.request(ctx, route, body), make(chan reply, 1)
	go func() { replies <- f.send(request) }()
	return replies, cancel
}

// events opens an event stream. next returns its next line that is neither
// blank nor a comment, or "" at its end.
func (f *fixture) events(route, body string) (next func() string, hangUp func() error) {
	f.Helper()
	response, err := f.client.Do(f.request(f.Context(), route, body, "Accept", "application/json, text/event-stream"))
	berthtest.Must(f, err)
	f.Cleanup(func() { response.Body.Close() })
	equal(f, response.Header.Get("Content-Type"), "text/event-stream")
	lines := bufio.NewScanner(response.Body)
	return func() string {
		for lines.Scan() {
			if line := lines.Text(); line != "" && line[0] != ':' {
				return line
			}
		}
		berthtest.Must(f, lines.Err())
		return ""
	}, response.Body.Close
}

func (r reply) want(t testing.TB, status int, body string) {
	t.Helper()
	if r.status != status || r.body != body {
		t.Errorf("got %d %s\nwant %d %s", r.status, r.body, status, body)
	}
}

func (r reply) wantFailure(t testing.TB, status int, code command.Code) {
	t.Helper()
	var failed gate.Failed
	if json.Unmarshal([]byte(r.body), &failed) != nil || !strings.HasPrefix(r.body, `{"ok":false,"error":{`) ||
		r.status != status || failed.Error.Code != code {
		t.Errorf("got %d %s\nwant %d %s", r.status, r.body, status, code)
	}
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %s in %s", part, text)
		}
	}
}

func wantCode(t testing.TB, err error, code command.Code) {
	t.Helper()
	if err == nil || command.AsError(err).Code != code {
		t.Errorf("got %v, want %s", err, code)
	}
}

func toolCall(id int, name, args string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, name, args)
}

func withProgress(call string) string {
	return strings.Replace(call, `"params":{`, `"params":{"_meta":{"progressToken":"p"},`, 1)
}

func cancellation(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id)
}

const listTools = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
