package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Config is the settings in effect. A key's first and last parts are in lower case.
type Config map[string]string

// Config reads every setting.
func (r Runner) Config(ctx context.Context) (Config, error) {
	out, err := r.Run(ctx, "config", "--list", "-z")
	config := Config{}
	for _, record := range fields(out) {
		key, value, valued := strings.Cut(record, "\n")
		if config[key] = value; !valued {
			config[key] = "true"
		}
	}
	return config, err
}

// Remote is the remote that a branch fetches from: its own, else origin, else
// the only one. It is "" when there is none.
func (c Config) Remote(branch string) string {
	var remotes []string
	for key := range c {
		if rest, ok := strings.CutPrefix(key, "remote."); ok && strings.HasSuffix(rest, ".url") {
			remotes = append(remotes, strings.TrimSuffix(rest, ".url"))
		}
	}
	for _, name := range []string{c["branch."+branch+".remote"], "origin"} {
		if slices.Contains(remotes, name) {
			return name
		}
	}
	if len(remotes) == 1 {
		return remotes[0]
	}
	return ""
}

// PushRemote is the remote that a branch is pushed to.
func (c Config) PushRemote(branch string) string {
	return cmp.Or(c["branch."+branch+".pushremote"], c["remote.pushdefault"], c.Remote(branch))
}

// Upstream is the remote that a branch follows, and the branch's ref there.
func (c Config) Upstream(branch string) (remote, ref string) {
	return c["branch."+branch+".remote"], c["branch."+branch+".merge"]
}

// PullRebases reports whether the user wants a pull of the branch to rebase,
// and whether it should keep merge commits.
func (c Config) PullRebases(branch string) (rebases, keepsMerges bool) {
	choice := strings.ToLower(cmp.Or(c["branch."+branch+".rebase"], c["pull.rebase"], "false"))
	return !slices.Contains([]string{"false", "no", "off", "0"}, choice), choice == "merges" || choice == "m"
}

// FetchAddress is where a fetch from a remote or an address goes, after insteadOf.
func (r Runner) FetchAddress(ctx context.Context, remote string) string {
	address, _ := r.Line(ctx, "ls-remote", "--get-url", "--", remote) // The fetch explains a fault.
	return address
}

// PushAddress is where a push to a remote goes.
func (r Runner) PushAddress(ctx context.Context, remote string) string {
	address, _ := r.Line(ctx, "remote", "get-url", "--push", "--", remote) // The push explains a fault.
	return address
}

// OriginURL is the address of origin, else of the first remote, as the
// repository's own file has it. It runs no git, so that listing repositories
// takes no process, and a status takes one.
func OriginURL(commonDir string) (url string) {
	file, _ := os.ReadFile(filepath.Join(commonDir, "config"))
	section := ""
	for line := range strings.Lines(string(file)) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			section = line
		}
		key, value, _ := strings.Cut(line, "=")
		if !strings.HasPrefix(section, `[remote "`) || !strings.EqualFold(strings.TrimSpace(key), "url") {
			continue
		}
		value = strings.Trim(value, " \t\"")
		if strings.HasPrefix(section, `[remote "origin"]`) {
			return value
		}
		url = cmp.Or(url, value)
	}
	return url
}
