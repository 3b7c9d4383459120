package home

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// LockMode says whether a lock is shared, and whether taking it waits.
type LockMode int

// The modes of Lock.
const (
	Shared       LockMode = syscall.LOCK_SH
	Exclusive    LockMode = syscall.LOCK_EX
	TryShared    LockMode = syscall.LOCK_SH | syscall.LOCK_NB
	TryExclusive LockMode = syscall.LOCK_EX | syscall.LOCK_NB
)

// ErrLocked reports that a lock could not be taken without waiting.
var ErrLocked = errors.New("the lock is held")

// Lock locks the file at path, making it and its folder if need be. The lock
// belongs to the open file: a child can inherit it, and it ends with the last
// close, which the kernel does even for a process that is killed.
func Lock(path string, mode LockMode) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		switch err := syscall.Flock(int(file.Fd()), int(mode)); {
		case err == nil:
			return file, nil
		case errors.Is(err, syscall.EINTR):
		case errors.Is(err, syscall.EWOULDBLOCK):
			file.Close()
			return nil, ErrLocked
		default:
			file.Close()
			return nil, &os.PathError{Op: "lock", Path: path, Err: err}
		}
	}
}
