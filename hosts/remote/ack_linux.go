package remote

import (
	"net"
	"syscall"
)

// promptConn acknowledges at once what it reads. sshd holds a small message back
// until the one before is acknowledged, which Linux would put off for 40 ms.
type promptConn struct {
	net.Conn
	raw syscall.RawConn
}

func acknowledgingPromptly(conn net.Conn) (net.Conn, error) {
	raw, err := conn.(*net.TCPConn).SyscallConn()
	return promptConn{conn, raw}, err
}

func (c promptConn) Read(p []byte) (int, error) {
	// The kernel forgets the setting. Without it, the read is only slower.
	_ = c.raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) })
	return c.Conn.Read(p)
}
