package gate

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/berth/berth/command"
)

// Policy says which clients a router is for.
type Policy int

// The policies.
const (
	// Programs refuses every web page, and lets a bridge describe its caller.
	Programs Policy = iota
	// Pages also allows cross-origin calls from web pages, never with cookies.
	Pages
)

// Handler serves a request that has passed the gate. If it returns an error,
// it has written nothing.
type Handler func(http.ResponseWriter, *Request) error

// Router is a set of routes behind the gate. It does not check Host, which
// chooses the router.
type Router struct {
	gate    *Gate
	policy  Policy
	mux     *http.ServeMux
	methods []string
}

const anyRoute = "/"

// Router makes a router with no routes.
func (g *Gate) Router(policy Policy) *Router {
	router := &Router{gate: g, policy: policy, mux: http.NewServeMux()}
	router.mux.Handle(anyRoute, router.guarded(router.noRoute))
	return router
}

// Handle adds a route. path is an http.ServeMux pattern.
func (t *Router) Handle(method, path string, handler Handler) {
	if !slices.Contains(t.methods, method) {
		t.methods = append(t.methods, method)
	}
	t.mux.Handle(method+" "+path, t.guarded(handler))
}

func (t *Router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if _, fromPage := r.Header["Origin"]; fromPage {
		if err := t.allowOrigin(w.Header(), r.Header.Get("Origin")); err != nil {
			Fail(w, err)
			return
		}
		if r.Method == http.MethodOptions { // A preflight carries no token.
			w.Header().Set("Access-Control-Allow-Methods", strings.Join(t.methods, ", "))
			w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, *")
			w.Header().Set("Access-Control-Max-Age", "600")
			w.WriteHeader(http.StatusNoContent)
			return
		}
	}
	t.mux.ServeHTTP(w, r)
}

func (t *Router) allowOrigin(header http.Header, origin string) error {
	if t.policy != Pages {
		return command.Errorf(command.Forbidden, "web pages may not call this route").WithHint("send no Origin header")
	}
	if !strings.HasPrefix(origin, "http://") && !strings.HasPrefix(origin, "https://") {
		return command.Errorf(command.Forbidden, "only an http or https origin may call this route")
	}
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Vary", "Origin")
	return nil
}

func (t *Router) guarded(handler Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := t.guard(w, r, handler); err != nil {
			Fail(w, err)
		}
	})
}

func (t *Router) guard(w http.ResponseWriter, r *http.Request, handler Handler) error {
	grant := t.gate.grant.Load()
	if err := grant.authenticate(r); err != nil {
		return err
	}
	body, err := readJSON(w, r)
	if err != nil {
		return err
	}
	caller := command.Caller{Remote: true, OverTLS: r.TLS != nil, Env: t.gate.env, Admit: t.gate.queue.admit}
	if t.policy == Programs {
		if err := t.gate.adopt(&caller, r.Header, grant.profile); err != nil {
			return err
		}
	}
	if err := context.Cause(grant.ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(grant.ctx, cancel)()
	return handler(w, &Request{Request: r.WithContext(ctx), JSON: body, Caller: caller, gate: t.gate, grant: grant, reply: w.Header()})
}

func (t *Router) noRoute(w http.ResponseWriter, r *Request) error {
	allowed := slices.DeleteFunc(slices.Clone(t.methods), func(method string) bool {
		_, pattern := t.mux.Handler(&http.Request{Method: method, URL: r.URL})
		return pattern == anyRoute
	})
	if len(allowed) == 0 {
		return NoRoute()
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return &Refusal{http.StatusMethodNotAllowed,
		command.Errorf(command.InvalidArguments, "this route takes %s", strings.Join(allowed, " or "))}
}

// NoRoute is the error for a path that nothing serves.
func NoRoute() error {
	return command.Errorf(command.NotFound, "there is no such route").WithHint("GET /api/v1/openapi.json lists the routes")
}
