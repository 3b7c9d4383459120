package proxy

import (
	"context"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/proxy/browser"
	"github.com/berth/berth/proxy/ticket"
)

type openInput struct {
	portChoice
	Print bool `json:"print,omitempty" flag:"print" jsonschema:"print the link, with a QR code if it is public, and open nothing"`
}

// Opened is a ticket that was printed, or handed to the browser.
type Opened struct {
	Issued
	Browser bool `json:"browser"`
}

func (s *Service) openCommand() *command.Command {
	return command.New(command.Spec{
		Name: "open_application", Shell: "open",
		Summary:     "Open an app in the browser, at an address of its own",
		Description: "Starts the server if need be. With no APP, it opens the first running app that has an HTTP port.",
		Examples:    []string{"berth open", "berth open web --print"},
		Risk:        command.Write,
	}, s.open, showOpened)
}

func (s *Service) open(ctx context.Context, call *command.Call, in openInput) (Opened, error) {
	to, err := s.choose(ctx, call, in.portChoice)
	if err != nil {
		return Opened{}, err
	}
	if err := s.startServer(ctx, call.Caller); err != nil {
		return Opened{}, err
	}
	issued, err := s.issue(ctx, call, to, ticket.HolderFor(in.Print))
	if err != nil || in.Print {
		return Opened{Issued: issued}, err
	}
	return Opened{issued, true}, browser.Open(ctx, call.Env, issued.LocalURL)
}

func showOpened(v *command.View, opened Opened) {
	if opened.Browser {
		origin, _, _ := strings.Cut(opened.LocalURL, opened.BootstrapPath)
		v.Line(command.Plain.Of("Opened "), command.Strong.Of(origin))
		v.Aside(command.Faint.Of("Programs on this machine can use " + opened.DirectURL))
		return
	}
	if opened.URL != opened.LocalURL {
		v.Picture(browser.QRCode(opened.URL))
	}
	showLink(v, opened.Issued)
}
