package remote

import (
	"bytes"
	"strings"
	"sync"
)

const (
	// longestLine is where a line is dropped. Cutting it could leave half of a
	// credential, which no scrubber would know.
	longestLine = 4 << 10
	keptLines   = 20
)

// tail keeps the last whole lines of an output.
type tail struct {
	// onLine, if set, also sees the lines that a progress meter overwrites.
	onLine func(string)

	mu      sync.Mutex
	kept    []string
	partial []byte
	// overwrite is set while the last kept line ended in a bare carriage return.
	overwrite bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for rest := p; len(rest) > 0; {
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			t.extend(rest)
			break
		}
		t.extend(rest[:end])
		t.endLine()
		t.overwrite, rest = rest[end] == '\r' && t.overwrite, rest[end+1:]
	}
	return len(p), nil
}

func (t *tail) extend(text []byte) {
	t.partial = append(t.partial, text[:min(len(text), longestLine-len(t.partial))]...)
}

func (t *tail) endLine() {
	line := string(t.partial)
	if t.partial = t.partial[:0]; strings.TrimSpace(line) == "" || len(line) == longestLine {
		return
	}
	if t.overwrite {
		t.kept = t.kept[:len(t.kept)-1]
	}
	t.kept, t.overwrite = append(t.kept[max(0, len(t.kept)-keptLines+1):], line), true
	if t.onLine != nil {
		t.onLine(line)
	}
}

// lines is for an output that has ended.
func (t *tail) lines() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endLine()
	return t.kept
}
