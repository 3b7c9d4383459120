package home

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"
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
	if err := LockFile(file, mode); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// LockFile is Lock for a file that is open already.
func LockFile(file *os.File, mode LockMode) error {
	for {
		switch err := syscall.Flock(int(file.Fd()), int(mode)); {
		case err == nil:
			return nil
		case errors.Is(err, syscall.EWOULDBLOCK):
			return ErrLocked
		case !errors.Is(err, syscall.EINTR):
			return &os.PathError{Op: "lock", Path: file.Name(), Err: err}
		}
	}
}

// AwaitLock is an exclusive Lock that gives up when ctx ends, which the kernel's
// own wait cannot. It calls refused after each try that finds the lock held.
func AwaitLock(ctx context.Context, path string, refused func()) (*os.File, error) {
	for pause := time.Millisecond; ; pause = min(2*pause, 25*time.Millisecond) {
		if file, err := Lock(path, TryExclusive); !errors.Is(err, ErrLocked) {
			return file, err
		}
		refused()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}
