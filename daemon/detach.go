package daemon

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// The descriptors on which a detached daemon finds its claim.
const (
	lockFD = 3 + iota
	listenerFD
)

// detach starts this executable in a session of its own, holding the claim.
func (d Dir) detach(claim *Claim, args, env []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	listener, err := claim.listener.File()
	if err != nil {
		return err
	}
	defer listener.Close()
	log, err := os.OpenFile(d.Log(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := exec.Command(self, args...)
	cmd.Dir = "/"
	cmd.Env = env
	cmd.Stderr = log
	cmd.ExtraFiles = []*os.File{claim.lock, listener}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	// The daemon is meant to outlive us, so nobody waits for this goroutine.
	// It spares a long-lived caller a zombie.
	go func() { _ = cmd.Wait() }()
	return nil
}

// Inherit takes up the claim that Ensure handed to this process.
func Inherit() (*Claim, error) {
	var stat unix.Stat_t
	if unix.Fstat(listenerFD, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFSOCK {
		return nil, errors.New("berth runs this command itself")
	}
	syscall.CloseOnExec(lockFD)
	syscall.CloseOnExec(listenerFD)
	closeInherited()

	file := os.NewFile(listenerFD, socketName)
	defer file.Close()
	listener, err := net.FileListener(file)
	if err != nil {
		return nil, err
	}
	control, ok := listener.(*net.UnixListener)
	if !ok {
		return nil, fmt.Errorf("descriptor %d is not a control socket", listenerFD)
	}
	return &Claim{lock: os.NewFile(lockFD, lockName), listener: control}, nil
}

// closeInherited closes what the user's shell left open. A pipe among those
// would keep whoever reads it waiting for as long as the daemon lives. Go's own
// descriptors are told apart by being close-on-exec.
func closeInherited() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		fd, err := strconv.Atoi(entry.Name())
		if err != nil || fd <= listenerFD {
			continue
		}
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			unix.Close(fd)
		}
	}
}
