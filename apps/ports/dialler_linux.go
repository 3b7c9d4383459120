package ports

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"syscall"
)

// Dialler returns the user whose socket made a loopback connection. None is found
// for one that comes from beyond this kernel, as from Windows into WSL, nor in a
// sandbox that lacks sock_diag.
func Dialler(from, to netip.AddrPort) (uid int, found bool, _ error) {
	const loopbackIndex, anyState, noCookie = 1, 1<<32 - 1, 1<<64 - 1
	family := byte(syscall.AF_INET6)
	if from.Addr().Is4() {
		family = syscall.AF_INET
	}
	request := diagRequest(family, syscall.NLM_F_ACK, anyState)
	id := request[syscall.SizeofNlMsghdr+8:] // An inet_diag_sockid.
	binary.BigEndian.PutUint16(id, from.Port())
	binary.BigEndian.PutUint16(id[2:], to.Port())
	copy(id[4:], from.Addr().AsSlice())
	copy(id[20:], to.Addr().AsSlice())
	binary.NativeEndian.PutUint32(id[36:], loopbackIndex) // It also finds a socket that is bound to the device.
	binary.NativeEndian.PutUint64(id[40:], noCookie)

	sockets, err := diagnose(request)
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.EPROTONOSUPPORT) {
		return 0, false, nil
	}
	if err != nil || len(sockets) == 0 {
		return 0, false, err
	}
	return sockets[0].uid, true, nil
}
