//go:build !linux

package ports

import (
	"syscall"

	"golang.org/x/sys/unix"
)

func ephemeralSpan() span { return span{49_152, 65_535} }

func streamSocket(family int) (int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := unix.Socket(family, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(fd)
	}
	return fd, err
}
