// Package githubtest is a loopback stand-in for GitHub. It checks each request
// against the catalog, which is GitHub's OpenAPI description reduced, and serves
// git over HTTP.
package githubtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

// The operations that are not in the catalog.
const (
	GraphQL = "graphql"
	Git     = "git"
)

const prefix = "/api/v3"

// Request is a request that arrived.
type Request struct {
	// Operation is its id in the catalog, and Params its path parameters.
	Operation string
	Params    map[string]string
	// Login is whose token it had.
	Login, Method, URL, Body string
	Header                   http.Header
}

// Server is laid out as GitHub Enterprise Server is.
type Server struct {
	*httptest.Server
	// Endpoint is its API's.
	Endpoint string
	gitRoot  string
	routes   *routes

	mu       sync.Mutex
	users    []user
	handlers map[string]http.HandlerFunc
	requests []Request
	faults   []string
}

type user struct {
	ID    int    `json:"id"`
	Login string `json:"login"`
	Name  string `json:"name"`
	// tokens are all of the user's.
	tokens []string
}

// Start starts a server, whose bare repositories are OWNER/NAME.git under gitRoot.
// The caller must close it.
func Start(gitRoot string) *Server {
	s := &Server{gitRoot: gitRoot, routes: newRoutes(), handlers: map[string]http.HandlerFunc{}}
	s.Server = httptest.NewServer(http.HandlerFunc(s.serve))
	s.Endpoint = s.URL + prefix
	return s
}

// AddUser makes a user, with the next id.
func (s *Server) AddUser(login string, tokens ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users = append(s.users, user{len(s.users) + 1, login, "User " + login, tokens})
}

// Handle answers an operation's valid requests. By default the answer is {}.
func (s *Server) Handle(operation string, handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[operation] = handler
}

// Reply answers with JSON, and with headers given as names and values.
func Reply(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		for header := range slices.Chunk(headers, 2) {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// Take returns the requests since the last Take.
func (s *Server) Take() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.requests
	s.requests = nil
	return taken
}

// Faults says what was wrong with each request that the description does not allow.
func (s *Server) Faults() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.faults)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // A body that is cut short fails its check.
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	request := Request{Operation: Git, Method: r.Method, URL: s.URL + r.RequestURI, Body: string(body), Header: r.Header.Clone()}
	_, token, _ := r.BasicAuth()
	var fault error
	if strings.HasPrefix(r.URL.Path, "/api/") {
		token, fault = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), s.routes.check(r, &request)
	}
	s.answer(request, token, fault)(w, r)
}

// answer records a request, and chooses its handler.
func (s *Server) answer(request Request, token string, fault error) http.HandlerFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.users, func(u user) bool { return slices.Contains(u.tokens, token) })
	if i >= 0 {
		request.Login = s.users[i].Login
	}
	s.requests = append(s.requests, request)
	switch {
	case fault != nil:
		s.faults = append(s.faults, fmt.Sprintf("%s %s: %v", request.Method, request.URL, fault))
		return Reply(http.StatusUnprocessableEntity, `{"message": "Invalid request"}`)
	case i < 0:
		return Reply(http.StatusUnauthorized, `{"message": "Bad credentials"}`, "WWW-Authenticate", `Basic realm="GitHub"`)
	case s.handlers[request.Operation] != nil:
		return s.handlers[request.Operation]
	case request.Operation == Git:
		program, _ := exec.LookPath("git") // Without it the handler answers 500.
		env := []string{"GIT_PROJECT_ROOT=" + s.gitRoot, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + request.Login}
		return (&cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: env, Stderr: io.Discard}).ServeHTTP
	case request.Operation == "users/get-authenticated":
		text, _ := json.Marshal(s.users[i]) // It always encodes.
		return Reply(http.StatusOK, string(text))
	}
	return Reply(http.StatusOK, "{}")
}
