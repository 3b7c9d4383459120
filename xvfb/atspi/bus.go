// Package atspi reads the accessibility trees that apps publish over D-Bus.
package atspi

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/godbus/dbus/v5"
)

// ErrNotInstalled reports a session bus that has no AT-SPI to start.
var ErrNotInstalled = errors.New("AT-SPI is not installed")

const (
	prefix     = "org.a11y.atspi."
	registry   = prefix + "Registry"
	properties = "org.freedesktop.DBus.Properties."
)

// Enable starts a session's accessibility bus, tells toolkits to publish their
// trees there, and returns its address.
func Enable(ctx context.Context, sessionBus string) (address string, _ error) {
	conn, err := dbus.Connect(sessionBus, dbus.WithContext(ctx))
	if err != nil {
		return "", fmt.Errorf("cannot reach the session bus: %w", err)
	}
	defer conn.Close()
	launcher := conn.Object("org.a11y.Bus", "/org/a11y/bus")
	err = launcher.CallWithContext(ctx, "org.a11y.Bus.GetAddress", 0).Store(&address)
	if refusal, ok := errors.AsType[dbus.Error](err); ok && refusal.Name == "org.freedesktop.DBus.Error.ServiceUnknown" {
		return "", ErrNotInstalled
	}
	if err == nil {
		err = launcher.CallWithContext(ctx, properties+"Set", 0, "org.a11y.Status", "IsEnabled", dbus.MakeVariant(true)).Err
	}
	if err == nil {
		err = startRegistry(ctx, address)
	}
	if err != nil {
		return "", fmt.Errorf("cannot start the accessibility bus: %w", err)
	}
	return address, nil
}

// startRegistry must come before the apps: some toolkits look for it only once.
func startRegistry(ctx context.Context, address string) error {
	conn, err := dbus.Connect(address, dbus.WithContext(ctx))
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.StartServiceByName", 0, registry, uint32(0)).Err
}

// node names an accessible object, as the protocol does.
type node struct {
	Bus  string
	Path dbus.ObjectPath
}

// isGTK4 goes by the path, since that toolkit alone has its own. It marks only
// its windows as showing, and knows places only within them; with no window
// manager, they all lie at the screen's corner.
func (n node) isGTK4() bool { return !strings.HasPrefix(string(n.Path), "/org/a11y/") }

// ask sends a question without waiting, so that several share one round trip.
func (r *reader) ask(n node, method string, args ...any) *dbus.Call {
	return r.conn.Object(n.Bus, n.Path).GoWithContext(r.ctx, method, 0, nil, args...)
}

func (r *reader) askProperty(n node, iface, name string) *dbus.Call {
	return r.ask(n, properties+"Get", prefix+iface, name)
}

// answer is the zero value if the call fails, as it does for an object that has
// just been destroyed.
func answer[T any](call *dbus.Call) (value T) {
	_ = (<-call.Done).Store(&value)
	return value
}
