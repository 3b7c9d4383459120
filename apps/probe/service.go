package probe

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/berth/berth/apps/manifest"
)

// relayPatience is how long a container's port must keep a silent connection.
// The engine's relay accepts at once, and hangs up if nothing is behind it.
const relayPatience = 300 * time.Millisecond

// acceptPatience is how long a process's port may leave a connection waiting, or
// go on resetting them, before it passes for one that serves.
const acceptPatience = 500 * time.Millisecond

// serves checks that a port accepts and, where accepting proves nothing, that
// the service behind it answers.
func (s *Subject) serves(ctx context.Context, index int) error {
	if s.ContainerRuns == nil && !speaksPostgres(s.App, s.App.Ports[index]) {
		return s.accepts(ctx, s.Ports[index])
	}
	conn, err := s.connect(ctx, s.Ports[index])
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	switch {
	case speaksPostgres(s.App, s.App.Ports[index]):
		err = greetPostgres(conn, cmp.Or(s.PostgresUser, "postgres"))
	case !staysOpen(conn):
		port := cmp.Or(s.App.Ports[index].DefaultPort, s.Ports[index])
		err = fmt.Errorf("nothing in its container answers on port %d from outside it", port)
	}
	if err != nil {
		return &unhealthyError{err}
	}
	return nil
}

// accepts tells a server from a trial listener, with which Vite and others see
// whether their port is free. A server answers or hangs up when its client has
// nothing to say; a listener that is closed resets what it never accepted.
func (s *Subject) accepts(ctx context.Context, port int) error {
	for deadline := time.Now().Add(acceptPatience); ; {
		err := s.knock(ctx, port, deadline)
		switch {
		case !errors.Is(err, errResets):
			return err
		case time.Now().After(deadline):
			return nil
		case !sleep(ctx, acceptPatience/50):
			return err
		}
	}
}

// knock connects, says nothing, and waits until deadline for what the server does.
func (s *Subject) knock(ctx context.Context, port int, deadline time.Time) error {
	conn, err := s.connect(ctx, port)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	_ = conn.SetReadDeadline(deadline) // The read fails too.
	closeErr := conn.CloseWrite()
	_, err = conn.Read(make([]byte, 1))
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	case closeErr != nil, errors.Is(err, syscall.ECONNRESET):
		return fmt.Errorf("its port %d %w", port, errResets)
	}
	return nil
}

func staysOpen(conn net.Conn) bool {
	_ = conn.SetReadDeadline(time.Now().Add(relayPatience)) // The read fails too.
	_, err := conn.Read(make([]byte, 1))
	return err == nil || errors.Is(err, os.ErrDeadlineExceeded)
}

func speaksPostgres(app *manifest.App, port manifest.Port) bool {
	if app.Kind == manifest.Container {
		return port.DefaultPort == 5432
	}
	return filepath.Base(app.Command[0]) == "postgres" || app.Database && port.DefaultPort == 5432
}

// greetPostgres begins a login, as pg_isready does, because the server accepts
// connections long before it will serve them.
func greetPostgres(conn net.Conn, user string) error {
	const (
		version3         = 3 << 16
		cannotConnectNow = "\x00C57P03\x00"
	)
	parameters := "user\x00" + user + "\x00database\x00postgres\x00\x00"
	startup := binary.BigEndian.AppendUint32(nil, uint32(8+len(parameters)))
	startup = append(binary.BigEndian.AppendUint32(startup, version3), parameters...)

	_ = conn.SetDeadline(time.Now().Add(healthPatience)) // The read fails too.
	_, _ = conn.Write(startup)
	reply := make([]byte, 512)
	n, err := conn.Read(reply)
	switch {
	case err != nil:
		return errors.New("PostgreSQL does not answer yet")
	case bytes.Contains(reply[:n], []byte(cannotConnectNow)):
		return errors.New("PostgreSQL is still starting")
	}
	return nil
}
