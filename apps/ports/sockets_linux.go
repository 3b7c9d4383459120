package ports

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const stateListen = 10

// diagnosedSockets lists the listening sockets.
func diagnosedSockets() ([]socket, error) {
	return diagnose(diagRequest(unix.AF_INET, unix.NLM_F_DUMP, 1<<stateListen), diagRequest(unix.AF_INET6, unix.NLM_F_DUMP, 1<<stateListen))
}

// diagnose puts requests to sock_diag(7).
func diagnose(requests ...[]byte) (sockets []socket, err error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	buffer := make([]byte, 8192)
	for _, request := range requests {
		if _, err := unix.Write(fd, request); err != nil {
			return nil, err
		}
		if sockets, err = readSockets(fd, buffer, sockets); err != nil {
			return nil, err
		}
	}
	return sockets, nil
}

// diagRequest is a nlmsghdr and an inet_diag_req_v2.
func diagRequest(family byte, flags uint16, states uint32) []byte {
	request := make([]byte, unix.SizeofNlMsghdr+56)
	binary.NativeEndian.PutUint32(request, uint32(len(request)))
	binary.NativeEndian.PutUint16(request[4:], unix.SOCK_DIAG_BY_FAMILY)
	binary.NativeEndian.PutUint16(request[6:], unix.NLM_F_REQUEST|flags)
	body := request[unix.SizeofNlMsghdr:]
	body[0], body[1] = family, unix.IPPROTO_TCP
	binary.NativeEndian.PutUint32(body[4:], states)
	return request
}

func readSockets(fd int, buffer []byte, sockets []socket) ([]socket, error) {
	for {
		n, err := unix.Read(fd, buffer)
		if err != nil {
			return nil, err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			if m.Header.Type == unix.SOCK_DIAG_BY_FAMILY {
				sockets = append(sockets, diagnosedSocket(m.Data))
			} else if errno := -int32(binary.NativeEndian.Uint32(m.Data)); errno != 0 {
				return nil, syscall.Errno(errno)
			} else {
				return sockets, nil
			}
		}
	}
}

// diagnosedSocket decodes an inet_diag_msg.
func diagnosedSocket(message []byte) socket {
	address := netip.AddrFrom16([16]byte(message[8:])).Unmap()
	if message[0] == unix.AF_INET {
		address = netip.AddrFrom4([4]byte(message[8:]))
	}
	return socket{
		address: netip.AddrPortFrom(address, binary.BigEndian.Uint16(message[4:])),
		uid:     int(binary.NativeEndian.Uint32(message[64:])),
		inode:   uint64(binary.NativeEndian.Uint32(message[68:])),
		dual:    takesIPv4(message[72:]),
	}
}

// takesIPv4 looks among a message's attributes for INET_DIAG_SKV6ONLY.
func takesIPv4(attributes []byte) bool {
	const v6Only = 11
	for len(attributes) > unix.SizeofRtAttr {
		if binary.NativeEndian.Uint16(attributes[2:]) == v6Only {
			return attributes[unix.SizeofRtAttr] == 0
		}
		aligned := (int(binary.NativeEndian.Uint16(attributes)) + 3) &^ 3
		attributes = attributes[min(aligned, len(attributes)):]
	}
	return false
}

// tabledSockets reads the listening sockets from proc_net(5).
func tabledSockets() (sockets []socket, _ error) {
	for _, path := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for row := range strings.Lines(string(table)) {
			var (
				s           socket
				words       []byte
				port, state uint16
				skip        string
			)
			_, err := fmt.Sscanf(row, "%s %x:%x %s %x %s %s %s %d %s %d",
				&skip, &words, &port, &skip, &state, &skip, &skip, &skip, &s.uid, &skip, &s.inode)
			if err != nil || state != stateListen {
				continue
			}
			for i := 0; i < len(words); i += 4 {
				binary.NativeEndian.PutUint32(words[i:], binary.BigEndian.Uint32(words[i:]))
			}
			address, _ := netip.AddrFromSlice(words)
			s.address = netip.AddrPortFrom(address.Unmap(), port)
			sockets = append(sockets, s)
		}
	}
	return sockets, nil
}
