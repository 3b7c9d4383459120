package api

import (
	"net/netip"
	"net/url"
	"strings"

	"github.com/berth/berth/command"
)

// Endpoint is the root of a GitHub's REST API, with no closing slash.
type Endpoint string

// Public is github.com's endpoint.
const Public Endpoint = "https://api.github.com"

// ParseEndpoint gives an address its one spelling. Its errors do not quote it.
func ParseEndpoint(text string) (Endpoint, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	reason := ""
	switch {
	case err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" ||
		strings.ContainsFunc(address.Host, func(r rune) bool { return r > '~' || r == '*' || r == '=' }):
		reason = "is not an https address"
	case address.User != nil || strings.ContainsAny(text, "?#"):
		reason = "holds a user, a query or a fragment"
	case !private(address):
		reason = "is plain http, and not on loopback"
	default:
		return Endpoint(OriginOf(address) + strings.TrimRight(address.EscapedPath(), "/")), nil
	}
	return "", command.Errorf(command.InvalidArguments, "the endpoint %s", reason).
		WithHint("GitHub Enterprise Server's is https://HOST/api/v3")
}

// private reports whether what is sent to an address is hidden from the network.
func private(address *url.URL) bool {
	ip, _ := netip.ParseAddr(address.Hostname())
	return address.Scheme == "https" || address.Scheme == "http" && (ip.IsLoopback() || strings.EqualFold(address.Hostname(), "localhost"))
}

// OriginOf is an address's scheme, host and port, in their one spelling.
func OriginOf(address *url.URL) string {
	usual := map[string]string{"https": ":443", "http": ":80"}[address.Scheme]
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), usual)
}

// GraphQL is where GraphQL is served. On Enterprise Server that is beside /api/v3.
func (e Endpoint) GraphQL() string { return strings.TrimSuffix(string(e), "/v3") + "/graphql" }

// Git is the origin from which the endpoint's repositories are cloned.
func (e Endpoint) Git() *url.URL {
	address, err := url.Parse(string(e))
	if err != nil {
		return new(url.URL) // It matches no remote.
	}
	if e == Public || strings.HasSuffix(address.Host, ".ghe.com") {
		address.Host = strings.TrimPrefix(address.Host, "api.")
	}
	return &url.URL{Scheme: address.Scheme, Host: address.Host}
}
