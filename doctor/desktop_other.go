//go:build !linux

package doctor

import "context"

func (exam) xvfb(context.Context) Check          { return linuxOnly() }
func (exam) dbus(context.Context) Check          { return linuxOnly() }
func (exam) accessibility(context.Context) Check { return linuxOnly() }

func linuxOnly() Check { return Absent.because("desktop apps run on Linux only") }
