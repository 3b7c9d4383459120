//go:build !linux

package daemon

import (
	"os"
	"path/filepath"
)

// shortPath names a file in dir within the 104 bytes that a socket address
// allows, however long dir is. The name is good until release is called.
func shortPath(dir, name string) (path string, release func(), err error) {
	scratch, err := os.MkdirTemp("/tmp", "berth")
	if err != nil {
		return "", nil, err
	}
	link := filepath.Join(scratch, "d")
	release = func() {
		os.Remove(link)
		os.Remove(scratch)
	}
	if err := os.Symlink(dir, link); err != nil {
		release()
		return "", nil, err
	}
	return filepath.Join(link, name), release, nil
}
