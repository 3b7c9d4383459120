package dashboard

import (
	"context"
	"time"

	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/proxy/browser"
	"github.com/berth/berth/proxy/origin"
	"github.com/berth/berth/proxy/ticket"
)

type openInput struct {
	Print bool `json:"print,omitempty" flag:"print" jsonschema:"print the link, and open nothing"`
}

// Opened is a link that was printed, or handed to the browser.
type Opened struct {
	// ID is what tickets revoke takes.
	ID        string    `json:"id"`
	Origin    string    `json:"origin"`
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expiresAt"`
	Browser   bool      `json:"browser"`
}

// ForgetSessions must come before a server's first request. While none ran, an
// open tab may have shown its session to a stranger who had taken the port.
func ForgetSessions(ctx context.Context, store *db.DB) error {
	return store.DeleteTicketsOfKind(ctx, ticketKind)
}

// Command is berth ui, the only source of the dashboard's tickets. startServer
// returns once a server listens.
func Command(store *db.DB, startServer func(context.Context, command.Caller) error) *command.Command {
	return command.New(command.Spec{
		Name: "open_dashboard", Shell: "ui",
		Summary: "Open the dashboard in the browser",
		Description: "Needs a terminal, and starts the server if need be. The tab has your rights for 12 hours, " +
			"or until berth tickets revoke.",
		Examples: []string{"berth ui", "berth ui --print"},
		Risk:     command.Write,
	}, func(ctx context.Context, call *command.Call, in openInput) (Opened, error) {
		if call.Ask == nil {
			return Opened{}, command.Errorf(command.PreconditionFailed, "the dashboard opens only from a terminal").
				WithHint("its link gives the operator's rights; ask the user to run berth ui")
		}
		if err := startServer(ctx, call.Caller); err != nil {
			return Opened{}, err
		}
		opened, err := issue(ctx, store, ticket.HolderFor(in.Print), call)
		if err != nil || in.Print {
			return opened, err
		}
		opened.Browser = true
		return opened, browser.Open(ctx, call.Env, opened.URL)
	}, showOpened)
}

func issue(ctx context.Context, store *db.DB, holder ticket.Holder, call *command.Call) (Opened, error) {
	port, err := ports.Server(ctx, store)
	if err != nil {
		return Opened{}, err
	}
	issued, err := ticket.Issue(ctx, store, ticket.Target{Kind: ticketKind}, holder, call)
	if err != nil {
		return Opened{}, err
	}
	call.Reveal()
	own := origin.Loopback(origin.DashboardLabel, port)
	return Opened{ID: issued.ID, Origin: own, URL: issued.Link(own + "/"), ExpiresAt: issued.ExpiresAt}, nil
}

func showOpened(v *command.View, opened Opened) {
	if opened.Browser {
		v.Line(command.Plain.Of("Opened "), command.Strong.Of(opened.Origin))
		return
	}
	v.Say("%s", opened.URL)
	v.Aside(command.Faint.Of("The link works once, within 30 seconds."))
}
