package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/apps/audit"
	"github.com/berth/berth/apps/envfile"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/db"
	"github.com/berth/berth/redact"
)

// shortestSecret keeps values such as "postgres" from vanishing all over a log.
const shortestSecret = 12

// variables is an environment, by name.
type variables map[string]string

func variablesOf(environ []string) variables {
	v := make(variables, len(environ))
	for _, entry := range environ {
		if name, value, ok := strings.Cut(entry, "="); ok {
			v[name] = value
		}
	}
	return v
}

func (v variables) entries() []string {
	entries := make([]string, 0, len(v))
	for name, value := range v {
		entries = append(entries, name+"="+value)
	}
	slices.Sort(entries)
	return entries
}

// inherit takes the starter's environment, less the credentials that berth
// exists to keep from agents.
func inherit(environ []string) variables {
	inherited := variablesOf(environ)
	delete(inherited, "GH_TOKEN")
	delete(inherited, "GITHUB_TOKEN")
	return inherited
}

// Inheritable is what a program that berth starts may have of an environment.
func Inheritable(environ []string) []string { return inherit(environ).entries() }

// readDeclared merges an app's env files, in order, and then its "environment".
func readDeclared(root string, app *manifest.App, ports map[string]int) (variables, error) {
	declared := variables{}
	for _, file := range app.EnvironmentFiles {
		vars, err := readEnvFile(root, file)
		if err != nil {
			return nil, err
		}
		for _, v := range vars {
			declared[v.Name] = manifest.Expand(v.Value, ports)
		}
	}
	for name, value := range app.Environment {
		declared[name] = manifest.ExpandValue(value, ports)
	}
	return declared, nil
}

func readEnvFile(root, file string) (vars []envfile.Var, err error) {
	path, err := manifest.Inside(root, file)
	if err == nil {
		vars, err = envfile.Read(path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, failure("its env file %q does not exist", file).
			WithHint("create it; a new worktree lacks the files that git ignores, so copy it from the main one")
	case err != nil:
		return nil, failure("cannot read its env file %q: %v", file, err).WithHint("correct the file, then run berth up")
	}
	return vars, nil
}

// ownVariables layers what berth sets, from low to high.
func (s Stack) ownVariables(app *manifest.App, declared variables, ports map[string]int) variables {
	own := variables{"PYTHONUNBUFFERED": "1"}
	if app.Dotnet {
		// A build node that outlived its build would serve, and die with, another app.
		own["MSBUILDDISABLENODEREUSE"] = "1"
		if i := slices.IndexFunc(app.Ports, func(p manifest.Port) bool { return p.Protocol == "http" }); i >= 0 {
			own["ASPNETCORE_URLS"] = fmt.Sprintf("http://127.0.0.1:%d", s.Ports[app.Name][i])
			// A launch profile replaces that variable, and this one outranks it.
			if declared["ASPNETCORE_URLS"] == "" {
				own["DOTNET_URLS"] = own["ASPNETCORE_URLS"]
			}
		}
	}
	if len(s.PublicHosts) > 0 {
		// Vite refuses every name but localhost's unless it is told otherwise.
		const allowed = "__VITE_ADDITIONAL_SERVER_ALLOWED_HOSTS"
		own[allowed] = strings.TrimPrefix(Getenv(s.Inherited, allowed)+","+strings.Join(s.PublicHosts, ","), ",")
	}
	// Rails allows one label before localhost, and the proxy's names have two.
	own["RAILS_DEVELOPMENT_HOSTS"] = strings.TrimPrefix(Getenv(s.Inherited, "RAILS_DEVELOPMENT_HOSTS")+",."+s.Workspace.Name+".localhost", ",")
	maps.Copy(own, declared)
	for name, port := range ports {
		own[name] = strconv.Itoa(port)
	}
	own["AGENT_UP_WORKSPACE_ID"] = s.Workspace.ID
	own["AGENT_UP_AUDIT_ENDPOINT"] = s.AuditEndpoint
	if app.Name != "" {
		own["AGENT_UP_APPLICATION"] = app.Name
	}
	return own
}

// LocateServer fills in what the apps are told of berth's server.
func (s *Stack) LocateServer(ctx context.Context, store *db.DB) error {
	port, err := ports.Server(ctx, store)
	if err != nil {
		return err
	}
	public, err := store.Public(ctx)
	s.AuditEndpoint = cmp.Or(public.URL, fmt.Sprintf("http://127.0.0.1:%d", port)) + audit.Path + "/" + s.Workspace.AuditKey
	if host, given := strings.CutPrefix(public.URL, "https://"); given {
		s.PublicHosts = append(s.PublicHosts, (&url.URL{Host: host}).Hostname())
	}
	if public.AppsHost != "" {
		s.PublicHosts = append(s.PublicHosts, "."+(&url.URL{Host: public.AppsHost}).Hostname())
	}
	return err
}

// secretsIn judges a shell's variables more narrowly than the app's own, since
// many of them only point at a credential.
func secretsIn(declared, inherited variables) (secrets []string) {
	collect := func(vars variables, isSecret func(name string) bool) {
		for name, value := range vars {
			if utf8.RuneCountInString(value) >= shortestSecret && isSecret(name) {
				secrets = append(secrets, value)
			}
		}
	}
	collect(declared, func(name string) bool { return redact.SecretName(name) || redact.CredentialKey(name) })
	collect(inherited, redact.SecretName)
	return secrets
}

// Getenv looks a variable up in an environment of NAME=value entries.
func Getenv(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
