// Package probe tells whether a launched app is ready and healthy. A port
// counts only when the app's own processes, or its container, hold it.
package probe

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os/exec"
	"slices"
	"syscall"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/apps/proc"
)

// Subject is one launch of an app. It is not safe for concurrent use.
type Subject struct {
	App    *manifest.App
	Ports  []int
	Family *proc.Family
	// Logged is closed when the app's readyLog has matched.
	Logged <-chan struct{}
	// ContainerRuns is set for a container. One that runs has bound its ports.
	ContainerRuns func(context.Context) bool
	// AwaitWindow is set for a desktop app.
	AwaitWindow func(context.Context) error
	// PostgresUser is the role to name when greeting a PostgreSQL server.
	PostgresUser string
	// Run runs a helper program.
	Run func(*exec.Cmd) error

	// pids and listeners are what the last look at the app's sockets found.
	pids          []int
	listeners     ports.Listeners
	containerSeen bool
}

var (
	errContainerNotRunning = errors.New("its container is not running")
	errResets              = errors.New("resets connections")
)

// connect dials one of the app's ports, on whichever loopback address is its own.
func (s *Subject) connect(ctx context.Context, port int) (*net.TCPConn, error) {
	// The engine's relay opens before the container's network does. A connection
	// made then stalls the next ones for a second, which would pass for a service.
	if s.ContainerRuns != nil && !s.containerStarted(ctx) {
		return nil, errContainerNotRunning
	}
	obstacle := fmt.Errorf("nothing listens on its port %d", port)
	for _, host := range []netip.Addr{ports.Loopback4, ports.Loopback6} {
		address := netip.AddrPortFrom(host, uint16(port))
		conn, err := new(net.Dialer).DialTCP(ctx, "tcp", netip.AddrPort{}, address)
		if errors.Is(err, syscall.ECONNRESET) && s.owns(address) == nil {
			return nil, fmt.Errorf("its port %d %w", port, errResets)
		}
		if err != nil {
			continue
		}
		if obstacle = s.owns(address); obstacle == nil {
			return conn, nil
		}
		conn.Close()
	}
	return nil, obstacle
}

func (s *Subject) owns(address netip.AddrPort) error {
	if s.ContainerRuns != nil {
		if !address.Addr().Is4() {
			return &strangerError{int(address.Port())}
		}
		return nil
	}
	// The processes that held it last time spare a walk of the process table.
	if s.pids == nil {
		s.pids = []int{s.Family.PID()}
	}
	holds := func() (_ bool, err error) {
		s.listeners, err = ports.Listening(s.pids, s.Run)
		return slices.Contains(s.listeners.Reach(int(address.Port())), address), err
	}
	if held, _ := holds(); held {
		return nil
	}
	s.pids = s.Family.PIDs()
	if held, err := holds(); held || err != nil {
		return err
	}
	return &strangerError{int(address.Port())}
}

func (s *Subject) containerStarted(ctx context.Context) bool {
	s.containerSeen = s.containerSeen || s.ContainerRuns(ctx)
	return s.containerSeen
}

// strangerError reports a port that answers for another program.
type strangerError struct{ port int }

func (e *strangerError) Error() string {
	return fmt.Sprintf("a program that it did not start listens on its port %d", e.port)
}

// Hosts gives the loopback address on which the app holds each of its TCP
// ports, and whether that is all of them. The address of any other is not valid.
func (s *Subject) Hosts() (hosts []netip.Addr, complete bool) {
	hosts = make([]netip.Addr, len(s.Ports))
	if s.ContainerRuns != nil || len(s.Ports) == 0 {
		return hosts, true
	}
	find := func() bool {
		all := true
		for i, port := range s.Ports {
			hosts[i] = s.listeners.Host(port)
			all = all && (hosts[i].IsValid() || !isTCP(s.App.Ports[i]))
		}
		return all
	}
	if find() {
		return hosts, true
	}
	s.pids = s.Family.PIDs()
	s.listeners, _ = ports.Listening(s.pids, s.Run) // The addresses stay unknown.
	return hosts, find()
}

func isTCP(port manifest.Port) bool { return port.Protocol != "udp" }
