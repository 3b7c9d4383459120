package remote

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
)

// The errors of a login that lacks a credential.
var (
	ErrNeedsPassword   = errors.New("the server accepts none of the keys, and no password is saved")
	ErrNeedsPassphrase = errors.New("the key is encrypted, is not in ssh-agent, and no passphrase is saved")
)

// Credential yields a password or a passphrase. It is called only when one is
// needed, and never before the server's key has been checked.
type Credential func(context.Context) (string, error)

// login is one attempt to authenticate to a hop.
type login struct {
	hop                  hop
	password, passphrase Credential
	// final is false for a jump host, which is never given the password.
	final bool

	// obstacle is the first thing that kept a credential from being tried.
	obstacle error
	// begun is set once the server has said what it accepts.
	begun, takesPassword bool
}

func (l *login) note(obstacle error) error {
	l.obstacle = cmp.Or(l.obstacle, obstacle)
	return obstacle
}

func (l *login) configure(ctx context.Context, config *ssh.ClientConfig) {
	config.User = l.hop.User
	config.AuthCallback = func(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
		l.begun = true
		l.takesPassword = slices.Contains(state.AllowedMethods, "password") || slices.Contains(state.AllowedMethods, "keyboard-interactive")
		return nil, nil
	}
	// A saved password goes first, or a full agent could use up the attempts.
	if l.final && l.password != nil {
		password := sync.OnceValues(func() (string, error) {
			password, err := l.password(ctx)
			return password, l.note(err)
		})
		config.Auth = []ssh.AuthMethod{ssh.PasswordCallback(password), answerOnce(password)}
	}
	config.Auth = append(config.Auth, ssh.PublicKeysCallback(func() ([]ssh.Signer, error) { return l.signers(ctx), nil }))
}

// answerOnce is for a server that asks for the password as a hidden question.
// Any further question, such as for a one-time code, gets an empty answer.
func answerOnce(password func() (string, error)) ssh.AuthMethod {
	answered := false
	return ssh.KeyboardInteractive(func(_, _ string, questions []string, echoed []bool) ([]string, error) {
		answers := make([]string, len(questions))
		if i := slices.Index(echoed, false); i >= 0 && !answered {
			answers[i], _ = password() // A failure has been noted, and the keys are still to be tried.
			answered = true
		}
		return answers, nil
	})
}

// explain says why a handshake failed, or returns nil if not for want of a login.
func (l *login) explain(err error) error {
	refused := strings.Contains(err.Error(), "unable to authenticate") || strings.Contains(err.Error(), "authentication failures")
	switch {
	case l.obstacle != nil:
		return l.obstacle
	case !l.begun || !refused:
		return nil
	case l.final && l.takesPassword && l.password == nil:
		return ErrNeedsPassword
	}
	return misconfigured("%s refused the login", l.hop.HostPort()).
		WithHint("check the user, and the key or password; a running server has the SSH_AUTH_SOCK that it was started with")
}
