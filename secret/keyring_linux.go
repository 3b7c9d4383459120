package secret

import (
	"context"
	"errors"

	"github.com/godbus/dbus/v5"
)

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
	var locked bool
	collection := bus.Object("org.freedesktop.secrets", "/org/freedesktop/secrets/aliases/default")
	if collection.StoreProperty("org.freedesktop.Secret.Collection.Locked", &locked) != nil {
		return errors.New("the D-Bus session has no Secret Service with a default keyring")
	}
	if locked {
		return errLocked
	}
	return nil
}
