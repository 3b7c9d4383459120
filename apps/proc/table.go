package proc

import (
	"os"
	"sync"
	"time"
)

// table reads the machine's processes. Callers that arrive together share a
// reading, so stopping twenty apps costs little more than stopping one.
type table struct {
	// ownOnly allows it to leave out what does not descend from this process,
	// so that a reading costs no more on a busy machine.
	ownOnly bool

	mu     sync.Mutex
	readAt time.Time
	rows   []process
}

// reading returns one that began after the given time.
func (t *table) reading(asked time.Time) []process {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.readAt.After(asked) {
		t.readAt = time.Now()
		t.rows = t.read()
	}
	return t.rows
}

// list returns where a reading starts, and whether it must go on to their children.
func (t *table) list() (pids []int, descend bool) {
	if t.ownOnly {
		if children, known := childrenOf(os.Getpid()); known {
			return children, true
		}
	}
	return listPIDs(), false
}

func (t *table) read() (rows []process) {
	// A process can fork and exit between being listed and being read, as a
	// daemon does. Listing again finds its child.
	const mostListings = 4
	seen := map[int]bool{os.Getpid(): true}
	for range mostListings {
		missed := false
		for queue, descend := t.list(); len(queue) > 0; queue = queue[1:] {
			pid := queue[0]
			if seen[pid] {
				continue
			}
			seen[pid] = true
			if descend {
				children, _ := childrenOf(pid)
				queue = append(queue, children...)
			}
			p, alive := inspect(pid)
			if alive {
				p.mark = markOf(pid)
				rows = append(rows, p)
			}
			missed = missed || !alive || p.mark == 0
		}
		if !missed {
			break
		}
	}
	return rows
}

// selection is the processes of a table that match, and all below them.
type selection struct {
	table *table
	match func(process) bool
}

// asOf lists them from a reading that began after the given time.
func (s selection) asOf(asked time.Time) (ids []id) {
	rows := s.table.reading(asked)
	started := map[int]uint64{}
	for grew := true; grew; {
		grew = false
		for _, p := range rows {
			if _, listed := started[p.PID]; listed {
				continue
			}
			// A parent younger than its child has only reused the parent's pid.
			if since, below := started[p.parent]; below && since <= p.Started || s.match(p) {
				started[p.PID] = p.Started
				ids, grew = append(ids, p.id), true
			}
		}
	}
	return ids
}
