package db

import (
	"errors"
	"os"
	"time"

	"github.com/berth/berth/home"
)

// turnPatience ends the wait for a writer that may be frozen. SQLite's own lock
// still keeps the two apart.
const turnPatience = 2 * time.Second

// takeTurn lines up the writers of every process. Left to SQLite they would
// poll, up to 100 ms apart, each on a connection that a reader could use.
func (d *DB) takeTurn() (end func()) {
	d.writing.Lock()
	path := d.path + ".turn"
	lock, err := home.Lock(path, home.TryExclusive)
	if errors.Is(err, home.ErrLocked) {
		lock = awaitLock(path)
	}
	return func() {
		lock.Close()
		d.writing.Unlock()
	}
}

// awaitLock returns nil if it gives up.
func awaitLock(path string) *os.File {
	taken, givenUp := make(chan *os.File), make(chan struct{})
	defer close(givenUp)
	go func() { // A wait for a file lock cannot be cancelled, so nobody waits for this.
		lock, _ := home.Lock(path, home.Exclusive)
		select {
		case taken <- lock:
		case <-givenUp:
			lock.Close()
		}
	}()
	select {
	case lock := <-taken:
		return lock
	case <-time.After(turnPatience):
		return nil
	}
}
