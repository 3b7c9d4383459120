package probe_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/apps/probe"
	"github.com/berth/berth/internal/berthtest"
)

func TestAHealthCheckPassesBelow500AndFollowsNoRedirect(t *testing.T) {
	for protocol, serve := range map[string]func(http.Handler) *httptest.Server{"http": httptest.NewServer, "https": httptest.NewTLSServer} {
		var requests atomic.Int32
		server := serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if requests.Add(1) < 3 || r.RequestURI != "/up?deep=1" {
				w.WriteHeader(http.StatusInternalServerError)
				return
			}
			http.Redirect(w, r, "/login", http.StatusFound)
		}))
		defer server.Close()
		subject := probe.Subject{
			App:           &manifest.App{ReadyTimeout: berthtest.Patience, Ports: []manifest.Port{{Protocol: protocol, HealthCheck: "/up?deep=1"}}},
			Ports:         []int{server.Listener.Addr().(*net.TCPAddr).Port},
			ContainerRuns: func(context.Context) bool { return true },
		}
		if err := subject.AwaitReady(t.Context()); err != nil || requests.Load() != 3 {
			t.Errorf("%s: got %v after %d requests", protocol, err, requests.Load())
		}
	}
}

func TestAnyMisplaced(t *testing.T) {
	app := &manifest.App{Ports: []manifest.Port{{Variable: "PORT"}}}
	for addresses, want := range map[string]string{
		"[::]:10001 127.0.0.1:3000":      "<nil>",
		"127.0.0.1:9229":                 "<nil>",
		"127.0.0.1:9100 127.0.0.1:5174":  "was given 10001, listening on 5174",
		"127.0.0.1:9229 127.0.0.1:9100":  "was given 10001, listening on 9100",
		"127.0.0.1:9100 192.0.2.1:10001": "is listening on 192.0.2.1:10001, and not on loopback",
	} {
		listeners := ports.Listeners{{Address: netip.MustParseAddrPort("127.0.0.1:8080")}, {Address: netip.MustParseAddrPort("127.0.0.1:8000"), Own: true, Presumed: true}}
		for address := range strings.FieldsSeq(addresses) {
			listeners = append(listeners, ports.Listener{Address: netip.MustParseAddrPort(address), Own: true})
		}
		if got := fmt.Sprint(probe.AnyMisplaced(app, []int{10001}, listeners)); got != want {
			t.Errorf("%s gives %s, want %s", addresses, got, want)
		}
	}
}
