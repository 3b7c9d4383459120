package xvfb

import (
	"os"

	"golang.org/x/sys/unix"
)

// anonymousFile makes memory that the X server can share. Unlike a System V
// segment it has no name to be left behind under, whoever is killed when.
func anonymousFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("berth-frame", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), "frame"), nil
}
