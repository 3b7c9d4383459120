package forward

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// copyHeader hands the client the app's fields, each name after prefix.
func (x *exchange) copyHeader(from http.Header, prefix string) {
	to, connection := x.w.Header(), from["Connection"]
	for name, values := range from {
		if hopByHop(name, connection) {
			continue
		}
		switch name {
		case "Set-Cookie":
			values = slices.DeleteFunc(values, setsReservedCookie)
			for i := range values {
				values[i] = withoutDomain(values[i])
			}
		case "Location", "Content-Location":
			for i := range values {
				values[i] = relocate(values[i], x.app.port(), Scheme(x.r), x.r.Host)
			}
		}
		to[prefix+name] = values
	}
}

// relocate moves a URL that names the app's own port to the origin by which the
// client came. All that follows the port stays as it is.
func relocate(location string, port int, scheme, host string) string {
	before, rest, absolute := strings.Cut(location, "//")
	if !absolute || !slices.Contains([]string{"", "http:", "https:"}, strings.ToLower(before)) {
		return location
	}
	end := strings.IndexAny(rest+"/", "/?#")
	named := url.URL{Host: rest[:end]}
	// Some servers put their own port after the name that they were asked by.
	own := isThisMachine(named.Hostname()) || strings.EqualFold(named.Hostname(), (&url.URL{Host: host}).Hostname())
	if !own || named.Port() != strconv.Itoa(port) {
		return location
	}
	return scheme + "://" + host + rest[end:]
}

func isThisMachine(name string) bool {
	address, _ := netip.ParseAddr(name)
	return address.IsLoopback() || address.IsUnspecified() || strings.EqualFold(name, "localhost")
}
