// Package page writes the short pages that a browser gets in place of an app.
package page

import (
	"crypto/rand"
	_ "embed" // For the template.
	"html/template"
	"net/http"
	"sync"

	"github.com/berth/berth/proxy/ticket"
)

//go:embed page.html
var source string

var layout = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(source)) })

// Notice says what is the matter, and what to run.
type Notice struct {
	Status  int
	Title   string
	Text    string
	Command string
}

type content struct {
	Notice
	Nonce string
	// TicketHeader is set for the bootstrap page.
	TicketHeader string
	Admitted     bool
}

// Write replies with the notice.
func (n Notice) Write(w http.ResponseWriter) { content{Notice: n}.write(w) }

// WriteBootstrap replies with the page that takes a ticket out of its fragment,
// sends it to its own path, and goes on to "/". It shows the notice if that
// fails, unless the browser is admitted already.
func (n Notice) WriteBootstrap(w http.ResponseWriter, admitted bool) {
	n.Status = http.StatusOK
	content{Notice: n, TicketHeader: ticket.Header, Admitted: admitted}.write(w)
}

func (c content) write(w http.ResponseWriter) {
	c.Nonce = rand.Text()
	own := "'nonce-" + c.Nonce + "'"
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + own
	if c.TicketHeader != "" {
		policy += "; connect-src 'self'; script-src " + own
	}
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(c.Status)
	_ = layout().Execute(w, c) // Nobody is left to tell.
}
