package serve

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/serve/gate"
	"github.com/berth/berth/serve/rest"
	"github.com/berth/berth/serve/tools"
)

// router is the handler of the loopback listener.
type router struct {
	port string
	// local never leaves loopback. resources depends on neither the host nor
	// the listener.
	local, resources *gate.Router
}

func (s *Service) newRouter(g *gate.Gate, port int) (*router, error) {
	t := &router{port: strconv.Itoa(port), local: g.Router(gate.Programs), resources: g.Router(gate.Pages)}
	rest.Mount(t.local, s.registry, s.release)
	rest.MountResources(t.resources, s.registry)
	return t, tools.Mount(t.local, s.registry, s.release)
}

// ServeHTTP routes by Host, before any mux has cleaned the path.
func (t *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch t.hostName(r) {
	case "127.0.0.1", "::1", "localhost":
		t.serveOwnOrigin(w, r)
	default: // A page can point a name of its own at loopback.
		gate.Fail(w, command.Errorf(command.Forbidden, "the Host header does not name this server").
			WithHint("use 127.0.0.1:%s", t.port))
	}
}

// hostName is the name that a request is for, or "" if it is for another port.
func (t *router) hostName(r *http.Request) string {
	host := url.URL{Host: r.Host}
	if cmp.Or(host.Port(), "80") != t.port {
		return ""
	}
	return strings.ToLower(host.Hostname())
}

func (t *router) serveOwnOrigin(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, tools.Path) || strings.HasPrefix(r.URL.Path, rest.Prefix) {
		t.local.ServeHTTP(w, r)
	} else {
		t.resources.ServeHTTP(w, r)
	}
}
