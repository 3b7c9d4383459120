package probe

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/command"
)

// AnyMisplaced explains the first of an app's ports in whose place it listens elsewhere.
func AnyMisplaced(app *manifest.App, given []int, listeners ports.Listeners) error {
	for i, port := range app.Ports {
		if found := misplaced(port, given[i], given, listeners); found.IsValid() && isTCP(port) {
			return wrongPort(app, i, given[i], found)
		}
	}
	return nil
}

// HostUnreachable explains why a container cannot use a host.agent-up address
// among its values: the process there listens on loopback alone.
func HostUnreachable(m *manifest.Manifest, leased ports.Table, listeners map[string]ports.Listeners, values []string) error {
	for _, app := range m.Apps {
		for _, port := range leased[app.Name] {
			address := fmt.Sprintf("host.agent-up:%d", port)
			used := slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, address) })
			open := slices.ContainsFunc(listeners[app.Name].Own(), func(own netip.AddrPort) bool {
				return int(own.Port()) == port && !own.Addr().IsLoopback()
			})
			if used && !open && listeners[app.Name].Host(port).IsValid() {
				return command.Errorf(command.StartFailed, "cannot reach %s, because %s listens on loopback only", address, app.Name).
					WithHint("have %s listen on 0.0.0.0, which also opens it to your network, or run it as a container too", app.Name)
			}
		}
	}
	return nil
}
