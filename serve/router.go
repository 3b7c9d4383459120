package serve

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/berth/berth/apps/audit"
	"github.com/berth/berth/command"
	"github.com/berth/berth/proxy"
	"github.com/berth/berth/proxy/origin"
	"github.com/berth/berth/proxy/ticket"
	"github.com/berth/berth/proxy/viewer"
	"github.com/berth/berth/serve/dashboard"
	"github.com/berth/berth/serve/gate"
	"github.com/berth/berth/serve/rest"
	"github.com/berth/berth/serve/tools"
)

// router is the handler of every listener. Only the remote one has TLS.
type router struct {
	port       string
	appsDomain string
	// local never leaves loopback. The rest are on every listener.
	local, resources *gate.Router
	proxy            *proxy.Handler
	viewer           *viewer.Handler
	audit            *audit.Handler
	tools            *tools.Endpoint
	dashboard        *dashboard.Handler
}

func (s *Service) newRouter(g *gate.Gate, sessions *ticket.Sessions, port int, appsDomain string) *router {
	t := &router{
		port: strconv.Itoa(port), appsDomain: appsDomain,
		local: g.Router(gate.Programs), resources: g.Router(gate.Pages), proxy: proxy.NewHandler(s.dir, s.store, sessions),
		viewer: viewer.NewHandler(s.store, s.Desktops, sessions), audit: audit.NewHandler(s.store), dashboard: dashboard.NewHandler(g, sessions, port),
	}
	rest.Mount(t.local, s.registry, s.release)
	rest.MountResources(t.resources, s.registry)
	t.tools = tools.Mount(t.local, s.registry, s.release)
	return t
}

// ServeHTTP routes by Host, before any mux has cleaned the path.
func (t *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch host, known := t.host(r); {
	case !known: // A page can point a name of its own at loopback.
		gate.Fail(w, command.Errorf(command.Forbidden, "the Host header does not name this server").
			WithHint("use 127.0.0.1:%s", t.port))
	case host.Kind == origin.App:
		t.proxy.Serve(w, r, host.Site)
	case host.Kind == origin.Viewer:
		t.viewer.ServeHTTP(w, r)
	case host.Kind == origin.Dashboard:
		t.dashboard.ServeHTTP(w, r)
	case host.Kind == origin.Other:
		t.serveOwnOrigin(w, r)
	default:
		gate.Fail(w, command.Errorf(command.NotFound, "this host name is kept for berth's own pages"))
	}
}

// host reads the Host header. Over TLS any name will do: it is the client that
// holds a name to the certificate.
func (t *router) host(r *http.Request) (_ origin.Host, known bool) {
	if r.TLS != nil {
		return origin.Parse(r.Host, t.appsDomain), true
	}
	host, named := origin.Parse(r.Host, ""), url.URL{Host: r.Host}
	switch strings.ToLower(named.Hostname()) {
	case "127.0.0.1", "::1", origin.Local:
	default:
		if host.Kind == origin.Other {
			return host, false
		}
	}
	return host, cmp.Or(named.Port(), "80") == t.port
}

func (t *router) serveOwnOrigin(w http.ResponseWriter, r *http.Request) {
	switch path := r.URL.Path; {
	case proxy.Under(path, tools.Path), proxy.Under(path, strings.TrimSuffix(rest.Prefix, "/")):
		if r.TLS != nil {
			gate.Fail(w, command.Errorf(command.NotFound, "this route is served on loopback only").WithHint("ssh -L brings it to another machine"))
			return
		}
		t.local.ServeHTTP(w, r)
	case proxy.Under(path, audit.Path):
		if status, failure := t.audit.Serve(w, r); failure != nil {
			gate.Fail(w, &gate.Refusal{Status: status, Failure: failure})
		}
	case proxy.Under(path, "/api"):
		t.resources.ServeHTTP(w, r)
	default:
		t.proxy.Serve(w, r, "")
	}
}
