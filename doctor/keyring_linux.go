package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/secret"
)

const orNoKeyring = ", or keep credentials in a file, a variable or a command"

func (e exam) keyring(ctx context.Context) Check {
	address := sessionBus(e.call.Env)
	if address == "" {
		return Absent.because("there is no D-Bus session; only accounts and hosts use a keyring").withFix("run berth in a desktop session" + orNoKeyring)
	}
	if slices.ContainsFunc(strings.Split(address, ";"), func(one string) bool { return one != "" && !strings.HasPrefix(one, "unix:") }) {
		return Skipped.because("the D-Bus session at %s is not on a Unix socket", address).withFix("try it yourself, with berth accounts add")
	}
	check, err := askKeyring(ctx, address)
	switch {
	case outOfTime(ctx):
		return silent("the D-Bus session or its keyring").withFix("log in again" + orNoKeyring)
	case err != nil:
		return Warning.because("cannot reach the D-Bus session at %s", address).withFix("correct DBUS_SESSION_BUS_ADDRESS, which may be that of an earlier login")
	}
	return check
}

// sessionBus finds the address, which the library would dial without showing it.
func sessionBus(env []string) string {
	if address := launch.Getenv(env, "DBUS_SESSION_BUS_ADDRESS"); address != "" && address != "autolaunch:" {
		return address
	}
	usual := fmt.Sprintf("/run/user/%d/bus", os.Getuid())
	if _, err := os.Stat(usual); err != nil {
		return ""
	}
	return "unix:path=" + usual
}

func askKeyring(ctx context.Context, address string) (Check, error) {
	bus, err := dbus.Connect(address, dbus.WithContext(ctx))
	if err != nil {
		return Check{}, err
	}
	defer bus.Close()
	lists := func(method string) bool {
		var names []string
		return bus.BusObject().Call("org.freedesktop.DBus."+method, 0).Store(&names) == nil && slices.Contains(names, secret.BusName)
	}
	switch locked, err := secret.KeyringLocked(bus, dbus.FlagNoAutoStart); {
	case err == nil && locked:
		return Warning.because("the keyring is locked, so agents' calls cannot read it").withFix("unlock it, in your desktop's password manager"), nil
	case err == nil:
		return OK.because("the keyring is unlocked"), nil
	case lists("ListNames"):
		return Warning.because("the Secret Service has no default keyring").withFix("make one in your desktop's password manager" + orNoKeyring), nil
	case lists("ListActivatableNames"):
		return OK.because("the Secret Service is not running; it starts when it is needed"), nil
	}
	return Absent.because("the D-Bus session has no Secret Service; only accounts and hosts use a keyring").
		withFix("install one, such as gnome-keyring" + orNoKeyring), nil
}
