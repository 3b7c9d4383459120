package logs

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// Reads start small, and grow once one is filled.
	quietRead = 4 << 10
	busyRead  = 256 << 10
	// largestPipe is the most that an unprivileged process can make a pipe hold.
	largestPipe = 1 << 20

	// An unended line is stored after draftDelay. The delay doubles each time for
	// the same line, so that a progress bar does not push out the rest of the log.
	draftDelay    = 20 * time.Millisecond
	mostDoublings = 6
)

// Source describes what comes through a pipe.
type Source struct {
	App    string
	Stream Stream
	// Secrets are exact values that must not be stored.
	Secrets []string
	// Watch, if not nil, gets each line without escape codes until it returns
	// true. A line that has not ended comes too, and again later.
	Watch func(line string) (done bool)
}

// A Capture copies one pipe into an app's log.
type Capture struct {
	writer    *Writer
	app       string
	stream    Stream
	pipe      *os.File
	finishing atomic.Bool
	done      chan struct{}

	// The rest belongs to the goroutine.

	secrets secretFilter
	lines   lineCutter
	draft   draft
	widened bool
}

// A draft is what was stored of the line that has not ended.
type draft struct {
	line      []byte
	stamp     int64
	doublings int
	// due is when to store it again. It is zero until the line changes.
	due time.Time
}

// buffers are borrowed for one read, so that an idle Capture holds none.
type buffers struct{ in, masked, out []byte }

// Capture takes over the reading end of an os.Pipe. Finish must be called.
func (w *Writer) Capture(pipe *os.File, source Source) *Capture {
	c := &Capture{
		writer: w, app: source.App, stream: source.Stream, pipe: pipe, done: make(chan struct{}),
		secrets: newSecretFilter(source.Secrets),
		lines:   lineCutter{watch: source.Watch},
	}
	go func() {
		defer close(c.done)
		defer pipe.Close()
		if conn, err := pipe.SyscallConn(); err == nil {
			c.run(conn)
		}
	}()
	return c
}

// Finish stores what the pipe holds now, closes it and ends the Capture. It does
// not wait for the pipe's other end to be closed.
func (c *Capture) Finish() {
	c.finishing.Store(true)
	_ = c.pipe.SetReadDeadline(time.Unix(1, 0)) // It fails only once the pipe is closed.
	<-c.done
}

func (c *Capture) run(conn syscall.RawConn) {
	for c.await(conn) {
	}
	// A stranger that keeps the pipe full must not keep this going.
	_ = conn.Control(func(fd uintptr) {
		for left := largestPipe; left > 0; {
			n, _ := c.read(fd)
			if n <= 0 {
				return
			}
			left -= n
		}
	})
	c.store(c.lines.end(c.lines.cut(nil, c.secrets.rest())))
}

// await handles the next output or due draft, and reports whether to go on.
func (c *Capture) await(conn syscall.RawConn) (more bool) {
	// In this order, Finish's deadline is either seen or left standing.
	if c.pipe.SetReadDeadline(c.draft.due) != nil || c.finishing.Load() {
		return false
	}
	err := conn.Read(func(fd uintptr) bool {
		n, err := c.read(fd)
		more = n > 0
		return !errors.Is(err, syscall.EAGAIN)
	})
	if !errors.Is(err, os.ErrDeadlineExceeded) || c.finishing.Load() {
		return more
	}
	// The wait may have been ours, with the rest of the line in the pipe all along.
	due := c.draft.due
	_ = conn.Control(func(fd uintptr) { _, _ = c.read(fd) }) // The next wait meets any error again.
	if c.draft.due.Equal(due) {
		c.storeDraft()
	}
	return true
}

// read stores the lines that one read of the pipe completes. It never blocks.
func (c *Capture) read(fd uintptr) (int, error) {
	b := c.writer.buffers.Get().(*buffers)
	defer c.writer.buffers.Put(b)
	n, err := syscall.Read(int(fd), b.in)
	if n <= 0 {
		return n, err
	}
	b.out = slices.Grow(c.lines.cut(b.out[:0], c.secrets.filter(b.in[:n], &b.masked)), trailerSize)
	c.store(b.out)
	if c.draft.due.IsZero() && (c.lines.midLine() || len(c.secrets.held) > 0) {
		c.draft.due = time.Now().Add(draftDelay << c.draft.doublings)
	}

	if n < len(b.in) {
		c.lines.watchUnended(c.secrets.rest())
	} else if n < busyRead {
		b.in = make([]byte, 4*n)
	}
	if n >= busyRead/4 && !c.widened {
		c.widened = true
		widenPipe(fd, busyRead)
	}
	return n, nil
}

// store stores whole lines, the first of which ends any draft.
func (c *Capture) store(lines []byte) {
	if len(lines) == 0 {
		return
	}
	r := record{stream: c.stream, replaces: c.draft.stamp}
	if r.replaces != 0 && bytes.HasPrefix(lines, c.draft.line) {
		// The draft stands, so that a follower does not get it twice.
		lines, r.replaces = lines[len(c.draft.line):], 0
	}
	if c.draft = (draft{}); len(lines) > 0 {
		c.writer.store(c.app, r, lines)
	}
}

func (c *Capture) storeDraft() {
	c.draft.due = time.Time{}
	c.lines.watchUnended(c.secrets.rest()) // The last read may have filled its buffer exactly.
	line := c.lines.preview(c.secrets.harmless())
	if line == nil || bytes.Equal(line, c.draft.line) {
		return
	}
	c.draft.doublings = min(c.draft.doublings+1, mostDoublings)
	r := record{stream: c.stream, replaces: c.draft.stamp, draft: true}
	if stamp := c.writer.store(c.app, r, slices.Clone(line)); stamp != 0 {
		c.draft.line, c.draft.stamp = line, stamp
	}
}
