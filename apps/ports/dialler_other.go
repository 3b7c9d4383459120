//go:build !linux

package ports

import "net/netip"

// Dialler finds nobody, since only Linux tells whose socket made a connection.
func Dialler(_, _ netip.AddrPort) (uid int, found bool, _ error) { return 0, false, nil }
