// Package proc starts programs, and ends them with everything that they started.
//
// Process groups cannot do that, since a daemon leaves its group and loses its
// parent. So each launch gets a mark that the kernel copies to every descendant.
// A process is signalled only if it bears the mark, or descends from one that does.
package proc

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// mark names one launch: its owner's bits, then a serial number.
type mark uint64

const serialBits = 24

// Owner tells one supervisor's processes from all others, even after its death.
type Owner uint64

// OwnerOf derives the owner that a unique text stands for.
func OwnerOf(unique string) Owner {
	sum := sha256.Sum256([]byte(unique))
	// The top bits keep a mark clear of "unlimited" and of any real limit.
	return Owner(1<<62|binary.BigEndian.Uint64(sum[:])>>2) >> serialBits
}

func (o Owner) mark(serial uint64) mark { return mark(uint64(o)<<serialBits | serial%(1<<serialBits)) }

func (m mark) owner() Owner { return Owner(m >> serialBits) }

// id names a process in a way that survives the reuse of its pid.
type id struct {
	PID     int    `json:"pid"`
	Started uint64 `json:"started"`
}

// process is a row of the process table.
type process struct {
	id
	parent int
	mark   mark
}

func (i id) alive() bool {
	now, ok := inspect(i.PID)
	return ok && now.id == i
}

func (i id) signal(signals ...syscall.Signal) {
	// On Linux this holds a pidfd, so the process checked is the one signalled.
	handle, err := os.FindProcess(i.PID)
	if err != nil {
		return
	}
	defer func() { _ = handle.Release() }()
	if !i.alive() {
		return
	}
	for _, signal := range signals {
		_ = handle.Signal(signal) // The caller looks for survivors.
	}
}

// Identity names a process so that it can be stored, and found again or not at all.
type Identity struct {
	ID   id     `json:"id"`
	Boot string `json:"boot"`
}

// Self is the identity of this process.
func Self() Identity {
	self, _ := inspect(os.Getpid())
	return Identity{self.id, bootID()}
}

// Kill kills the process, if it still exists.
func (i Identity) Kill() {
	if i.ID.PID > 0 && i.Boot == bootID() {
		i.ID.signal(syscall.SIGKILL)
	}
}

// Exit is how a process ended.
type Exit struct {
	Code int
	// Signal is the name of the signal that killed it, if one did.
	Signal string
}

func exitOf(status syscall.WaitStatus) Exit {
	if !status.Signaled() {
		return Exit{Code: status.ExitStatus()}
	}
	name := unix.SignalName(status.Signal())
	if name == "" {
		name = status.Signal().String()
	}
	return Exit{Signal: name}
}

// Success reports whether the process exited with status 0.
func (e Exit) Success() bool { return e == Exit{} }

// String completes a sentence that begins with the program's name.
func (e Exit) String() string {
	if e.Signal != "" {
		return "was killed by " + e.Signal
	}
	return fmt.Sprintf("exited with status %d", e.Code)
}
