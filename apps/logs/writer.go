package logs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/home"
)

const (
	segmentSize  = 8 << 20
	segmentsKept = 4
	// deletionPause lets an rm -r finish under an app that never stops printing.
	deletionPause = 100 * time.Millisecond
)

var errDeleted = errors.New("the log was just deleted")

// A Writer stores the output of one workspace's apps. A folder has one at a
// time. What cannot be stored is dropped, and the next output is tried afresh.
type Writer struct {
	dir         string
	now         func() time.Time
	segmentSize int64
	buffers     sync.Pool
	freeing     sync.WaitGroup

	// mu spans each write, so that records become whole in the order of their stamps.
	mu sync.Mutex
	// logs is nil once the Writer is closed.
	logs  map[string]*appLog
	stamp int64
	// started says that the folder was made, and stamp read from it.
	started bool
}

// An appLog is the open end of an app's log.
type appLog struct {
	file    *os.File
	written time.Time
}

// OpenWriter returns a Writer that continues the logs in dir, which it makes on need.
func OpenWriter(dir string) *Writer {
	w := &Writer{dir: dir, now: time.Now, segmentSize: segmentSize, logs: make(map[string]*appLog)}
	w.buffers.New = func() any { return &buffers{in: make([]byte, quietRead)} }
	return w
}

// Forget deletes an app's log.
func (w *Writer) Forget(app string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closeLog(app)
	logs, _ := listSegments(w.dir) // What cannot be listed cannot be deleted.
	w.remove(logs[home.Hash(app)])
}

// Close closes the files. Captures that are not finished read on, and store nothing.
func (w *Writer) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for app := range w.logs {
		w.closeLog(app)
	}
	w.logs = nil
	w.freeing.Wait()
}

func (w *Writer) closeLog(app string) {
	if log := w.logs[app]; log != nil {
		log.file.Close()
		delete(w.logs, app)
	}
}

// store appends lines as a record, and returns its stamp, or 0 if they were dropped.
func (w *Writer) store(app string, r record, lines []byte) int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	log, err := w.logFor(app)
	if err != nil {
		return 0
	}
	log.written = w.now()
	r.time = log.written.UnixNano()
	w.stamp = max(w.stamp+1, r.time)
	r.stamp = w.stamp
	if _, err := log.file.Write(r.seal(lines)); err != nil {
		return 0
	}
	return r.stamp
}

// logFor returns the app's log, open on a segment that exists and has room.
func (w *Writer) logFor(app string) (*appLog, error) {
	if w.logs == nil {
		return nil, fs.ErrClosed
	}
	if log := w.logs[app]; log != nil {
		info, err := log.file.Stat()
		if err != nil {
			return nil, err
		}
		deleted := info.Sys().(*syscall.Stat_t).Nlink == 0
		if !deleted && info.Size() < w.segmentSize {
			return log, nil
		}
		if deleted && w.now().Sub(log.written) < deletionPause {
			return nil, errDeleted
		}
		w.closeLog(app)
	}
	file, err := w.openNewest(home.Hash(app))
	if err != nil {
		return nil, err
	}
	w.logs[app] = &appLog{file: file}
	return w.logs[app], nil
}

// openNewest opens an app's last segment, or begins one if that is full.
func (w *Writer) openNewest(hash string) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_APPEND | os.O_CREATE
	if err := w.makeFolder(); err != nil {
		return nil, err
	}
	logs, err := listSegments(w.dir)
	if err != nil {
		return nil, err
	}
	segments := logs[hash]
	if len(segments) > 0 {
		newest := segments[len(segments)-1].path
		if info, err := os.Stat(newest); err == nil && info.Size() < w.segmentSize {
			return os.OpenFile(newest, flags, 0o600)
		}
	}
	after, err := lastStamp(segments)
	if err != nil {
		return nil, err
	}
	w.remove(segments[:max(len(segments)+1-segmentsKept, 0)])
	file, err := os.OpenFile(segmentPath(w.dir, hash, after), flags, 0o600)
	if err == nil && len(segments) > 0 { // An app that filled one is likely to fill the next.
		reserve(file.Fd(), w.segmentSize)
	}
	return file, err
}

func (w *Writer) makeFolder() error {
	if !w.started {
		w.stamp, _ = newestStamp(w.dir) // The clock stands in for what is unreadable.
	} else if _, err := os.Stat(filepath.Dir(filepath.Dir(w.dir))); err != nil {
		return err // An app's last words must not bring back a deleted state folder.
	}
	err := os.MkdirAll(w.dir, 0o700)
	w.started = w.started || err == nil
	return err
}

// remove unlinks the segments. Freeing one takes the kernel a millisecond, which
// falls to whoever closes it last, and so need not hold up the app.
func (w *Writer) remove(segments []segment) {
	for _, s := range segments {
		if file, err := os.Open(s.path); err == nil {
			os.Remove(s.path)
			w.freeing.Go(func() { file.Close() })
		}
	}
}
