// Package remote is the TLS listener for other machines: its options, its
// certificate and its socket.
package remote

import (
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/proxy/origin"
)

// Options ask for the listener. The zero value asks for none.
type Options struct {
	Address    string `json:"remote,omitempty" flag:"remote" jsonschema:"also serve other machines, over TLS, on this HOST:PORT"`
	CertFile   string `json:"tlsCert,omitempty" flag:"tls-cert" complete:"files" jsonschema:"the PEM file of the certificate chain; without it berth makes one"`
	KeyFile    string `json:"tlsKey,omitempty" flag:"tls-key" complete:"files" jsonschema:"the PEM file of that certificate's key"`
	PublicURL  string `json:"publicUrl,omitempty" flag:"public-url" jsonschema:"the https URL by which other machines reach that listener"`
	AppsDomain string `json:"appsDomain,omitempty" flag:"apps-domain" jsonschema:"a domain with wildcard DNS, under which each app gets an origin"`
}

// Checked returns the options in their usual spelling, with absolute paths.
func (o Options) Checked(caller command.Caller) (_ Options, err error) {
	if o == (Options{}) {
		return o, nil
	}
	if o.Address == "" {
		return o, invalid("--tls-cert, --tls-key, --public-url and --apps-domain need --remote").WithHint("add --remote :8443")
	}
	if _, port, err := net.SplitHostPort(o.Address); err != nil || !isPort(port) {
		return o, invalid("--remote %q is not a host and a port", o.Address).
			WithHint("give 192.168.1.20:8443, say, or :8443 for every interface")
	}
	if (o.CertFile == "") != (o.KeyFile == "") {
		return o, invalid("--tls-cert and --tls-key go together").WithHint("with neither, berth makes a certificate")
	}
	if o.CertFile != "" {
		call := command.Call{Caller: caller}
		o.CertFile, o.KeyFile = call.Path(o.CertFile), call.Path(o.KeyFile)
	}
	if given := o.AppsDomain; given != "" {
		if o.AppsDomain = strings.ToLower(given); !isDomain(o.AppsDomain) {
			return o, invalid("--apps-domain %q is not a domain name", given).WithHint("give dev.example.com, say, for *.dev.example.com")
		}
	}
	if o.PublicURL != "" {
		o.PublicURL, err = publicOrigin(o.PublicURL, o.AppsDomain)
	}
	return o, err
}

func publicOrigin(text, appsDomain string) (string, error) {
	u, err := url.Parse(strings.ToLower(strings.TrimSuffix(text, "/")))
	if err != nil || u.String() != "https://"+u.Host || !isHost(u) {
		return "", invalid("--public-url is not an https URL with a host alone").WithHint("give https://dev.example.com:8443, say")
	}
	if origin.Parse(u.Host, appsDomain).Kind != origin.Other {
		return "", invalid("--public-url has the host %s, which is kept for an app or for berth's own pages", u.Hostname()).
			WithHint("give another host name")
	}
	return origin.Of("https", u.Host), nil
}

func isHost(u *url.URL) bool {
	return (isDomain(u.Hostname()) || isIP(u.Hostname())) && (isPort(u.Port()) || u.Port() == "" && !strings.HasSuffix(u.Host, ":"))
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

func isIP(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

func isDomain(name string) bool {
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
			return false
		}
	}
	return !isIP(name)
}

func invalid(format string, args ...any) *command.Error {
	return command.Errorf(command.InvalidArguments, format, args...)
}
