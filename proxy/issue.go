package proxy

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/proxy/ticket"
)

// portChoice picks one HTTP port of a workspace.
type portChoice struct {
	apps.Target
	Application   string `json:"application,omitempty" arg:"APP" complete:"apps" jsonschema:"the application; its first HTTP port is meant"`
	AllocatedPort int    `json:"allocatedPort,omitempty" flag:"port" range:"1,65535" jsonschema:"one of the workspace's allocated HTTP ports"`
}

// Issued is a ticket, with the ways to use it.
type Issued struct {
	ID            string    `json:"id"`
	Ticket        string    `json:"ticket"`
	BootstrapPath string    `json:"bootstrapPath"`
	ExpiresAt     time.Time `json:"expiresAt"`
	// URL is the public link if there is one, and otherwise LocalURL.
	URL      string `json:"url"`
	LocalURL string `json:"localUrl"`
	// DirectURL is the app's loopback address, for programs that cannot resolve
	// names under localhost. It needs no ticket.
	DirectURL     string `json:"directUrl"`
	WorkspaceID   string `json:"workspaceId"`
	Application   string `json:"application"`
	AllocatedPort int    `json:"allocatedPort"`
}

// destination is a port that its app was found to hold.
type destination struct {
	workspace apps.Workspace
	// slots holds the slot of each of the workspace's ports.
	slots   map[int]db.Slot
	port    int
	address netip.AddrPort
}

func (s *Service) issueCommand() *command.Command {
	return command.New(command.Spec{
		Name: "issue_ticket", Shell: "tickets issue",
		Summary: "Get a one-time link that opens a running app in a browser",
		Description: "Give application or allocatedPort. The url works once, within 30 seconds, while berth's server runs, " +
			"and keeps each worktree's cookies apart. Programs on this machine can use directUrl.",
		Examples: []string{"berth tickets issue web", "berth tickets issue --port 21034 --json"},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Orchestration,
		Routes: []command.Route{{Method: http.MethodPost, Path: "/api/apps/tickets"}},
	}, func(ctx context.Context, call *command.Call, in portChoice) (Issued, error) {
		if in.Application == "" && in.AllocatedPort == 0 {
			return Issued{}, command.Errorf(command.InvalidArguments, "neither an application nor an allocatedPort was given").
				WithHint("berth status shows both")
		}
		to, err := s.choose(ctx, call, in)
		if err != nil {
			return Issued{}, err
		}
		return s.issue(ctx, call, to, ticket.Bearer)
	}, showLink)
}

func (s *Service) choose(ctx context.Context, call *command.Call, in portChoice) (to destination, _ error) {
	place, err := s.apps.Locate(ctx, call, in.Target)
	if err != nil {
		return to, err
	}
	if to.workspace, err = s.apps.Status(ctx, place); err != nil {
		return to, err
	}
	app, port, err := in.among(to.workspace)
	if err != nil {
		return to, err
	}
	leases, err := s.store.Leases(ctx, place.ID)
	if err != nil {
		return to, err
	}
	to.port, to.slots = port, map[int]db.Slot{}
	for slot, leased := range leases {
		to.slots[leased] = slot
	}
	if app.State.Live() {
		to.address, err = locate(ctx, s.home, s.store, place.ID, to.slots[port])
	} else {
		err = explainAbsence(to.workspace.Name, app, port)
	}
	if absent, ok := errors.AsType[*absence](err); ok {
		return to, command.Errorf(command.Unavailable, "%s", absent.Title).WithHint("run %s", absent.Command)
	}
	return to, err
}

// among finds the port. With nothing to go by, it prefers an app that is up.
func (c portChoice) among(w apps.Workspace) (supervisor.Application, int, error) {
	owner, candidates := w.Name, w.Applications
	if c.Application != "" {
		app, err := w.Application(c.Application)
		if err != nil {
			return app, 0, err
		}
		owner, candidates = app.Name, []supervisor.Application{app}
	}
	for _, mustBeUp := range []bool{true, false} {
		for _, app := range candidates {
			numbers := httpPorts(app)
			chosen := slices.IndexFunc(numbers, func(port int) bool { return c.AllocatedPort == 0 || c.AllocatedPort == port })
			if chosen >= 0 && (app.State.Up() || !mustBeUp) {
				return app, numbers[chosen], nil
			}
		}
	}
	none := command.Errorf(command.NotFound, "%s has no HTTP port", owner)
	if c.AllocatedPort != 0 {
		none = command.Errorf(command.NotFound, "%d is not an HTTP port of %s", c.AllocatedPort, owner)
	}
	return supervisor.Application{}, 0, none.WithHint("berth status shows the ports")
}

func (s *Service) issue(ctx context.Context, call *command.Call, to destination, holder ticket.Holder) (Issued, error) {
	entry, err := s.name(ctx, to)
	if err != nil {
		return Issued{}, err
	}
	serverPort, err := ports.Server(ctx, s.store)
	if err != nil {
		return Issued{}, err
	}
	public, err := s.store.Public(ctx)
	if err != nil {
		return Issued{}, err
	}
	issued, err := ticket.Issue(ctx, s.store, entry.target, holder, call)
	if err != nil {
		return Issued{}, err
	}
	path, local := bootstrapPath(to.workspace.ID, to.port), entry.name.Local(serverPort)
	best := local
	if public.AppsHost != "" {
		best = entry.name.Remote(public.AppsHost)
	} else if public.URL != "" {
		best = public.URL
	}
	call.Reveal()
	return Issued{
		ID: issued.ID, Ticket: issued.Secret, BootstrapPath: path, ExpiresAt: issued.ExpiresAt,
		URL: issued.Link(best + path), LocalURL: issued.Link(local + path), DirectURL: "http://" + to.address.String(),
		WorkspaceID: to.workspace.ID, Application: entry.target.Application, AllocatedPort: to.port,
	}, nil
}

func showLink(v *command.View, issued Issued) {
	v.Say("%s", issued.URL)
	if issued.LocalURL != issued.URL {
		v.Aside(command.Faint.Of("On this machine: " + issued.LocalURL))
	}
	v.Aside(command.Faint.Of("The link works once, within 30 seconds. Programs on this machine can use " + issued.DirectURL))
}
