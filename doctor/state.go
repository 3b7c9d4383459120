package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
	"mvdan.cc/sh/v3/syntax"

	"github.com/berth/berth/daemon"
	"github.com/berth/berth/home"
)

const (
	mebibyte = 1 << 20
	// Below noSpace a write to the database may fail; below lowSpace logs soon use up the rest.
	noSpace, lowSpace = 1 * mebibyte, 256 * mebibyte

	orElsewhere = ", or set " + home.Variable + " to another folder"
)

func (e exam) stateFolder(context.Context) Check {
	dir := string(e.dir)
	nearest := nearestExisting(dir)
	info, err := os.Stat(nearest)
	if err != nil || !info.IsDir() {
		return Failed.because("%s is not a folder", nearest).withFix("move it away" + orElsewhere)
	}
	if check, ok := writable(nearest); !ok {
		return check
	}
	if err := daemon.Dir(nearest).Addressable(); err != nil {
		return Failed.because("no socket can be named in %s: %v", dir, err).withFix("mount /proc, or on macOS make /tmp writable")
	}
	var disk unix.Statfs_t
	_ = unix.Statfs(nearest, &disk) // Then it has no size, as on some FUSE file systems.
	free, sized := disk.Bavail*uint64(disk.Bsize), disk.Blocks > 0
	if sized && free < noSpace {
		return Failed.because("the disk of %s is full", dir).withFix("free some space" + orElsewhere)
	}
	if nearest == dir {
		if check, ok := ownAndPrivate(dir, info); !ok {
			return check
		}
	}
	switch {
	case sized && free < lowSpace:
		return Warning.because("the disk of %s has only %d MiB free", dir, free/mebibyte).withFix("free some space" + orElsewhere)
	case nearest != dir:
		return OK.because("%s will be made on first use", dir)
	}
	return OK.because("%s", dir)
}

func nearestExisting(path string) string {
	if _, err := os.Lstat(path); err == nil || path == filepath.Dir(path) {
		return path
	}
	return nearestExisting(filepath.Dir(path))
}

func writable(path string) (_ Check, ok bool) {
	switch err := unix.Access(path, unix.R_OK|unix.W_OK); {
	case err == nil, errors.Is(err, fs.ErrNotExist): // A running berth removes files.
		return Check{}, true
	case errors.Is(err, fs.ErrPermission):
		return Failed.because("you may not write to %s", path).withFix("get write access to it" + orElsewhere), false
	default:
		return Failed.because("cannot write to %s: %v", path, err).withFix("repair or remount its disk" + orElsewhere), false
	}
}

// ownAndPrivate also looks one level down, where a berth that ran under sudo leaves root's files.
func ownAndPrivate(dir string, info fs.FileInfo) (_ Check, ok bool) {
	entries, _ := os.ReadDir(dir) // It is known to be readable.
	for _, entry := range entries {
		if check, ok := writable(filepath.Join(dir, entry.Name())); !ok && entry.Name() != "lost+found" {
			return check.withFix(`sudo chown -R "$(id -u)" %[1]s && chmod -R u+rwX %[1]s`, shellWord(dir)), false
		}
	}
	if int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return Warning.because("%s belongs to another user", dir).withFix("run berth as that user" + orElsewhere), false
	}
	if mode := info.Mode().Perm(); mode&0o077 != 0 {
		return Warning.because("%s is open to other users (mode %o)", dir, mode).withFix("chmod 700 %s", shellWord(dir)), false
	}
	return Check{}, true
}

// shellWord keeps a path whole in a fix that is pasted into a shell.
func shellWord(path string) string {
	word, _ := syntax.Quote(path, syntax.LangBash) // Only a NUL fails, and no path has one.
	return word
}
