package proc

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// Reaper starts this process's children, adopts their orphans and collects
// every exit. While one is open, nothing else in the process may start a child.
type Reaper struct {
	owner Owner
	table table

	childExits chan os.Signal
	collected  chan struct{}

	// mu is held from a fork until its child is listed, so no exit is missed.
	mu       sync.Mutex
	serial   uint64
	children map[int]*Family
}

// NewReaper opens the process's reaper.
func NewReaper(owner Owner) (*Reaper, error) {
	if err := adoptOrphans(); err != nil {
		return nil, err
	}
	r := &Reaper{
		owner:      owner,
		table:      table{ownOnly: true},
		childExits: make(chan os.Signal, 1),
		collected:  make(chan struct{}),
		children:   map[int]*Family{},
	}
	signal.Notify(r.childExits, syscall.SIGCHLD)
	go func() {
		defer close(r.collected)
		for range r.childExits {
			r.collect()
		}
	}()
	return r, nil
}

// collect takes the exits that are due, and reports whether any child is left.
func (r *Reaper) collect() (childrenLeft bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return err == nil
		}
		if family := r.children[pid]; family != nil {
			delete(r.children, pid)
			family.exit = exitOf(status)
			close(family.exited)
		}
	}
}

// Program is what Start runs.
type Program struct {
	Path string
	// Args starts with the program's name.
	Args, Env             []string
	Dir                   string
	Stdin, Stdout, Stderr *os.File
}

// Start runs a program in a session of its own.
func (r *Reaper) Start(p Program) (*Family, error) {
	return r.startFamily(p.Env, func(env []string) (int, error) {
		return syscall.ForkExec(p.Path, p.Args, &syscall.ProcAttr{
			Dir:   p.Dir,
			Env:   env,
			Files: []uintptr{p.Stdin.Fd(), p.Stdout.Fd(), p.Stderr.Fd()},
			Sys:   &syscall.SysProcAttr{Setsid: true},
		})
	})
}

// Run stands in for cmd.Run, whose wait would race with the reaper's.
func (r *Reaper) Run(cmd *exec.Cmd) error {
	family, err := r.startFamily(cmd.Environ(), func(env []string) (int, error) {
		cmd.Env, cmd.WaitDelay = env, time.Second
		if err := cmd.Start(); err != nil {
			return 0, err
		}
		return cmd.Process.Pid, nil
	})
	if err != nil {
		return err
	}
	<-family.exited
	_ = cmd.Wait() // It finds no child, but finishes copying the output.
	_ = cmd.Process.Release()
	if !family.exit.Success() {
		return errors.New(family.exit.String())
	}
	return nil
}

// startFamily makes a leader of the process that fork starts.
func (r *Reaper) startFamily(env []string, fork func(env []string) (pid int, err error)) (*Family, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.serial++
	family := &Family{table: &r.table, mark: r.owner.mark(r.serial), exited: make(chan struct{})}
	env, unmark := markNextChild(family.mark, env)
	defer unmark()
	pid, err := fork(env)
	if err != nil {
		return nil, err
	}
	family.leader = pid
	r.children[pid] = family
	return family, nil
}

// EndLeftovers ends what an earlier reaper of the same owner left running. It
// must come before the first Start.
func (r *Reaper) EndLeftovers(grace time.Duration) error {
	return selection{new(table), func(p process) bool { return p.mark.owner() == r.owner }}.end(grace, nil)
}

// Close ends any orphan that shed its mark, and so belonged to no family.
func (r *Reaper) Close(grace time.Duration) (err error) {
	if self := os.Getpid(); r.collect() {
		err = selection{&r.table, func(p process) bool { return p.parent == self }}.end(grace, nil)
	}
	signal.Stop(r.childExits)
	close(r.childExits)
	<-r.collected
	r.collect()
	return err
}
