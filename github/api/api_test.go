package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/github/api"
	"github.com/berth/berth/internal/githubtest"
)

const token = "shapeless0token0value"

func exchange(t *testing.T, method, path string, risk command.Risk, handler http.HandlerFunc) (*api.Response, *command.Error) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	call := new(command.Call)
	call.Conceal(token)
	response, err := new(api.Client).Send(t.Context(), call, api.NewRequest(method, server.URL+path, ""), risk, token)
	if err != nil {
		return response, command.AsError(err)
	}
	return response, nil
}

func get(t *testing.T, handler http.HandlerFunc) *api.Response {
	t.Helper()
	response, failure := exchange(t, http.MethodGet, "/", command.Read, handler)
	if failure != nil {
		t.Fatal(failure)
	}
	return response
}

func TestEndpoints(t *testing.T) {
	for text, want := range map[string]string{
		"https://API.github.com:443/":     "https://api.github.com/graphql https://github.com",
		"https://api.acme.ghe.com":        "https://api.acme.ghe.com/graphql https://acme.ghe.com",
		"https://api.example.org/api/v3/": "https://api.example.org/api/graphql https://api.example.org",
		"http://[::1]:8080":               "http://[::1]:8080/graphql http://[::1]:8080",
		"http://git.example.org":          "", "http://127.0.0.1.example.org": "", "https://a:b@example.org": "",
		"https://example.org?x": "", "example.org": "", "https://*.example.org": "",
	} {
		endpoint, err := api.ParseEndpoint(text)
		if got := endpoint.GraphQL() + " " + endpoint.Git().String(); (err == nil) != (want != "") || err == nil && got != want {
			t.Errorf("%s: %s, %v", text, got, err)
		}
	}
}

func TestFailures(t *testing.T) {
	reset := strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10)
	spent := []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", reset}
	for _, test := range []struct {
		path, says string
		reply      http.HandlerFunc
		code       command.Code
		// minutes is the wait, rounded up.
		minutes int64
	}{
		{"/", "Not Found", githubtest.Reply(404, `{"message": "Not Found"}`), command.NotFound, 0},
		{"/", "Failed; title missing; too long", githubtest.Reply(422, `{"message": "Failed", "errors": [{"field": "title", "code": "missing"}, "too long"]}`), command.CommandFailed, 0},
		{"/", "not accessible", githubtest.Reply(403, `{"message": "not accessible"}`, "X-RateLimit-Remaining", "9"), command.Forbidden, 0},
		{"/", "Bad Gateway", githubtest.Reply(502, `<html>`), command.Unavailable, 0},
		{"/", "exceeded", githubtest.Reply(403, `{"message": "exceeded"}`, spent...), command.Unavailable, 60},
		{"/", "429", githubtest.Reply(429, `{}`, "Retry-After", "120"), command.Unavailable, 2},
		{"/", "secondary", githubtest.Reply(403, `{"message": "a secondary rate limit"}`, "X-RateLimit-Remaining", "9", "X-RateLimit-Reset", reset), command.Unavailable, 1},
		{"/graphql", "exceeded", githubtest.Reply(200, `{"errors": [{"type": "RATE_LIMITED", "message": "exceeded"}]}`, spent...), command.Unavailable, 60},
		{"/graphql", "secondary", githubtest.Reply(200, `{"errors": [{"message": "a secondary rate limit"}]}`), command.Unavailable, 1},
		{"/graphql", "not JSON", githubtest.Reply(200, `<html>Sign in</html>`), command.CommandFailed, 0},
		{"/graphql", "no such", githubtest.Reply(200, `{"data": {"a": 1}, "errors": [{"type": "NOT_FOUND", "message": "no such"}]}`), command.NotFound, 0},
	} {
		_, failure := exchange(t, http.MethodPost, test.path, command.Read, test.reply)
		if failure == nil {
			t.Fatalf("%s: no failure", test.says)
		}
		details := failure.Details.(api.Details)
		if failure.Code != test.code || !strings.Contains(failure.Message, test.says) || details.Response == nil ||
			failure.Retryable != (test.code == command.Unavailable) || (details.RetryAfterSeconds+59)/60 != test.minutes {
			t.Errorf("%s: %#v", test.says, failure)
		}
	}
	if _, failure := exchange(t, http.MethodPost, "/graphql", command.Read, githubtest.Reply(200, `{"data": {}}`, spent...)); failure != nil {
		t.Errorf("the last request within the limit: %v", failure)
	}
}

func TestBodies(t *testing.T) {
	item := `{"n": [1, 2], "text": "` + strings.Repeat("]", 1000) + `"}`
	items := "[" + strings.Repeat(item+",", 6000) + "1]"
	for _, test := range []struct {
		kind, body, begins, ends string
		truncated                bool
	}{
		{"application/json", "", "null", "null", false},
		{"application/json", "[]", "[]", "[]", false},
		{"application/json", "{broken", `"{broken"`, "", false},
		{"text/plain", "123", `"123"`, "", false},
		{"application/zip", "PK\x00", "null", "", true},
		{"application/json", items, "[" + item, item + "]", true},
		{"application/json", `{"count": 1, "in": {"runs": ` + items + "}}", `{"count": 1`, item + "]}}", true},
		{"application/json", `{"content": "` + strings.Repeat("x", 1<<20) + `"}`, `"{\"content`, `x"`, true},
		{"text/plain", strings.Repeat("\x1b", 1<<20), `"\u001b`, `\u001b"`, true},
		{"text/plain", strings.Repeat(token, 1<<16), `"[redacted]`, `"`, true},
	} {
		response := get(t, githubtest.Reply(200, test.body, "Content-Type", test.kind))
		body := string(response.Body)
		if !json.Valid(response.Body) || len(body) > command.MaxReplyBytes*2/3 || response.Truncated != test.truncated ||
			!strings.HasPrefix(body, test.begins) || !strings.HasSuffix(body, test.ends) || strings.Contains(body, token[:4]) {
			t.Errorf("%.40s: %d bytes, truncated: %t: %.40s", test.body, len(body), response.Truncated, body)
		}
	}
}

func TestRedirects(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if seen := fmt.Sprint(r.URL, r.Header); strings.Contains(seen, token) || strings.Contains(seen, "Referer") {
			t.Errorf("another host saw %s", seen)
		}
		fmt.Fprint(w, "the log")
	}))
	defer elsewhere.Close()
	moved := func(status int, to string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/" {
				http.Redirect(w, r, to, status)
			} else if r.Header.Get("Authorization") == "Bearer "+token {
				fmt.Fprint(w, "moved")
			}
		}
	}
	for to, want := range map[string]string{"/repositories/1": `"moved"`, elsewhere.URL: `"the log"`} {
		if got := string(get(t, moved(http.StatusFound, to)).Body); got != want {
			t.Errorf("%s: %s", to, got)
		}
	}
	for _, test := range []struct {
		method, to string
		risk       command.Risk
	}{
		{http.MethodGet, elsewhere.URL + "/?x=" + token, command.Read},
		{http.MethodGet, elsewhere.URL + "/%73" + token[1:], command.Read},
		{http.MethodGet, "/", command.Read},
		{http.MethodPost, elsewhere.URL, command.Read},
		{http.MethodPost, "/repositories/1", command.Write},
	} {
		response, failure := exchange(t, test.method, "/", test.risk, moved(http.StatusTemporaryRedirect, test.to))
		if failure == nil || response.Status != http.StatusTemporaryRedirect {
			t.Errorf("%+v was followed", test)
		}
	}
}

func TestOnlyAWriteThatWasNotSentIsRetryable(t *testing.T) {
	_, failure := exchange(t, http.MethodPost, "/", command.Write, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	if failure == nil || failure.Retryable || !strings.Contains(failure.Message, "may or may not") {
		t.Errorf("a dropped connection: %+v", failure)
	}
	_, failure = exchange(t, http.MethodPost, "/", command.Write, githubtest.Reply(504, `{"message": "Too slow"}`))
	if failure == nil || failure.Retryable || !strings.Contains(failure.Message, "may or may not") {
		t.Errorf("a gateway that gave up: %+v", failure)
	}
	gone := httptest.NewServer(nil)
	gone.Close()
	_, err := new(api.Client).Send(t.Context(), new(command.Call), api.NewRequest(http.MethodPost, gone.URL, "{}"), command.Write, token)
	if !command.AsError(err).Retryable {
		t.Errorf("a refused connection: %v", err)
	}
}
