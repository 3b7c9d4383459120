package remote

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
)

// UnknownKey is the error for a server that known_hosts has no key for.
type UnknownKey struct {
	// Server is its name in known_hosts, and File is where its key would go.
	Server, File string
	key          ssh.PublicKey
}

func (u *UnknownKey) Error() string {
	return fmt.Sprintf("the host key of %s is not known (%s %s)", u.Server, u.Kind(), u.Fingerprint())
}

// Kind is the key's type, such as ssh-ed25519.
func (u *UnknownKey) Kind() string { return u.key.Type() }

// Fingerprint is the key's SHA256:… form, as ssh-keygen -l prints it.
func (u *UnknownKey) Fingerprint() string { return ssh.FingerprintSHA256(u.key) }

// Accept adds the key to known_hosts.
func (u *UnknownKey) Accept() error {
	if info, err := os.Stat(u.File); err == nil && !info.Mode().IsRegular() {
		return misconfigured("%s cannot keep a host key", u.File).WithHint("add the host again with --known-hosts FILE")
	}
	if err := os.MkdirAll(filepath.Dir(u.File), 0o700); err != nil {
		return err
	}
	line := knownhosts.Line([]string{u.Server}, u.key) + "\n"
	if old, _ := os.ReadFile(u.File); len(old) > 0 && old[len(old)-1] != '\n' {
		line = "\n" + line
	}
	file, err := os.OpenFile(u.File, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line)
	return errors.Join(err, file.Close())
}

// checkHostKey has config accept only the keys that known_hosts has for the hop.
func (h hop) checkHostKey(config *ssh.ClientConfig) error {
	known, err := knownhosts.NewDB(slices.DeleteFunc(slices.Clone(h.knownHosts), func(path string) bool {
		_, err := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	})...)
	if err != nil {
		return misconfigured("cannot read the known hosts: %v", err)
	}
	// The known kinds of key come first, or a server with several would seem to
	// have changed. The others follow, so that one with none of them is seen to have.
	config.HostKeyAlgorithms = slices.Concat(known.HostKeyAlgorithms(h.keyName), []string{
		ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256,
	})
	server := knownhosts.Normalize(h.keyName)
	config.HostKeyCallback = func(_ string, _ net.Addr, key ssh.PublicKey) error {
		// Only the name is looked up, and a proxy has no address to give.
		switch err := known.HostKeyCallback()(h.keyName, &net.TCPAddr{}, key); {
		case err == nil:
			return nil
		case knownhosts.IsHostUnknown(err):
			return &UnknownKey{server, h.knownHosts[0], key}
		case knownhosts.IsHostKeyChanged(err):
			return misconfigured("the host key of %s has changed, to %s", server, ssh.FingerprintSHA256(key)).
				WithHint("someone may be intercepting the connection; if the key was replaced on purpose, remove the old one with ssh-keygen -R, and run berth hosts test")
		default:
			return misconfigured("the host key of %s is refused: %v", server, err)
		}
	}
	return nil
}
