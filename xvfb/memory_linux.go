package xvfb

import (
	"os"

	"golang.org/x/sys/unix"
)

// anonymousFile makes memory that the X server can share. Unlike a System V
// segment it has no name to be left behind under, whoever is killed when.
func anonymousFile(size int) (*os.File, error) {
	fd, err := unix.MemfdCreate("berth-frame", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), "frame")
	if err := file.Truncate(int64(size)); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
