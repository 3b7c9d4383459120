package ports

import (
	"fmt"
	"os"
)

func ephemeralSpan() span {
	ephemeral := span{32_768, 60_999}
	if setting, err := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range"); err == nil {
		_, _ = fmt.Sscan(string(setting), &ephemeral.first, &ephemeral.last) // The default stands.
	}
	return ephemeral
}
