package git

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"time"
)

const (
	// meterPace keeps a quick meter from flooding an agent with notifications.
	meterPace = 100 * time.Millisecond
	// longestMeter is more than any line of a meter takes.
	longestMeter = 200
)

// meter takes what --progress adds out of git's standard error, so that it is
// told as it comes and is no part of a failure.
type meter struct {
	tell    func(string)
	rest    io.Writer
	partial []byte
	told    time.Time
}

func (m *meter) Write(p []byte) (int, error) {
	m.partial = append(m.partial, p...)
	for {
		end := bytes.IndexAny(m.partial, "\r\n")
		if end < 0 {
			break
		}
		m.take(m.partial[:end+1])
		m.partial = m.partial[end+1:]
	}
	if len(m.partial) > longestMeter {
		m.flush()
	}
	return len(p), nil
}

func (m *meter) take(raw []byte) {
	line := strings.TrimPrefix(strings.TrimSpace(string(raw)), "remote: ")
	begins := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
	}
	switch {
	case line == "done.", begins("Cloning into ", "Total "):
	case !begins("Enumerating objects:", "Counting objects:", "Compressing objects:", "Receiving objects:", "Resolving deltas:", "Updating files:"):
		_, _ = m.rest.Write(raw) // A tail takes everything.
	case time.Since(m.told) >= meterPace:
		m.told = time.Now()
		m.tell(strings.ToLower(line[:1]) + line[1:])
	}
}

func (m *meter) flush() {
	_, _ = m.rest.Write(m.partial) // A tail takes everything.
	m.partial = nil
}
