package remote

import (
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

const longestName = 253

// Address is [USER@]HOST[:PORT]. What it leaves empty comes from the SSH configuration.
type Address struct{ User, Host, Port string }

// ParseAddress admits nothing that means something to a shell or to a
// known_hosts file, since a ProxyCommand and that file get the parts as they are.
// Its errors do not quote text, which may hold a password.
func ParseAddress(text string) (a Address, _ error) {
	a.Host = text
	if at := strings.LastIndexByte(text, '@'); at >= 0 {
		if a.User, a.Host = text[:at], text[at+1:]; !isName(a.User, "@+") {
			return a, errors.New("its user is not a plain name")
		}
	}
	if host, port, err := net.SplitHostPort(a.Host); err == nil {
		if a.Host, a.Port = host, port; !isPort(port) {
			return a, errors.New("its port is not from 1 to 65535")
		}
	} else if strings.HasPrefix(a.Host, "[") && strings.HasSuffix(a.Host, "]") {
		a.Host = a.Host[1 : len(a.Host)-1]
	}
	if ip, err := netip.ParseAddr(a.Host); !isName(a.Host, "") && (err != nil || ip.Zone() != "" && !isName(ip.Zone(), "")) {
		return a, errors.New("its host is not a name or an IP address")
	}
	return a, nil
}

// HostPort is the address without its user.
func (a Address) HostPort() string {
	if a.Port == "" {
		return a.Host
	}
	return net.JoinHostPort(a.Host, a.Port)
}

func isName(text, also string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	return text != "" && len(text) <= longestName && text[0] != '-' && strings.Trim(text, plain+also) == ""
}

func isPort(text string) bool {
	number, err := strconv.ParseUint(text, 10, 16)
	return err == nil && number > 0
}
