package remote

import (
	"cmp"
	"errors"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kevinburke/ssh_config"

	"github.com/berth/berth/command"
)

// mostHops ends a ProxyJump that leads back to itself.
const mostHops = 8

// hop is one SSH server on the way, with its configuration applied.
type hop struct {
	Address
	// keyName is the host:port under which known_hosts has it.
	keyName string
	// knownHosts starts with the file that takes new keys.
	knownHosts []string
	// identities were asked for by name. With onlyIdentities no other key is offered.
	identities     []string
	onlyIdentities bool
	agentSocket    string
	proxyCommand   string
}

// config is the user's SSH configuration.
type config struct {
	*ssh_config.Config
	home, localUser string
}

// route lists the servers from the first jump host to the target.
func (t Target) route() ([]hop, error) {
	c, err := readConfig(t.Config)
	if err != nil {
		return nil, err
	}
	hops, err := c.route(t.Address, mostHops)
	if err != nil {
		return nil, err
	}
	if last := &hops[len(hops)-1]; t.Identity != "" {
		last.identities, last.onlyIdentities = []string{t.Identity}, true
	}
	for i := range hops {
		if t.KnownHosts != "" {
			hops[i].knownHosts = []string{t.KnownHosts}
		}
	}
	return hops, nil
}

func readConfig(chosen string) (c config, err error) {
	if c.home, err = os.UserHomeDir(); err != nil {
		return c, err
	}
	if me, err := user.Current(); err == nil {
		c.localUser = me.Username
	}
	path := cmp.Or(chosen, filepath.Join(c.home, ".ssh", "config"))
	text, err := os.ReadFile(path)
	if err == nil || chosen == "" && errors.Is(err, fs.ErrNotExist) {
		c.Config, err = ssh_config.DecodeBytes(text)
	}
	if err != nil {
		return c, misconfigured("cannot use %s: %v", path, err).
			WithHint("add the host again with --ssh-config and another file, or /dev/null for none")
	}
	return c, nil
}

func (c config) route(to Address, room int) (hops []hop, err error) {
	if room <= 0 {
		return nil, misconfigured("ProxyJump leads through more than %d hosts", mostHops).WithHint("give the jump host itself ProxyJump none")
	}
	last, err := c.hop(to)
	if err != nil {
		return nil, err
	}
	jumps := c.get(to.Host, "ProxyJump")
	if jumps == "" || jumps == "none" || last.proxyCommand != "" {
		return []hop{last}, nil
	}
	for i, text := range strings.Split(jumps, ",") {
		jump, err := ParseAddress(strings.TrimPrefix(strings.TrimSpace(text), "ssh://"))
		if err != nil {
			return nil, misconfigured("cannot use the ProxyJump of %s: %v", to.Host, err)
		}
		// As with ssh, only the first of a list is reached by its own proxy settings.
		way := make([]hop, 1)
		if i == 0 {
			way, err = c.route(jump, room-1)
		} else {
			way[0], err = c.hop(jump)
		}
		if err != nil {
			return nil, err
		}
		hops = append(hops, way...)
	}
	return append(hops, last), nil
}

func (c config) hop(given Address) (h hop, _ error) {
	get := func(key string) string { return c.get(given.Host, key) }
	h.User = cmp.Or(given.User, get("User"), c.localUser)
	h.Host = strings.NewReplacer("%%", "%", "%h", given.Host).Replace(cmp.Or(get("HostName"), "%h"))
	if h.Port = cmp.Or(given.Port, get("Port"), "22"); !isPort(h.Port) {
		return h, misconfigured("the Port of %s is not from 1 to 65535", given.Host)
	}
	h.keyName = net.JoinHostPort(strings.ToLower(h.Host), h.Port)
	if alias := get("HostKeyAlias"); alias != "" {
		h.keyName = net.JoinHostPort(strings.ToLower(alias), "22") // An alias is filed with no port.
	}

	tokens := strings.NewReplacer("%%", "%", "%h", h.Host, "%p", h.Port, "%r", h.User, "%n", given.Host,
		"%d", c.home, "%u", c.localUser, "%i", strconv.Itoa(os.Getuid()))
	paths := func(written ...string) (paths []string) {
		for _, path := range written {
			if rest, ok := strings.CutPrefix(path, "~/"); ok {
				path = "%d/" + rest
			}
			paths = append(paths, tokens.Replace(os.ExpandEnv(path)))
		}
		return paths
	}
	h.knownHosts = paths(slices.Concat(
		strings.Fields(cmp.Or(get("UserKnownHostsFile"), "~/.ssh/known_hosts")),
		strings.Fields(cmp.Or(get("GlobalKnownHostsFile"), "/etc/ssh/ssh_known_hosts")))...)
	if h.knownHosts[0] == "none" {
		h.knownHosts[0] = os.DevNull
	}
	identities, _ := c.GetAll(given.Host, "IdentityFile") // As for get.
	if len(identities) == 0 {
		identities = []string{"~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"}
	}
	h.identities, h.onlyIdentities = paths(identities...), strings.EqualFold(get("IdentitiesOnly"), "yes")
	switch socket := get("IdentityAgent"); socket {
	case "none":
	case "", "SSH_AUTH_SOCK":
		h.agentSocket = os.Getenv("SSH_AUTH_SOCK")
	default:
		h.agentSocket = paths(socket)[0]
	}
	if proxy := get("ProxyCommand"); proxy != "none" {
		h.proxyCommand = tokens.Replace(proxy)
	}
	return h, nil
}

func (c config) get(alias, key string) string {
	value, _ := c.Get(alias, key) // It fails only for a kind of line that the parser never makes.
	return value
}

func misconfigured(format string, args ...any) *command.Error {
	return command.Errorf(command.PreconditionFailed, format, args...)
}
