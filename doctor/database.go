package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/db"
)

func (e exam) database(ctx context.Context) Check {
	path := e.dir.Database()
	store, err := e.inspect(ctx)
	switch {
	case err == nil:
		store.Close()
		return OK.because("%s", path)
	case errors.Is(err, fs.ErrNotExist):
		return OK.because("it will be made on first use")
	case errors.Is(err, db.ErrTooNew):
		return Failed.from(err)
	case outOfTime(ctx):
		return silent("the database").withFix("run berth doctor again when the disk is less busy")
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOTDIR):
		return Failed.because("cannot open %s: %v", path, err).withFix("repair the state folder first")
	}
	return Failed.because("cannot read %s: %v", path, err).
		withFix("stop your stacks and the server, and move %s* away; berth then forgets its profiles, accounts, trust and ports", shellWord(path))
}

func (e exam) inspect(ctx context.Context) (*db.DB, error) {
	path := e.dir.Database()
	if err := unix.Access(path, unix.R_OK); err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file") // Opening a pipe would block.
	}
	return db.Inspect(ctx, path)
}
