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
func (f *Family) PIDs() []int { return pidsOf(f.members()) }

// End returns when the family is gone: it sends TERM, and KILL after grace.
func (f *Family) End(grace time.Duration) error { return end(f.members, grace, f.exited) }

func (f *Family) members() []id {
	self := os.Getpid()
	return f.table.withDescendants(func(p process) bool {
		return p.mark == f.mark || p.PID == f.leader && p.parent == self
	})
}

// end signals what find finds until it finds nothing. Each round waits for the
// last, so that a helper which a process starts in order to shut down is spared.
func end(find func() []id, grace time.Duration, hint <-chan struct{}) error {
	killAt := time.Now().Add(grace)
	giveUpAt := killAt.Add(killPatience)
	var survivors []id
	for {
		// A survivor stays ours even if the parent that proved it has died.
		found := append(find(), survivors...)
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
