package xvfb

import "fmt"

// Part is something that a display needs to have installed.
type Part struct {
	Name string
	// Package is Debian's name for it.
	Package string
}

// ServerPart is the X server, named as its program.
func ServerPart() Part { return Part{"Xvfb", "xvfb"} }

// BusPart is the session bus, named as its program.
func BusPart() Part { return Part{"dbus-daemon", "dbus"} }

// AccessibilityPart is a service that the session bus starts.
func AccessibilityPart() Part { return Part{"AT-SPI", "at-spi2-core"} }

// Hint says how to install the part.
func (p Part) Hint() string { return "on Debian or Ubuntu, run sudo apt install " + p.Package }

// MissingError reports a part that is not installed.
type MissingError struct{ Part }

func (e *MissingError) Error() string {
	return fmt.Sprintf("%s is not installed; it is in the package %s", e.Name, e.Package)
}
