// Package hosts is the commands on saved SSH hosts. The operator saves a host and
// tests it; after that, anyone may clone a repository onto it.
package hosts

import (
	"context"
	"slices"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/hosts/remote"
	"github.com/berth/berth/repos"
)

// Service holds what the commands need.
type Service struct {
	store *db.DB
	repos *repos.Service
}

// New returns the service.
func New(store *db.DB, repositories *repos.Service) *Service {
	return &Service{store: store, repos: repositories}
}

// Commands lists the commands, in the order in which help shows them.
func (s *Service) Commands() []*command.Command {
	return []*command.Command{s.listCommand(), s.addCommand(), s.testCommand(), s.removeCommand(), s.cloneCommand()}
}

// Lists are the names that a shell can complete.
func (s *Service) Lists() []command.List {
	return []command.List{
		command.ProfileList("hosts", s.store.Hosts, func(h db.Host) command.Choice { return command.Choice{Value: h.Name, Note: h.Address} }),
	}
}

// Host is all that is ever shown of a host.
type Host struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Address   string `json:"address"`
	Available bool   `json:"available"`
}

func shown(host db.Host) Host {
	address, _ := remote.ParseAddress(host.Address) // It was checked before it was saved.
	return Host{host.ID, host.Name, address.HostPort(), host.Available}
}

type listInput struct {
	All bool `json:"all,omitempty" flag:"all" only:"operator" jsonschema:"include hosts that share an id, and those of a missing repository"`
}

func (s *Service) listCommand() *command.Command {
	return command.New(command.Spec{
		Name: "list-ssh-hosts", Shell: "hosts list", Summary: "List the saved SSH hosts",
		Examples: []string{"berth hosts list"},
		Risk:     command.Read, Audience: command.Anyone, Toolset: command.Git,
	}, func(ctx context.Context, call *command.Call, in listInput) ([]Host, error) {
		list := s.usable
		if in.All {
			list = s.store.Hosts
		}
		saved, err := list(ctx, call.Profile)
		hosts := make([]Host, len(saved))
		for i, host := range saved {
			hosts[i] = shown(host)
		}
		return hosts, err
	}, showHosts)
}

// usable leaves out the hosts that share an id, and those of a missing repository.
func (s *Service) usable(ctx context.Context, profile string) ([]db.Host, error) {
	hosts, err := s.store.Hosts(ctx, profile)
	if err != nil {
		return nil, err
	}
	registered, err := s.store.Repositories(ctx, profile)
	isRegistered := map[string]bool{}
	for _, repository := range registered {
		isRegistered[repository.Path] = true
	}
	holders := map[string]int{}
	for _, host := range hosts {
		holders[host.ID]++
	}
	return slices.DeleteFunc(hosts, func(host db.Host) bool {
		gone := !isRegistered[host.Repository] || repos.Missing(db.Repository{Path: host.Repository})
		return holders[host.ID] > 1 || host.Repository != "" && gone
	}), err
}

type choice struct {
	Name string `json:"name" arg:"NAME" complete:"hosts" jsonschema:"the host's name or id"`
}

// find is for the operator, who also reaches the hosts that are not usable.
func (s *Service) find(ctx context.Context, call *command.Call, nameOrID string) (db.Host, error) {
	hosts, err := s.store.Hosts(ctx, call.Profile)
	if err != nil {
		return db.Host{}, err
	}
	switch hosts = slices.DeleteFunc(hosts, func(h db.Host) bool { return h.Name != nameOrID && h.ID != nameOrID }); len(hosts) {
	case 0:
		return db.Host{}, command.Errorf(command.NotFound, "no host is named %.100q", nameOrID).WithHint("berth hosts list --all shows the hosts")
	case 1:
		return hosts[0], nil
	}
	return db.Host{}, command.Errorf(command.Conflict, "%d hosts have the id %s", len(hosts), nameOrID).
		WithHint("give the name, as berth hosts list --all shows it")
}

func showHosts(v *command.View, hosts []Host) {
	if len(hosts) == 0 {
		v.Aside(command.Plain.Of("No hosts. berth hosts add saves one."))
		return
	}
	v.Table("NAME", "ADDRESS", "AVAILABLE", "ID")
	for _, host := range hosts {
		available := command.Caution.Of("no")
		if host.Available {
			available = command.Good.Of("yes")
		}
		v.Row(command.Strong.Of(host.Name), command.Plain.Of(host.Address), available, command.Faint.Of(host.ID))
	}
}
