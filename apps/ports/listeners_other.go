//go:build !linux

package ports

import (
	"net/netip"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// Listening lists the machine's listeners, and marks those that pids hold. It
// asks lsof, which it hands to run.
func Listening(pids []int, run func(*exec.Cmd) error) (Listeners, error) {
	var fields strings.Builder
	lsof := exec.Command("/usr/sbin/lsof", "-nP", "-iTCP", "-sTCP:LISTEN", "-Fptn")
	lsof.Stdout = &fields
	_ = run(lsof) // It also fails when nothing listens.

	var (
		listeners Listeners
		own       bool
		wildcard  string
	)
	for field := range strings.FieldsSeq(fields.String()) {
		switch {
		case field[0] == 'p':
			pid, _ := strconv.Atoi(field[1:])
			own = slices.Contains(pids, pid)
		case field == "tIPv4":
			wildcard = "0.0.0.0"
		case field == "tIPv6":
			wildcard = "[::]"
		case field[0] == 'n':
			if address, err := netip.ParseAddrPort(strings.Replace(field[1:], "*", wildcard, 1)); err == nil {
				listeners = append(listeners, Listener{Address: address, Own: own})
			}
		}
	}
	return listeners, nil
}
