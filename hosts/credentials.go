package hosts

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/hosts/remote"
	"github.com/berth/berth/secret"
)

const sourceForms = "keyring, env:NAME, file:PATH or command:LINE"

// sources are named around the screen, which lets no argument be called a password.
type sources struct {
	Password   string `json:"loginFrom,omitempty" flag:"password-from" jsonschema:"where the password is: keyring (asks for it), env:NAME, file:PATH or command:LINE"`
	Passphrase string `json:"unlockFrom,omitempty" flag:"passphrase-from" jsonschema:"the same for the key's passphrase"`
}

// credential is a host's password or passphrase, during one call.
type credential struct {
	kind       string
	saved, ref secret.Ref
	// typed outranks ref, until it has been put in the keyring.
	typed string
}

// credentials are both of them.
type credentials struct {
	call                 *command.Call
	host                 db.Host
	password, passphrase credential
}

func credentialsOf(call *command.Call, host db.Host) *credentials {
	password, passphrase := secret.Ref(host.PasswordFrom), secret.Ref(host.PassphraseFrom)
	return &credentials{call, host, credential{"password", password, password, ""}, credential{"passphrase", passphrase, passphrase, ""}}
}

func (c *credentials) both() []*credential { return []*credential{&c.password, &c.passphrase} }

// choose applies the operator's flags.
func (c *credentials) choose(ctx context.Context, from sources) error {
	if err := c.chooseOne(ctx, &c.password, from.Password); err != nil {
		return err
	}
	return c.chooseOne(ctx, &c.passphrase, from.Passphrase)
}

func (c *credentials) chooseOne(ctx context.Context, one *credential, source string) (err error) {
	switch path, isFile := strings.CutPrefix(source, secret.File); {
	case source == "":
		return nil
	case source == "keyring":
		return c.enter(ctx, one)
	case isFile:
		source = secret.File + localPath(c.call, path)
	}
	if one.ref, err = secret.Parse(source); err != nil {
		c.call.Conceal(source)
		return invalid("cannot use --%s-from: %v", one.kind, err).WithHint("give %s, and never the %s itself", sourceForms, one.kind)
	}
	return one.ref.Check(ctx, c.call)
}

func (c *credentials) enter(ctx context.Context, one *credential) (err error) {
	one.typed, err = secret.Enter(ctx, c.call, "the "+one.kind+" for "+c.host.Name)
	return err
}

// target is the host as the SSH client needs it.
func (c *credentials) target() remote.Target {
	address, _ := remote.ParseAddress(c.host.Address) // It was checked before it was saved.
	return remote.Target{
		Address: address, Identity: c.host.Identity, KnownHosts: c.host.KnownHosts, Config: c.host.SSHConfig,
		Password: c.reader(c.password), Passphrase: c.reader(c.passphrase),
	}
}

func (c *credentials) reader(one credential) remote.Credential {
	switch {
	case one.typed != "":
		return func(context.Context) (string, error) { return one.typed, nil }
	case one.ref != "":
		return func(ctx context.Context) (string, error) { return one.ref.Read(ctx, c.call) }
	}
	return nil
}

// save puts what was typed in the keyring, and has store record the references.
// Whether that works or not, it deletes the entries that nothing refers to.
func (c *credentials) save(ctx context.Context, store func(db.Host) error) (err error) {
	defer func() {
		for _, one := range c.both() {
			unused := one.saved
			if err != nil {
				unused = one.ref
			}
			if one.ref != one.saved {
				_ = unused.Forget(ctx, c.call) // The call's own outcome is the one that matters.
			}
		}
	}()
	for _, one := range c.both() {
		if one.typed == "" {
			continue
		}
		if one.ref, err = secret.Keep(ctx, c.call, one.typed); errors.Is(err, secret.ErrNoKeyring) {
			return command.AsError(err).WithHint("give --%s-from env:NAME, file:PATH or command:LINE", one.kind)
		} else if err != nil {
			return err
		}
	}
	c.host.PasswordFrom, c.host.PassphraseFrom = string(c.password.ref), string(c.passphrase.ref)
	return store(c.host)
}

// localPath also expands ~/, which a shell leaves alone after "=" or "file:".
func localPath(call *command.Call, path string) string {
	if path == "" {
		return ""
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[len("~/"):])
	}
	return call.Path(path)
}
