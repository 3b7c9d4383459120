package ticket

import (
	"net"
	"net/http"
	"net/netip"
	"os"

	"github.com/berth/berth/apps/ports"
)

// personalMark begins the secret of a Personal ticket. It is hashed with the
// rest, so nobody can take it off.
const personalMark = "own."

// Holder says who may redeem a ticket.
type Holder int

// The holders.
const (
	// Bearer is whoever has the ticket.
	Bearer Holder = iota
	// Personal is this user, on this machine. It is for a link that is handed to
	// a browser, since any user can read a program's arguments.
	Personal
)

// HolderFor is the holder of a link that is either printed or opened.
func HolderFor(printed bool) Holder {
	if printed {
		return Bearer
	}
	return Personal
}

// fromStranger reports whether a request is from another machine, or from a user
// other than this one and root.
func fromStranger(r *http.Request) (bool, error) {
	from, _ := netip.ParseAddrPort(r.RemoteAddr)
	if r.TLS != nil || !from.Addr().IsLoopback() {
		return true, nil
	}
	to := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).AddrPort()
	uid, found, err := ports.Dialler(from, to)
	return found && uid != os.Getuid() && uid != 0, err
}
