package explorer

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
)

// site is one launch of a database app: where it listens, and what it declares.
type site struct {
	supervisor supervisor.Client
	name       string
	generation int64
	port       supervisor.Port
	address    netip.AddrPort
	variables  variables
	// folder is where the explorer may keep files.
	folder string
}

func (s *Service) locate(ctx context.Context, call *command.Call, in appInput) (*site, error) {
	place, err := s.apps.Locate(ctx, call, in.Target)
	if err != nil {
		return nil, err
	}
	workspace, err := s.apps.Status(ctx, place)
	if err != nil {
		return nil, err
	}
	app, err := workspace.Application(in.Application)
	if err != nil {
		return nil, err
	}
	tcp := slices.IndexFunc(app.AllocatedPorts, func(p supervisor.Port) bool { return p.Protocol == "tcp" })
	switch {
	case !app.Database:
		return nil, command.Errorf(command.NotFound, "%s is not a database", app.Name).
			WithHint(`only an entry with "database": true can be explored`)
	case tcp < 0:
		return nil, command.Errorf(command.PreconditionFailed, "%s has no tcp port", app.Name).
			WithHint(`give its port "protocol": "tcp", then run berth up`)
	case app.State == supervisor.Starting:
		return nil, command.Errorf(command.Unavailable, "%s is starting", app.Name).
			WithHint("berth apps wait, or wait_for_workspace, returns when it is ready")
	case !app.State.Up():
		return nil, command.Errorf(command.PreconditionFailed, "%s is %s", app.Name, strings.ToLower(string(app.State))).
			WithHint("%s, or start_workspace, starts it", supervisor.UpCommand(app.Name))
	}
	plan, err := s.apps.Plan(ctx, place, app.Name)
	if err != nil {
		return nil, err
	}
	for _, secret := range plan.Secrets {
		call.Conceal(secret)
	}
	found := &site{
		supervisor: s.apps.Supervisor(place.ID),
		name:       app.Name, generation: app.Generation, port: app.AllocatedPorts[tcp],
		variables: plan.Own, folder: s.home.Supervisor(place.ID),
	}
	found.address, err = found.held(ctx)
	return found, err
}

// held returns the address at which this launch holds its port now.
func (s *site) held(ctx context.Context) (address netip.AddrPort, _ error) {
	snapshot, err := s.supervisor.Inspect(ctx, s.name)
	if err != nil {
		return address, err
	}
	for _, app := range snapshot.Applications {
		if app.Name != s.name || app.Generation != s.generation || !app.State.Up() {
			continue
		}
		host := ports.Loopback4 // A container that runs has bound its ports.
		if app.Kind != manifest.Container {
			host = snapshot.Listeners[s.name].Host(s.port.AllocatedPort)
		}
		if host.IsValid() {
			return netip.AddrPortFrom(host, uint16(s.port.AllocatedPort)), nil
		}
	}
	return address, s.notHeld()
}

func (s *site) notHeld() error {
	return command.Errorf(command.Unavailable, "%s does not hold its port %d, so nothing was sent there", s.name, s.port.AllocatedPort).
		WithHint("berth apps diagnose says where it listens")
}

// dial connects, and then looks again at who holds the port, since another
// program may have taken it in between and would be sent a password.
func (s *site) dial(ctx context.Context) (net.Conn, error) {
	conn, err := new(net.Dialer).DialTCP(ctx, "tcp", netip.AddrPort{}, s.address)
	if err != nil {
		return nil, err
	}
	address, err := s.held(ctx)
	if err == nil && address != s.address {
		err = s.notHeld()
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// variables is what an app declares, as NAME=value.
type variables []string

// first returns the first of the variables that has a value.
func (v variables) first(names ...string) string {
	for _, name := range names {
		if value := launch.Getenv(v, name); value != "" {
			return value
		}
	}
	return ""
}
