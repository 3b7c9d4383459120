package ports

import (
	"net/netip"
	"slices"
)

// Listener is a listening TCP socket. One that takes both IPv4 and IPv6 counts as two.
type Listener struct {
	Address netip.AddrPort
	// Own is true when one of the processes that were asked about holds it.
	Own bool
	// Presumed is true when Own rests on elimination, because one of those
	// processes hides what it holds.
	Presumed bool
}

// Listeners are the machine's listening sockets at one moment.
type Listeners []Listener

// Reach lists the loopback addresses at which a connection to port would arrive
// at an own listener, IPv4 first.
func (all Listeners) Reach(port int) (addresses []netip.AddrPort) {
	for _, byPrecedence := range [][]netip.Addr{
		{Loopback4, netip.IPv4Unspecified()},
		{Loopback6, netip.IPv6Unspecified()},
	} {
		if listener, ok := all.first(port, byPrecedence); ok && listener.Own {
			addresses = append(addresses, netip.AddrPortFrom(byPrecedence[0], uint16(port)))
		}
	}
	return addresses
}

// Host is the first address of Reach. It is not valid if there is none.
func (all Listeners) Host(port int) netip.Addr {
	if addresses := all.Reach(port); len(addresses) > 0 {
		return addresses[0].Addr()
	}
	return netip.Addr{}
}

func (all Listeners) first(port int, addresses []netip.Addr) (Listener, bool) {
	for _, address := range addresses {
		want := netip.AddrPortFrom(address, uint16(port))
		if i := slices.IndexFunc(all, func(l Listener) bool { return l.Address == want }); i >= 0 {
			return all[i], true
		}
	}
	return Listener{}, false
}

// Own lists the addresses of the own listeners.
func (all Listeners) Own() (addresses []netip.AddrPort) {
	for _, l := range all {
		if l.Own {
			addresses = append(addresses, l.Address)
		}
	}
	return addresses
}
