package proxy

import (
	"errors"
	"net/http"

	"github.com/berth/berth/proxy/forward"
	"github.com/berth/berth/proxy/page"
	"github.com/berth/berth/redact"
)

// The pages for a visitor with no session name no app and no workspace.

func askForLink(status int, title, reason string) page.Notice {
	return page.Notice{
		Status: status, Title: title, Command: "berth open",
		Text: reason + " Run this in the app's folder, with --print if the link is for another device:",
	}
}

func needsTicket() page.Notice {
	return askForLink(http.StatusUnauthorized, "This browser needs a ticket", "It has none for this address, or its access has ended.")
}

func spentTicket() page.Notice {
	return askForLink(http.StatusUnauthorized, "This link no longer works", "A link works once, within 30 seconds.")
}

func wrongTicket() page.Notice {
	return askForLink(http.StatusForbidden, "This ticket is for something else", "A ticket opens one port of one app.")
}

func noEntrance() page.Notice {
	return askForLink(http.StatusNotFound, "There is nothing here", "On this address, berth keeps "+Prefix+" for its links.")
}

func needsTLS() page.Notice {
	return page.Notice{
		Status: http.StatusForbidden, Title: "This connection is not encrypted",
		Text: "Other machines need the TLS listener:", Command: "berth serve --remote ADDR",
	}
}

func noServiceWorker() page.Notice {
	return page.Notice{
		Status: http.StatusForbidden, Title: "No service workers on this address",
		Text: "All apps share it, and a worker would outlast its own. An app's own address allows them:", Command: "berth open",
	}
}

func foreignOrigin() page.Notice {
	return page.Notice{
		Status: http.StatusForbidden, Title: "This request came from elsewhere",
		Text: "A write or a WebSocket needs an Origin header with this address's own scheme, host and port.",
	}
}

func failure(err error) page.Notice {
	if errors.Is(err, forward.ErrBadRequest) {
		return page.Notice{Status: http.StatusBadRequest, Title: "This request cannot be forwarded", Text: "Its method or its path is not one for an app."}
	}
	return page.Notice{
		Status: http.StatusBadGateway, Title: "The app did not answer", Command: "berth apps diagnose",
		Text: "The cause: " + redact.Scrubber{}.Text(err.Error()) + ". Run this in the app's folder:",
	}
}
