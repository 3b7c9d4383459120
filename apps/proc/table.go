package proc

import (
	"os"
	"sync"
	"time"
)

// table reads the machine's processes. Callers that arrive together share a
// reading, so stopping twenty apps costs little more than stopping one.
type table struct {
	mu     sync.Mutex
	readAt time.Time
	rows   []process
}

// current returns a reading that began after the call.
func (t *table) current() []process {
	asked := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.readAt.After(asked) {
		t.readAt = time.Now()
		t.rows = readProcesses()
	}
	return t.rows
}

func readProcesses() (rows []process) {
	// A process can fork and exit between being listed and being read, as a
	// daemon does. Listing again finds its child.
	const mostListings = 4
	seen := map[int]bool{os.Getpid(): true}
	for range mostListings {
		missed := false
		for _, pid := range listPIDs() {
			if seen[pid] {
				continue
			}
			seen[pid] = true
			if p, alive := inspect(pid); alive {
				p.mark = markOf(pid)
				rows = append(rows, p)
				missed = missed || p.mark == 0
			} else {
				missed = true
			}
		}
		if !missed {
			break
		}
	}
	return rows
}

// withDescendants lists the processes that match, and all below them.
func (t *table) withDescendants(match func(process) bool) (ids []id) {
	rows := t.current()
	started := map[int]uint64{}
	for grew := true; grew; {
		grew = false
		for _, p := range rows {
			if _, listed := started[p.PID]; listed {
				continue
			}
			// A parent younger than its child has only reused the parent's pid.
			if since, below := started[p.parent]; below && since <= p.Started || match(p) {
				started[p.PID] = p.Started
				ids, grew = append(ids, p.id), true
			}
		}
	}
	return ids
}
