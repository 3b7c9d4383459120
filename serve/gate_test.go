package serve_test

import (
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/serve/gate"
)

// A request starts with every fault, and loses them one at a time.
func TestRefusalsComeInOrder(t *testing.T) {
	f := started(t)
	for _, route := range []string{"POST /api/v1/command/unknown", "POST /api/v1/commands", "POST /mcp", "POST /mcp/git"} {
		faults := []string{"Host", "example.test", "Origin", f.URL, "Authorization", "", "Content-Type", "text/plain"}
		huge := strings.Repeat("x", command.MaxArgumentBytes+1)
		f.do(route, huge, faults...).wantFailure(t, 403, command.Forbidden)
		contains(t, f.do(route, huge, faults...).body, "Host")
		f.do(route, huge, faults[2:]...).wantFailure(t, 403, command.Forbidden)
		f.do(route, huge, faults[4:]...).wantFailure(t, 401, command.Forbidden)
		f.do(route, huge, faults[6:]...).wantFailure(t, 415, command.InvalidArguments)
		f.do(route, huge).wantFailure(t, 413, command.InvalidArguments)
		f.do(route, huge[1:]).wantFailure(t, 400, command.InvalidArguments)
	}
	f.do("POST /api/v1/command/unknown", "[]").wantFailure(t, 400, command.InvalidArguments)
	f.do("POST /api/v1/command/unknown", "{}").wantFailure(t, 404, command.NotFound)
}

func TestHost(t *testing.T) {
	f := started(t)
	for host, status := range map[string]int{
		"127.0.0.1:PORT": 200, "[::1]:PORT": 200, "localhost:PORT": 200, "LocalHost:PORT": 200,
		"localhost.example.test:PORT": 403, "app.localhost:PORT": 403, "127.0.0.2:PORT": 403, "localhost:PORT0": 403, "localhost": 403,
	} {
		host := strings.Replace(host, "PORT", strconv.Itoa(f.Port), 1)
		for _, route := range []string{"GET /api/v1/info", "GET /api/notes/a"} {
			if got := f.do(route, "", "Host", host); got.status != status {
				t.Errorf("%s for %s: %d, want %d", route, host, got.status, status)
			}
		}
	}
}

func TestToken(t *testing.T) {
	f := started(t)
	for _, credential := range []string{"", "Bearer", f.Token, "Basic " + f.Token, "Bearer " + f.Token[1:], "Bearer " + f.Token + "0"} {
		for _, route := range []string{"GET /api/v1/info", "GET /api/v1/openapi.json", "GET /mcp", "GET /api/notes/a", "GET /api/notes/events", "GET /api/nowhere"} {
			got := f.do(route+"?token="+f.Token, "", "Authorization", credential, "Cookie", "token="+f.Token)
			got.wantFailure(t, 401, command.Forbidden)
			equal(t, got.header.Get("WWW-Authenticate"), "Bearer")
		}
	}
	equal(t, f.do("GET /api/v1/info", "", "Authorization", "bearer "+f.Token).status, 200)
}

func TestBodyLimitHoldsWithoutALength(t *testing.T) {
	f := started(t)
	full := "{}" + strings.Repeat(" ", command.MaxArgumentBytes-2)
	for body, status := range map[string]int{full: 200, full + " ": 413} {
		request := f.request(t.Context(), "POST /api/v1/command/echo", "{}", "Content-Type", "application/json; charset=utf-8")
		request.Body, request.ContentLength = io.NopCloser(strings.NewReader(body)), -1
		equal(t, f.send(request).status, status)
	}
}

func TestOnlyResourceRoutesAllowOtherOrigins(t *testing.T) {
	f := started(t)
	const origin, allowed = "https://editor.example.test", "Access-Control-Allow-Origin"
	preflight := []string{"Origin", origin, "Authorization", "", "Access-Control-Request-Method", "DELETE"}

	got := f.do("OPTIONS /api/notes/a", "", preflight...)
	got.want(t, 204, "")
	contains(t, got.header.Get("Access-Control-Allow-Methods"), "GET", "POST", "DELETE")
	contains(t, got.header.Get("Access-Control-Allow-Headers"), "Authorization", "Content-Type")
	for status, got := range map[int]reply{
		204: got,
		200: f.do("GET /api/notes/a", "", "Origin", origin),
		401: f.do("GET /api/notes/a", "", "Origin", origin, "Authorization", ""),
	} {
		equal(t, got.status, status)
		equal(t, got.header.Get(allowed), origin)
		equal(t, got.header.Get("Access-Control-Allow-Credentials"), "")
	}

	for _, got := range []reply{
		f.do("OPTIONS /mcp", "", preflight...),
		f.do("OPTIONS /api/v1/commands", "", preflight...),
		f.do("GET /api/v1/info", "", "Origin", "null"),
		f.do("GET /%61pi/v1/info", "", "Origin", origin),
		f.do("GET /api/notes/a", "", "Origin", "null"),
	} {
		got.wantFailure(t, 403, command.Forbidden)
		equal(t, got.header.Get(allowed), "")
	}
}

func TestUnknownRoutesAndMethods(t *testing.T) {
	f := started(t)
	for _, route := range []string{"GET /api", "GET /api/v1/other", "POST /mcp/other", "GET /api/private"} {
		f.do(route, "{}").wantFailure(t, 404, command.NotFound)
	}
	for route, allow := range map[string]string{"GET /mcp": "POST", "GET /api/v1/command/tag": "POST", "PUT /api/notes/a": "GET, DELETE"} {
		got := f.do(route, "")
		got.wantFailure(t, 405, command.InvalidArguments)
		equal(t, got.header.Get("Allow"), allow)
	}
}

// fill sends one write more than the queue holds, and takes that one's reply.
func fill(f *fixture) (replies <-chan reply) {
	const total = gate.MaxRunning + gate.MaxWaiting + 1
	all := make(chan reply, total)
	for range total {
		request := f.request(f.Context(), "POST /api/v1/command/hold", "")
		go func() { all <- f.send(request) }()
	}
	(<-all).wantFailure(f, http.StatusTooManyRequests, command.QueueFull)
	f.await("the first writes run", &f.began, gate.MaxRunning)
	return all
}

func TestWritesQueueAndReadsDoNot(t *testing.T) {
	f := started(t)
	replies := fill(f)
	f.do("POST /api/notes/a/tags/b", "").wantFailure(t, 429, command.QueueFull)
	contains(t, f.do("POST /mcp", toolCall(1, "tag", "{}")).body, `"isError":true`, "queue_full")
	f.do("POST /api/v1/command/tag", `{"other":1}`).wantFailure(t, 400, command.InvalidArguments)
	equal(t, f.do("POST /api/v1/command/echo", "").status, 200)
	equal(t, f.do("POST /api/v1/command/urgent", "").status, 200)
	equal(t, f.began.Load(), gate.MaxRunning)

	f.release()
	for range gate.MaxRunning + gate.MaxWaiting {
		equal(t, (<-replies).status, 200)
	}
	equal(t, f.do("POST /api/v1/command/tag", "").status, 200)
}

func TestRotationDropsWaitingWrites(t *testing.T) {
	f := started(t)
	replies := fill(f)
	f.operate("rotate_token")
	for range gate.MaxWaiting {
		contains(t, (<-replies).body, "did not run", `"retryable":true`)
	}
	f.release()
	for range gate.MaxRunning {
		equal(t, (<-replies).status, 200)
	}
	equal(t, f.began.Load(), gate.MaxRunning)
}

func TestHangingUpCancelsAWaitButNotAWrite(t *testing.T) {
	for door, call := range map[string]func(name string) (route, body string){
		"rest": func(name string) (string, string) { return "POST /api/v1/command/" + name, "{}" },
		"mcp":  func(name string) (string, string) { return "POST /mcp", toolCall(1, name, "{}") },
	} {
		t.Run(door, func(t *testing.T) {
			f := started(t)
			_, dropWrite := f.begin(call("hold"))
			_, dropWait := f.begin(call("wait"))
			f.await("both run", &f.began, 2)
			dropWrite()
			dropWait()
			f.await("the wait is cancelled", &f.cancelled, 1)
			f.release()
			f.await("the write finishes", &f.finished, 1)
		})
	}
}

func TestRepliesGiveTheHandlersTime(t *testing.T) {
	f := started(t)
	timing := regexp.MustCompile(`^handler;dur=\d+\.\d{3}$`)
	for _, request := range []struct {
		route, body string
		handled     bool
	}{
		{"GET /api/notes/a", "", true},
		{"POST /api/v1/command/tag", "{}", true},
		{"POST /api/v1/command/fail", `{"name": "conflict"}`, true},
		{"POST /mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "echo"}}`, true},
		{"POST /api/v1/command/echo", `{"unknown": 1}`, false},
	} {
		if got := f.do(request.route, request.body).header.Get("Server-Timing"); timing.MatchString(got) != request.handled {
			t.Errorf("%s %s: Server-Timing is %q", request.route, request.body, got)
		}
	}
}
