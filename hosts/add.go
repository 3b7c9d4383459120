package hosts

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"os"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/repos"
)

type addInput struct {
	Name       string `json:"name" arg:"NAME" jsonschema:"what to call the host"`
	Address    string `json:"address" arg:"[USER@]HOST[:PORT]" jsonschema:"HOST may be an alias from ~/.ssh/config"`
	Identity   string `json:"identity,omitempty" flag:"identity,i" complete:"files" jsonschema:"log in with only this key file"`
	KnownHosts string `json:"knownHosts,omitempty" flag:"known-hosts" complete:"files" jsonschema:"use this file in place of ~/.ssh/known_hosts"`
	SSHConfig  string `json:"sshConfig,omitempty" flag:"ssh-config" complete:"files" jsonschema:"use this file in place of ~/.ssh/config"`
	sources
	Timeout int  `json:"timeout,omitempty" flag:"timeout" range:"1,86400" jsonschema:"the seconds that a clone may take; 1800 by default"`
	Repo    bool `json:"repo,omitempty" flag:"repo" jsonschema:"save it for the current repository, and hide it when that is gone"`
}

func (s *Service) addCommand() *command.Command {
	return command.New(command.Spec{
		Name: "add_ssh_host", Shell: "hosts add", Summary: "Save an SSH host",
		Description: "It connects to nothing. The host can be used once berth hosts test has passed.",
		Examples: []string{
			"berth hosts add staging deploy@staging.example.org",
			"berth hosts add lab lab.example.org:2200 --identity ~/.ssh/lab --passphrase-from keyring",
		},
		Risk: command.Write,
	}, s.add, func(v *command.View, host Host) {
		v.Say("Saved %s. Test it with berth hosts test before it is used.", host.Name)
	})
}

func (s *Service) add(ctx context.Context, call *command.Call, in addInput) (Host, error) {
	if at := strings.LastIndexByte(in.Address, '@'); at > 0 && strings.Contains(in.Address[:at], ":") {
		call.Conceal(in.Address) // It is refused, but USER:PASSWORD@HOST must not be recorded.
	}
	id := make([]byte, idDigits/2)
	_, _ = rand.Read(id) // It never fails.
	host := db.Host{HostDefinition: db.HostDefinition{
		ID: hex.EncodeToString(id), Name: in.Name, Address: in.Address, Timeout: in.Timeout,
		Identity: localPath(call, in.Identity), KnownHosts: localPath(call, in.KnownHosts), SSHConfig: localPath(call, in.SSHConfig),
	}}
	if err := check(host.HostDefinition); err != nil {
		return Host{}, err
	}
	for _, path := range []string{host.Identity, host.SSHConfig} {
		if _, err := os.Stat(path); path != "" && err != nil {
			return Host{}, invalid("cannot use %s: %v", path, errors.Unwrap(err))
		}
	}
	if in.Repo {
		repository, err := s.repos.Resolve(ctx, call, repos.Selector{})
		if err != nil {
			return Host{}, err
		}
		host.Repository = repository.Path
	}

	credentials := credentialsOf(call, host)
	if err := credentials.choose(ctx, in.sources); err != nil {
		return Host{}, err
	}
	err := credentials.save(ctx, func(host db.Host) error { return s.store.AddHost(ctx, call.Profile, host.HostDefinition) })
	if errors.Is(err, db.ErrExists) {
		return Host{}, command.Errorf(command.Conflict, "a host is already named %q", in.Name).WithHint("choose another name, or remove that host first")
	}
	return shown(host), err
}

// Removed is the result of removing a host.
type Removed struct {
	Removed string `json:"removed"`
	// Warning is set if a keyring entry could not be deleted.
	Warning string `json:"warning,omitempty"`
}

func (s *Service) removeCommand() *command.Command {
	return command.New(command.Spec{
		Name: "remove_ssh_host", Shell: "hosts remove", Summary: "Forget a host, and delete its keyring entries",
		Description: "Its key stays in known_hosts.",
		Examples:    []string{"berth hosts remove staging"},
		Risk:        command.Destructive,
	}, s.remove, func(v *command.View, removed Removed) {
		v.Say("Removed %s.", removed.Removed)
		if removed.Warning != "" {
			v.Warn(removed.Warning)
		}
	})
}

func (s *Service) remove(ctx context.Context, call *command.Call, in choice) (Removed, error) {
	host, err := s.find(ctx, call, in.Name)
	if err != nil {
		return Removed{}, err
	}
	if err := s.store.RemoveHost(ctx, host); err != nil {
		return Removed{}, err
	}
	removed := Removed{Removed: host.Name}
	for _, one := range credentialsOf(call, host).both() {
		if err := one.saved.Forget(ctx, call); err != nil {
			removed.Warning = "its " + one.kind + " is still in the keyring, because " + command.AsError(err).Message
		}
	}
	return removed, nil
}
