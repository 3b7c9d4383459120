package secret

import (
	"context"
	"errors"

	"github.com/godbus/dbus/v5"
)

// BusName is the Secret Service's name on the session bus.
const BusName = "org.freedesktop.secrets"

// probeKeyring goes before the keyring library, which would run dbus-launch if
// there were no bus, and open a dialog if the keyring were locked.
func probeKeyring(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, keyringPatience)
	defer cancel()
	bus, err := dbus.SessionBusPrivateNoAutoStartup(dbus.WithContext(ctx))
	if err != nil {
		return errors.New("there is no D-Bus session")
	}
	defer bus.Close()
	if bus.Auth(nil) != nil || bus.Hello() != nil {
		return errors.New("the D-Bus session does not answer")
	}
	locked, err := KeyringLocked(bus, 0)
	if err != nil {
		return errors.New("the D-Bus session has no Secret Service with a default keyring")
	}
	if locked {
		return errLocked
	}
	return nil
}

// KeyringLocked asks whether the default keyring is locked, which opens no dialog.
func KeyringLocked(bus *dbus.Conn, flags dbus.Flags) (locked bool, _ error) {
	collection := bus.Object(BusName, "/org/freedesktop/secrets/aliases/default")
	err := collection.Call("org.freedesktop.DBus.Properties.Get", flags, "org.freedesktop.Secret.Collection", "Locked").Store(&locked)
	return locked, err
}
