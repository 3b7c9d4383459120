// Package xvfb runs a private X display with its D-Bus session, and sees and
// drives what is on it.
//
// Start makes a Display, in the process that owns it. Any process of the same
// user can Dial its Address.
package xvfb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/xvfb/atspi"
)

// Address is all that a client needs to reach a display. Its cookie is a secret,
// and opens no other display.
type Address struct {
	Number int    `json:"number"`
	Cookie []byte `json:"cookie"`
	// Dir is the runtime folder.
	Dir string `json:"dir"`
	// AccessibilityBus is the D-Bus address of AT-SPI.
	AccessibilityBus string `json:"accessibilityBus"`
	Width            int    `json:"width"`
	Height           int    `json:"height"`
}

// Bounds is the whole screen.
func (a Address) Bounds() image.Rectangle { return image.Rect(0, 0, a.Width, a.Height) }

// Options describe a display.
type Options struct {
	Width, Height int
	// Owner goes into the runtime folder's name, for Sweep to find it by. It
	// must be short, and of letters and digits.
	Owner string
	// Env is the environment that the display's own programs start from.
	Env []string
	// Start starts a program. An error that is exec.ErrNotFound says that it is
	// not installed.
	Start func(Program) (Process, error)
}

// Display is a running X server with its session bus.
type Display struct {
	Address
	sessionBus  string
	server, bus *service
}

// Start returns once apps can open windows and publish their accessibility trees.
func Start(ctx context.Context, o Options) (*Display, error) {
	d := &Display{Address: Address{Width: o.Width, Height: o.Height, Cookie: make([]byte, cookieBytes)}}
	rand.Read(d.Cookie)
	if err := d.start(ctx, o); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Display) start(ctx context.Context, o Options) (err error) {
	if err := d.makeFolder(o.Owner); err != nil {
		return err
	}
	d.sessionBus = "unix:path=" + filepath.Join(d.Dir, "bus")
	env := d.Environ(o.Env)

	// With -displayfd it makes no lock file, and says when it listens. Without
	// -noreset it would drop everything whenever its last client left, and -r keeps
	// a key that is slow to come up from repeating.
	number := strconv.Itoa(d.Number)
	d.server, err = startService(o.Start, ServerPart(), env, number,
		":"+number, "-displayfd", "1", "-auth", d.authorityFile(), "-nolisten", "tcp", "-noreset", "-nocursor", "-r",
		"-s", "0", "-dpi", "96", "-screen", "0", fmt.Sprintf("%dx%dx24", d.Width, d.Height))
	if err != nil {
		return err
	}
	// Turning accessibility on must not be saved among the user's own settings. And
	// AT-SPI notes its address on the root window, which Qt needs, only outside Wayland.
	busEnv := append(without(env, "WAYLAND_DISPLAY", "GSETTINGS_BACKEND"), "GSETTINGS_BACKEND=memory")
	d.bus, err = startService(o.Start, BusPart(), busEnv, d.sessionBus,
		"--session", "--nofork", "--nopidfile", "--nosyslog", "--print-address=1", "--address="+d.sessionBus)
	if err != nil {
		return err
	}
	for _, s := range []*service{d.server, d.bus} {
		if err := s.awaitReady(ctx); err != nil {
			return err
		}
	}
	if d.AccessibilityBus, err = atspi.Enable(ctx, d.sessionBus); errors.Is(err, atspi.ErrNotInstalled) {
		return &MissingError{AccessibilityPart()}
	}
	return err
}

// Environ returns env as it must be for a program to open on this display, and
// on no other.
func (d *Display) Environ(env []string) []string {
	own := []string{
		"DISPLAY=:" + strconv.Itoa(d.Number), "XAUTHORITY=" + d.authorityFile(),
		"XDG_RUNTIME_DIR=" + d.Dir, "DBUS_SESSION_BUS_ADDRESS=" + d.sessionBus,
		// With no name at all, a toolkit would try the user's compositor by its usual one.
		"WAYLAND_DISPLAY=agentup-hosted-no-wayland", "XDG_SESSION_TYPE=x11",
		"GDK_BACKEND=x11", "GTK_USE_PORTAL=0", "QT_QPA_PLATFORM=xcb",
		"LIBGL_ALWAYS_SOFTWARE=1", "GALLIUM_DRIVER=llvmpipe",
		"ACCESSIBILITY_ENABLED=1", "GNOME_ACCESSIBILITY=1", "QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1",
	}
	// These lead to the user's own session or input method, or turn accessibility off.
	dropped := []string{
		"AT_SPI_BUS_ADDRESS", "NO_AT_BRIDGE", "GTK_A11Y", "SESSION_MANAGER", "WAYLAND_SOCKET",
		"GTK_IM_MODULE", "QT_IM_MODULE", "XMODIFIERS",
	}
	for _, entry := range own {
		dropped = append(dropped, variableOf(entry))
	}
	return append(without(env, dropped...), own...)
}

func without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return slices.Contains(names, variableOf(entry)) })
}

func variableOf(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}

// Wait returns why the display has died, or nil once ctx ends.
func (d *Display) Wait(ctx context.Context) error {
	select {
	case <-d.server.Exited:
		return d.server.death()
	case <-d.bus.Exited:
		return d.bus.death()
	case <-ctx.Done():
		return nil
	}
}

// Retire refuses all further input, and leaves the display up for its app to exit on.
func (d *Display) Retire() { os.Remove(d.turnFile()) }

// Retired reports whether the display has been retired or closed.
func (a Address) Retired() bool {
	_, err := os.Stat(a.turnFile())
	return err != nil
}

// Answers reports whether the X server takes a connection.
func (d *Display) Answers() bool {
	conn, err := Dial(d.Address)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// Close ends the display's programs, and removes its files.
func (d *Display) Close() error {
	err := errors.Join(d.bus.end(), d.server.end())
	if d.Dir != "" {
		err = errors.Join(err, removeFolder(d.Dir))
	}
	return err
}
