package ports

import (
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// The loopback addresses.
var (
	Loopback4 = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	Loopback6 = netip.IPv6Loopback()
)

// Free reports whether port is free for any protocol.
func Free(port int) bool { return FreeFor("tcp", port) && FreeFor("udp", port) }

// FreeFor reports whether an app could serve a protocol on port, whichever local
// address it chooses. Any protocol but "udp" runs over TCP.
func FreeFor(protocol string, port int) bool {
	kind := unix.SOCK_STREAM
	if protocol == "udp" {
		kind = unix.SOCK_DGRAM
	}
	return canBind(unix.AF_INET, kind, &unix.SockaddrInet4{Port: port}) &&
		canBind(unix.AF_INET, kind, &unix.SockaddrInet4{Port: port, Addr: Loopback4.As4()}) &&
		canBind(unix.AF_INET6, kind, &unix.SockaddrInet6{Port: port}) &&
		canBind(unix.AF_INET6, kind, &unix.SockaddrInet6{Port: port, Addr: Loopback6.As16()})
}

// canBind does not listen, so no connection can arrive.
func canBind(family, kind int, address unix.Sockaddr) bool {
	// A child that was forked meanwhile would hold the port until its exec.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := unix.Socket(family, kind, 0)
	if err != nil {
		return true // The machine lacks this family.
	}
	defer unix.Close(fd)
	// Without this, lingering connections count as use. For UDP it would share the port.
	if kind == unix.SOCK_STREAM {
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	}
	return unix.Bind(fd, address) != unix.EADDRINUSE
}
