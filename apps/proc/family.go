package proc

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
)

// killPatience is how long a killed process may take to go. One that outlasts
// it belongs to another user, or is stuck in the kernel.
const killPatience = 10 * time.Second

// Family is a started program, its leader, with all of its descendants.
type Family struct {
	table  *table
	leader int
	mark   mark
	exited chan struct{}
	exit   Exit
}

// PID is the leader's process id.
func (f *Family) PID() int { return f.leader }

// Exited is closed when the leader has exited, whatever its descendants do.
func (f *Family) Exited() <-chan struct{} { return f.exited }

// Exit waits for the leader to exit.
func (f *Family) Exit() Exit {
	<-f.exited
	return f.exit
}

// PIDs lists the family's living processes.
func (f *Family) PIDs() []int { return f.PIDsSince(time.Now()) }

// PIDsSince is PIDs from any reading that began after the given time, so that
// a round over many families needs only one.
func (f *Family) PIDsSince(asked time.Time) []int { return pidsOf(f.members().asOf(asked)) }

// End returns when the family is gone: it sends TERM, and KILL after grace.
func (f *Family) End(grace time.Duration) error { return f.members().end(grace, f.exited) }

func (f *Family) members() selection {
	self := os.Getpid()
	return selection{f.table, func(p process) bool {
		// Once the leader is collected, its pid may go to another family's process.
		return p.mark == f.mark || p.PID == f.leader && p.parent == self && !f.leaderExited()
	}}
}

func (f *Family) leaderExited() bool {
	select {
	case <-f.exited:
		return true
	default:
		return false
	}
}

// end signals the selection until it is empty. Each round waits for the
// last, so that a helper which a process starts in order to shut down is spared.
func (s selection) end(grace time.Duration, hint <-chan struct{}) error {
	killAt := time.Now().Add(grace)
	giveUpAt := killAt.Add(killPatience)
	// Families that are told to end together share their first reading. Only a
	// fresh one can show that nothing is left.
	const together = 10 * time.Millisecond
	found := s.asOf(time.Now().Add(-together))
	if len(found) == 0 {
		found = s.asOf(time.Now())
	}
	for {
		var survivors []id
		switch now := time.Now(); {
		case len(found) == 0:
			return nil
		case now.Before(killAt):
			signalAll(found, syscall.SIGTERM, syscall.SIGCONT) // A stopped process handles nothing.
			survivors = awaitGone(found, killAt, hint)
		case now.Before(giveUpAt):
			signalAll(found, syscall.SIGKILL)
			survivors = awaitGone(found, giveUpAt, hint)
		default:
			return fmt.Errorf("process %d survived SIGKILL", found[0].PID)
		}
		// A survivor stays ours even if the parent that proved it has died.
		found = append(s.asOf(time.Now()), survivors...)
	}
}

func signalAll(ids []id, signals ...syscall.Signal) {
	for _, i := range ids {
		i.signal(signals...)
	}
}

// awaitGone returns those that outlive the deadline. It polls, and looks at once
// when hint is closed.
func awaitGone(ids []id, deadline time.Time, hint <-chan struct{}) []id {
	for pause := time.Millisecond; ; pause = min(2*pause, 25*time.Millisecond) {
		select {
		case <-hint:
			hint = nil
		case <-time.After(pause):
		}
		ids = slices.DeleteFunc(ids, func(i id) bool { return !i.alive() })
		if len(ids) == 0 || time.Now().After(deadline) {
			return ids
		}
	}
}

func pidsOf(ids []id) []int {
	pids := make([]int, len(ids))
	for n, i := range ids {
		pids[n] = i.PID
	}
	return pids
}
