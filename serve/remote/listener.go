package remote

import (
	"bytes"
	"crypto/tls"
	"errors"
	"log"
	"net"
	"net/url"
	"strings"
	"syscall"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
)

// Status describes an open listener.
type Status struct {
	// Options are those that it was opened with.
	Options Options `json:"options"`
	// Address is what was bound, with the port filled in.
	Address string `json:"address"`
	// Fingerprint is the SHA-256 of the certificate, whose file is Certificate.
	Fingerprint string `json:"fingerprint"`
	Certificate string `json:"certificate"`
}

// Listen opens the listener for options that have been checked.
func Listen(dir home.Dir, o Options) (net.Listener, *Status, error) {
	certificate, file, err := o.certificate(dir)
	if err != nil {
		return nil, nil, err
	}
	listener, err := tls.Listen("tcp", o.Address, &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}})
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, nil, command.Errorf(command.Conflict, "the address %s is in use", o.Address).WithHint("give --remote another port")
	}
	if err != nil {
		return nil, nil, command.Errorf(command.PreconditionFailed, "cannot %v", err).
			WithHint("give --remote an address of this machine, and a port above 1023")
	}
	return listener, &Status{o, listener.Addr().String(), fingerprint(certificate), file}, nil
}

func (o Options) certificate(dir home.Dir) (_ tls.Certificate, file string, _ error) {
	if o.CertFile == "" {
		bound, _, _ := net.SplitHostPort(o.Address)
		names := []string{strings.ToLower(bound), o.publicHost().Hostname()}
		if o.AppsDomain != "" {
			names = append(names, o.AppsDomain, "*."+o.AppsDomain)
		}
		return ownCertificate(dir, names)
	}
	given, err := tls.LoadX509KeyPair(o.CertFile, o.KeyFile)
	if err != nil {
		return given, "", invalid("cannot use the certificate: %v", err).WithHint("--tls-cert and --tls-key take PEM files that belong together")
	}
	return given, o.CertFile, nil
}

func (o Options) publicHost() *url.URL {
	return &url.URL{Host: strings.TrimPrefix(o.PublicURL, "https://")}
}

// ErrorLog is the standard log without failed handshakes, with which anyone on
// the network could fill a disk.
func ErrorLog() *log.Logger { return log.New(withoutHandshakes{}, "", log.LstdFlags) }

type withoutHandshakes struct{}

func (withoutHandshakes) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("TLS handshake error")) || bytes.Contains(line, []byte(" http2: ")) && !bytes.Contains(line, []byte("panic")) {
		return len(line), nil
	}
	return log.Writer().Write(line)
}

// Public is the addresses to put in links. They are empty for no listener.
func (s *Status) Public() db.Public {
	if s == nil {
		return db.Public{}
	}
	public := db.Public{URL: s.Options.PublicURL}
	if s.Options.AppsDomain != "" {
		// A router in between may have another port than the listener.
		_, port, _ := net.SplitHostPort(s.Address)
		if public.URL != "" {
			port = s.Options.publicHost().Port()
		}
		public.AppsHost = strings.TrimSuffix(s.Options.AppsDomain+":"+port, ":")
	}
	return public
}

// Show describes the listener, if there is one.
func (s *Status) Show(view *command.View) {
	if s == nil {
		return
	}
	view.Say("")
	view.Say("Other machines reach it over TLS on %s.", s.Address)
	public := s.Public()
	if public.URL != "" {
		view.Say("  Public URL   %s", public.URL)
	}
	if public.AppsHost != "" {
		view.Say("  Apps         https://*.%s", public.AppsHost)
	}
	view.Say("  Certificate  %s", s.Certificate)
	view.Say("  SHA-256      %s", s.Fingerprint)
}
