// Package origin names the hosts that the server answers for, and tells them apart.
package origin

import (
	"net/url"
	"strconv"
	"strings"
)

// Kind says what a host is for.
type Kind int

// The kinds of host.
const (
	// Other is the server's own origin, if the listener accepts the name.
	Other Kind = iota
	// App belongs to one port of one app.
	App
	// Viewer and Dashboard are berth's own pages. No app is proxied there.
	Viewer
	Dashboard
)

// Local is the domain that browsers resolve to loopback by themselves.
const Local = "localhost"

// The labels of berth's own pages.
const (
	ViewerLabel    = "viewer"
	DashboardLabel = "berth"
)

// Host is what a Host header names.
type Host struct {
	Kind Kind
	// Site is set for an App. It is the same under every domain.
	Site string
}

// Parse reads a Host header. appsDomain is in lower case, and may be empty.
func Parse(header, appsDomain string) Host {
	if strings.HasPrefix(header, "[") {
		return Host{} // Brackets are for an IP address, and Hostname would drop them from a name too.
	}
	name := strings.TrimSuffix(strings.ToLower((&url.URL{Host: header}).Hostname()), ".")
	first, rest, _ := strings.Cut(name, ".")
	underApps := rest == appsDomain && rest != ""
	switch {
	case first == ViewerLabel && (rest == Local || underApps):
		return Host{Kind: Viewer}
	case first == DashboardLabel && rest == Local:
		return Host{Kind: Dashboard}
	case underApps && strings.Contains(first, joint):
		return Host{App, first}
	case underApps:
		return Host{}
	}
	workspace, domain, _ := strings.Cut(rest, ".")
	if domain != Local || !plainLabel(first) || !plainLabel(workspace) {
		return Host{}
	}
	return Host{App, Name{first, workspace}.Site()}
}

// Loopback is the origin of one of berth's own pages, on this machine.
func Loopback(label string, port int) string {
	return Of("http", label+"."+Local+":"+strconv.Itoa(port))
}

// Of is the origin, as a browser writes it, of a scheme and a Host header.
func Of(scheme, header string) string {
	implied := ":80"
	if scheme == "https" {
		implied = ":443"
	}
	return scheme + "://" + strings.TrimSuffix(strings.ToLower(header), implied)
}
