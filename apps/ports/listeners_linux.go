package ports

import (
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// socket is a TCP socket as the kernel lists it.
type socket struct {
	address netip.AddrPort
	inode   uint64
	uid     int
	// dual is true for an IPv6 socket that is known to take IPv4 too.
	dual bool
}

// Listening lists the machine's listeners, and marks those that pids hold. Other
// systems ask a program, which they hand to run.
func Listening(pids []int, _ func(*exec.Cmd) error) (Listeners, error) {
	sockets, err := diagnosedSockets()
	if err != nil {
		// Sandboxed kernels lack sock_diag. The table walks every connection
		// of the machine, and takes milliseconds.
		if sockets, err = tabledSockets(); err != nil {
			return nil, err
		}
	}
	held, sealed := socketsHeldBy(pids)
	var seenHeld map[uint64]bool
	if sealed {
		seenHeld, _ = socketsHeldBy(everyPID())
	}
	var listeners Listeners
	for _, s := range sockets {
		// A program with file capabilities hides its descriptors even from its own
		// user. It is taken to hold that user's sockets that nobody is seen to.
		presumed := sealed && s.uid == os.Getuid() && !seenHeld[s.inode]
		listener := Listener{Address: s.address, Own: held[s.inode] || presumed, Presumed: presumed}
		listeners = append(listeners, listener)
		if s.dual && s.address.Addr() == netip.IPv6Unspecified() {
			listener.Address = netip.AddrPortFrom(netip.IPv4Unspecified(), s.address.Port())
			listeners = append(listeners, listener)
		}
	}
	return listeners, nil
}

func everyPID() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func socketsHeldBy(pids []int) (inodes map[uint64]bool, sealed bool) {
	inodes = map[uint64]bool{}
	for _, pid := range pids {
		process := "/proc/" + strconv.Itoa(pid)
		dir := process + "/fd/"
		descriptors, err := os.ReadDir(dir)
		if errors.Is(err, fs.ErrPermission) {
			// An exiting process is sealed too, but has no command line.
			commandLine, _ := os.ReadFile(process + "/cmdline")
			sealed = sealed || len(commandLine) > 0
		}
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(dir + descriptor.Name())
			if number, ok := strings.CutPrefix(target, "socket:["); ok {
				inode, _ := strconv.ParseUint(strings.TrimSuffix(number, "]"), 10, 64)
				inodes[inode] = true
			}
		}
	}
	return inodes, sealed
}
