package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
	"github.com/berth/berth/proxy/page"
	"github.com/berth/berth/redact"
)

// absence is the error for an app that cannot be reached, as its page tells it.
type absence struct {
	page.Notice
	// passing is true if that is about to change by itself.
	passing bool
}

func (a *absence) Error() string { return a.Title }

// locate asks the supervisor where an app holds a slot's port at this moment. It
// goes by the slot, so a port that has moved is followed, and one that another
// program has taken is not.
func locate(ctx context.Context, dir home.Dir, store *db.DB, workspaceID string, slot db.Slot) (netip.AddrPort, error) {
	snapshot, err := supervisor.Client{Home: dir, Store: store, WorkspaceID: workspaceID}.Inspect(ctx, slot.Application)
	if err != nil && !errors.Is(err, db.ErrNotFound) {
		return netip.AddrPort{}, err
	}
	leases, err := store.Leases(ctx, workspaceID)
	if err != nil {
		return netip.AddrPort{}, err
	}
	port := leases[slot]
	for _, app := range snapshot.Applications {
		if app.Name != slot.Application || !slices.Contains(httpPorts(app), port) {
			continue
		}
		host := snapshot.Listeners[app.Name].Host(port)
		if app.Kind == manifest.Container && app.State.Up() {
			host = ports.Loopback4
		}
		if !host.IsValid() {
			return netip.AddrPort{}, explainAbsence(snapshot.Workspace.Name, app, port)
		}
		return netip.AddrPortFrom(host, uint16(port)), nil
	}
	return netip.AddrPort{}, &absence{Notice: page.Notice{
		Status: http.StatusNotFound, Title: slot.Application + " no longer has this port",
		Text: "The port or the app has left the workspace. In its folder, open the app afresh:", Command: "berth open",
	}}
}

// httpPorts lists an app's HTTP ports. One that was never leased is 0.
func httpPorts(app supervisor.Application) (numbers []int) {
	for _, port := range app.AllocatedPorts {
		if port.Protocol == "http" {
			numbers = append(numbers, port.AllocatedPort)
		}
	}
	return numbers
}

func explainAbsence(workspace string, app supervisor.Application, port int) *absence {
	a := &absence{Notice: page.Notice{Status: http.StatusServiceUnavailable}}
	switch app.State {
	case supervisor.Starting:
		a.Title, a.Text, a.passing = "is starting", "This page reloads by itself. To follow its output, run:", true
		a.Command = commandFor("logs -f", workspace, app.Name)
	case supervisor.Failed:
		a.Title = "has crashed"
		a.Text = fmt.Sprintf("%s: %s. To see why, and to start it again, run:", app.Name, redact.Scrubber{}.Text(app.Error))
		a.Command = commandFor("logs", workspace, app.Name) + "; " + commandFor("up", workspace, app.Name)
	case supervisor.Running, supervisor.Unhealthy:
		a.Title, a.Text = fmt.Sprintf("is not listening on its port %d", port), "To find out why, run:"
		a.Command = commandFor("apps diagnose", workspace, "")
	case supervisor.Stopping:
		a.Title, a.Text, a.passing = "is stopping", "To start it again, run:", true
		a.Command = commandFor("up", workspace, app.Name)
	default:
		a.Title, a.Text = "is stopped", "To start it, run:"
		a.Command = commandFor("up", workspace, app.Name)
	}
	a.Title = app.Name + " " + a.Title
	return a
}

// commandFor is a command line that is safe to paste, whatever the app's name.
func commandFor(words, workspace, app string) string {
	line := "berth " + words + " -w " + workspace
	quoted, err := syntax.Quote(app, syntax.LangBash)
	switch {
	case app == "" || err != nil:
		return line
	case app[0] == '-':
		return line + " -- " + quoted
	}
	return line + " " + quoted
}
