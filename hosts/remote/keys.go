package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// signers lists the keys to offer. The hop's identities come first, since a
// server allows few attempts, and the agent signs for any of them that it holds.
func (l *login) signers(ctx context.Context) (signers []ssh.Signer) {
	held := l.agentSigners(ctx)
	var files []ssh.Signer
	for _, path := range l.hop.identities {
		public, signer, err := l.readIdentity(ctx, path)
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) || len(l.hop.identities) == 1 {
				_ = l.note(misconfigured("cannot use the identity %s: %v", path, err)) // Another key may do.
			}
			continue
		}
		before := len(signers)
		held = slices.DeleteFunc(held, func(inAgent ssh.Signer) bool {
			same := isKey(inAgent.PublicKey(), public)
			if same {
				signers = append(signers, inAgent)
			}
			return same
		})
		if len(signers) == before && signer != nil {
			files = append(files, signer)
		}
	}
	if l.hop.onlyIdentities {
		held = nil
	}
	// A key that cannot be unlocked ends the offering, so those go last.
	var locked []ssh.Signer
	for _, signer := range files {
		if _, is := signer.(lockedKey); is {
			locked = append(locked, signer)
		} else {
			signers = append(signers, signer)
		}
	}
	return slices.Concat(signers, held, locked)
}

// isKey reports whether offered is the key, or a certificate for it.
func isKey(offered, key ssh.PublicKey) bool {
	parsed, _ := ssh.ParsePublicKey(offered.Marshal()) // An agent's keys are opaque until parsed.
	if certificate, ok := parsed.(*ssh.Certificate); ok {
		offered = certificate.Key
	}
	return bytes.Equal(offered.Marshal(), key.Marshal())
}

// agentSigners is empty if no agent answers. They work until ctx ends.
func (l *login) agentSigners(ctx context.Context) []ssh.Signer {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", l.hop.agentSocket)
	if err != nil {
		return nil
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	signers, _ := agent.NewClient(conn).Signers()
	return signers
}

// readIdentity gives no signer for a key that only an agent can use: a public
// key file, or a security key's handle.
func (l *login) readIdentity(ctx context.Context, path string) (ssh.PublicKey, ssh.Signer, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, errors.Unwrap(err)
	}
	signer, err := ssh.ParsePrivateKey(text)
	if err == nil {
		return signer.PublicKey(), signer, nil
	}
	beside, _ := os.ReadFile(path + ".pub")
	public, _, _, _, _ := ssh.ParseAuthorizedKey(slices.Concat(text, []byte("\n"), beside))
	encrypted, isEncrypted := errors.AsType[*ssh.PassphraseMissingError](err)
	if isEncrypted && encrypted.PublicKey != nil {
		public = encrypted.PublicKey
	}
	unlock := func() (ssh.Signer, error) { return l.unlock(ctx, path, text) }
	switch {
	case isEncrypted && public != nil:
		return public, lockedKey{public, unlock}, nil
	case isEncrypted: // The PEM format hides the public key too.
		if signer, err = unlock(); err != nil {
			return nil, nil, err
		}
		return signer.PublicKey(), signer, nil
	case public != nil:
		return public, nil, nil
	}
	return nil, nil, err
}

func (l *login) unlock(ctx context.Context, path string, text []byte) (ssh.Signer, error) {
	if l.passphrase == nil {
		return nil, l.note(ErrNeedsPassphrase)
	}
	passphrase, err := l.passphrase(ctx)
	if err != nil {
		return nil, l.note(err)
	}
	signer, err := ssh.ParsePrivateKeyWithPassphrase(text, []byte(passphrase))
	if err != nil {
		return nil, l.note(misconfigured("the passphrase does not unlock %s", path))
	}
	return signer, nil
}

// lockedKey is an encrypted key, which is unlocked only once a server has said
// that it would accept it.
type lockedKey struct {
	public ssh.PublicKey
	unlock func() (ssh.Signer, error)
}

func (k lockedKey) PublicKey() ssh.PublicKey { return k.public }

func (k lockedKey) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	return k.SignWithAlgorithm(random, data, "")
}

func (k lockedKey) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	signer, err := k.unlock()
	if err != nil {
		return nil, err
	}
	return signer.(ssh.AlgorithmSigner).SignWithAlgorithm(random, data, algorithm) // Every parsed key is one.
}
