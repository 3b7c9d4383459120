// Package viewer shows a desktop app live in a browser, and takes that
// browser's input. It holds the commands that issue its tickets, and the handler
// of its origin.
package viewer

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/berth/berth/apps/desktop"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/proxy/browser"
	"github.com/berth/berth/proxy/origin"
	"github.com/berth/berth/proxy/ticket"
)

// Service holds what the commands need.
type Service struct {
	store       *db.DB
	desktops    *desktop.Service
	startServer func(context.Context, command.Caller) error
}

// New returns the service. startServer returns once a server listens.
func New(store *db.DB, desktops *desktop.Service, startServer func(context.Context, command.Caller) error) *Service {
	return &Service{store: store, desktops: desktops, startServer: startServer}
}

// Commands lists the commands, in the order in which help shows them.
func (s *Service) Commands() []*command.Command {
	return []*command.Command{s.viewCommand(), s.ticketCommand()}
}

// Link is a ticket for one display.
type Link struct {
	ID string `json:"id"`
	// ViewerURL is the public link if there is one, and otherwise LocalURL.
	ViewerURL    string    `json:"viewerUrl"`
	LocalURL     string    `json:"localUrl"`
	ExpiresAtUTC time.Time `json:"expiresAtUtc"`
}

func displayOf(workspaceID, application string) ticket.Target {
	return ticket.Target{Kind: "viewer", WorkspaceID: workspaceID, Slot: db.Slot{Application: application}}
}

func (s *Service) ticketCommand() *command.Command {
	return command.New(command.Spec{
		Name: "desktop_viewer_ticket", Shell: "desktop ticket",
		Summary:  "Get a one-time link for a person to watch and drive a desktop app",
		Examples: []string{"berth desktop ticket editor"},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Browser,
		Routes: []command.Route{{Method: http.MethodPost, Path: desktop.Route + "/viewer-ticket"}},
	}, func(ctx context.Context, call *command.Call, in desktop.Target) (Link, error) {
		screen, err := s.openScreen(ctx, call, in)
		if err != nil {
			return Link{}, err
		}
		if screen.State == supervisor.Starting {
			return Link{}, command.Errorf(command.Unavailable, "%s is starting", screen.Application).
				WithHint("berth apps wait, or wait_for_workspace, returns when it is ready")
		}
		return s.issue(ctx, call, screen, ticket.Bearer)
	}, showLink)
}

type viewInput struct {
	desktop.Target
	Print bool `json:"print,omitempty" flag:"print" jsonschema:"print the link, with a QR code if it is public, and open nothing"`
}

// Opened is a link that was printed, or handed to the browser.
type Opened struct {
	Link
	Browser bool `json:"browser"`
}

func (s *Service) viewCommand() *command.Command {
	return command.New(command.Spec{
		Name: "view_desktop", Shell: "desktop view",
		Summary:     "Watch and drive a desktop app in the browser",
		Description: "Starts the server if need be.",
		Examples:    []string{"berth desktop view editor", "berth desktop view editor --print"},
		Risk:        command.Write,
	}, s.view, func(v *command.View, opened Opened) {
		if opened.Browser {
			v.Say("Opened the viewer.")
			return
		}
		if opened.ViewerURL != opened.LocalURL {
			v.Picture(browser.QRCode(opened.ViewerURL))
		}
		showLink(v, opened.Link)
	})
}

// view does not wait for readiness, since the picture may show what holds it up.
func (s *Service) view(ctx context.Context, call *command.Call, in viewInput) (Opened, error) {
	screen, err := s.openScreen(ctx, call, in.Target)
	if err != nil {
		return Opened{}, err
	}
	if err := s.startServer(ctx, call.Caller); err != nil {
		return Opened{}, err
	}
	link, err := s.issue(ctx, call, screen, ticket.HolderFor(in.Print))
	if err != nil || in.Print {
		return Opened{Link: link}, err
	}
	return Opened{link, true}, browser.Open(ctx, call.Env, link.LocalURL)
}

// openScreen fails unless the app has a display.
func (s *Service) openScreen(ctx context.Context, call *command.Call, target desktop.Target) (desktop.Screen, error) {
	screen, err := s.desktops.ScreenOf(ctx, call, target)
	if err == nil {
		_, err = screen.Address()
	}
	return screen, err
}

func (s *Service) issue(ctx context.Context, call *command.Call, screen desktop.Screen, holder ticket.Holder) (Link, error) {
	port, err := ports.Server(ctx, s.store)
	if err != nil {
		return Link{}, err
	}
	public, err := s.store.Public(ctx)
	if err != nil {
		return Link{}, err
	}
	local := origin.Loopback(origin.ViewerLabel, port)
	best := local
	if public.AppsHost != "" {
		best = origin.Of("https", origin.ViewerLabel+"."+public.AppsHost)
	} else if call.OverTLS { // The one origin that is left is shared by every app.
		return Link{}, command.Errorf(command.PreconditionFailed, "the viewer has no address of its own for other machines").
			WithHint("start the server with --apps-domain, or forward its port with ssh -L")
	}
	issued, err := ticket.Issue(ctx, s.store, displayOf(screen.WorkspaceID, screen.Application), holder, call)
	if err != nil {
		return Link{}, err
	}
	call.Reveal()
	page := pagePath + "?" + url.Values{workspaceKey: {screen.WorkspaceID}, applicationKey: {screen.Application}}.Encode()
	return Link{ID: issued.ID, ViewerURL: issued.Link(best + page), LocalURL: issued.Link(local + page), ExpiresAtUTC: issued.ExpiresAt}, nil
}

func showLink(v *command.View, link Link) {
	v.Say("%s", link.ViewerURL)
	if link.LocalURL == link.ViewerURL {
		v.Aside(command.Faint.Of("The link works once, within 30 seconds, on this machine."))
		return
	}
	v.Aside(command.Faint.Of("On this machine: " + link.LocalURL))
	v.Aside(command.Faint.Of("The link works once, within 30 seconds."))
}
