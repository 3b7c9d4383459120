package daemon

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// shortPath names a file in dir within the 108 bytes that a socket address
// allows, however long dir is. The name is good until release is called.
func shortPath(dir, name string) (path string, release func(), err error) {
	fd, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", nil, &os.PathError{Op: "open", Path: dir, Err: err}
	}
	return fmt.Sprintf("/proc/self/fd/%d/%s", fd, name), func() { unix.Close(fd) }, nil
}
