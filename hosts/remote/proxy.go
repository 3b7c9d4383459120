package remote

import (
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// proxy is a connection over the input and output of a ProxyCommand.
type proxy struct {
	net.Conn
	cmd    *exec.Cmd
	stderr tail
	once   sync.Once
}

func startProxy(line string) (*proxy, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	defer theirs.Close()
	p := &proxy{cmd: exec.Command("/bin/sh", "-c", line)}
	if p.Conn, err = net.FileConn(ours); err != nil {
		return nil, err
	}
	p.cmd.Dir, p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = "/", theirs, theirs, &p.stderr, time.Second
	p.cmd.Env = append(os.Environ(), "SSH_ASKPASS_REQUIRE=never")
	// In a session of its own it has no terminal to prompt on, and ends with its children.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := p.cmd.Start(); err != nil {
		p.Conn.Close()
		return nil, err
	}
	return p, nil
}

func socketPair() (a, b *os.File, _ error) {
	syscall.ForkLock.RLock() // No other child may inherit them meanwhile.
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "proxy"), os.NewFile(uintptr(fds[1]), "proxy"), nil
}

// Close ends the command. Until it is waited for, its id cannot be another's.
func (p *proxy) Close() error {
	p.once.Do(func() {
		p.Conn.Close()
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // It may have ended by itself.
		_ = p.cmd.Wait()
	})
	return nil
}
