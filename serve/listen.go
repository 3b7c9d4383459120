package serve

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"syscall"

	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

// maxMoves bounds a race with strangers for ports that were free a moment ago.
const maxMoves = 5

// listen binds the port asked for and remembers it. Given 0, it binds the
// remembered port, or moves on if a stranger has that.
func (s *Service) listen(ctx context.Context, asked int) ([]net.Listener, int, error) {
	if asked != 0 {
		listeners, err := s.listenOn(ctx, asked)
		return listeners, asked, err
	}
	port, err := ports.Server(ctx, s.store)
	for moves := 0; err == nil; moves++ {
		listeners, failure := bindLoopback(port)
		if !errors.Is(failure, syscall.EADDRINUSE) || moves == maxMoves {
			return listeners, port, failure
		}
		port, err = ports.MoveServer(ctx, s.store, port)
	}
	return nil, 0, err
}

func (s *Service) listenOn(ctx context.Context, port int) ([]net.Listener, error) {
	const hint = "choose another port, or leave out --port"
	if port < 1 || port > 65_535 {
		return nil, command.Errorf(command.InvalidArguments, "the port must be from 1 to 65535")
	}
	listeners, err := bindLoopback(port)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, command.Errorf(command.Conflict, "port %d is in use", port).WithHint(hint)
	}
	if err != nil {
		return nil, err
	}
	if err = s.store.SetServerPort(ctx, port); err == nil {
		return listeners, nil
	}
	closeAll(listeners)
	if errors.Is(err, db.ErrExists) {
		return nil, command.Errorf(command.Conflict, "port %d is leased to an app", port).WithHint(hint)
	}
	return nil, err
}

// bindLoopback takes the port in both families or in neither, since a stranger
// on ::1 would get the token of every client that dials "localhost".
func bindLoopback(port int) ([]net.Listener, error) {
	bind := func(address netip.Addr) (net.Listener, error) {
		return net.Listen("tcp", netip.AddrPortFrom(address, uint16(port)).String())
	}
	four, err := bind(ports.Loopback4)
	if err != nil {
		return nil, err
	}
	switch six, err := bind(ports.Loopback6); {
	case err == nil:
		return []net.Listener{four, six}, nil
	case errors.Is(err, syscall.EADDRINUSE):
		four.Close()
		return nil, err
	}
	return []net.Listener{four}, nil // The machine has no IPv6.
}

func closeAll(listeners []net.Listener) {
	for _, listener := range listeners {
		listener.Close()
	}
}
