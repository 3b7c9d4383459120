package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/browsertest"
	"github.com/berth/berth/proxy"
)

func showing(text string) string { return fmt.Sprintf("document.body.innerText.includes(%q)", text) }

func TestViteInChromium(t *testing.T) {
	t.Parallel()
	vite := nodeFile(t, "node_modules/.bin/vite")
	for _, a := range accesses() {
		t.Run(a.name, func(t *testing.T) {
			d := berthtest.New(t).Workspace(stackOf(fmt.Sprintf(`{"name": "web", "command": [%q, "--port", "{{PORT}}"], "ports": [{"variable": "PORT"}]}`, vite)))
			write := func(text string) {
				d.Write("main.js", fmt.Sprintf("document.body.textContent = %q; import.meta.hot.accept();\n", text))
			}
			d.Write("index.html", `<!doctype html><body><script type="module" src="/main.js"></script>`)
			write("first draft")
			server, tlsAddress := a.serve(d), ""
			if d.Up(); a.tls {
				tlsAddress = server.Remote.Address
			}
			tab := browsertest.Start(t, tlsAddress)
			issued := berthtest.JSON[proxy.Issued](d, "open", "--print")
			link := a.link(issued, server)
			origin, _, _ := strings.Cut(link, issued.BootstrapPath)
			tab.Open(link)
			tab.Await(showing("first draft"))
			wantEqual(t, "the address", browsertest.Eval[string](tab, "window.loadedOnce = location.href"), origin+"/")

			// Vite's client falls back on the app's own port, which would hide a dead proxy.
			tab.AwaitSocket("ws" + strings.TrimPrefix(origin, "http") + "/")
			write("second draft")
			tab.Await(showing("second draft"))
			wantEqual(t, "the page was not reloaded", browsertest.Eval[bool](tab, `"loadedOnce" in window`), true)

			history := browsertest.Run(tab, chromedp.NavigationEntries())
			seen := append(tab.Requested(), browsertest.Eval[string](tab, "document.referrer + document.cookie"))
			for _, entry := range history.Entries {
				seen = append(seen, entry.URL)
			}
			if all := strings.Join(seen, "\n"); strings.Contains(all, issued.Ticket) || strings.Contains(all, "agent-up-proxy") {
				t.Errorf("a secret is in:\n%s", all)
			}
			wantUnstored(t, d, issued.Ticket)
		})
	}
}

func TestWorktreesKeepTheirLoginsApartInChromium(t *testing.T) {
	t.Parallel()
	first := berthtest.New(t).Repository(stackOf(mirrored(t, "web")))
	worktrees := map[string]*berthtest.Dir{"main": first, "fix": first.Worktree("fix")}
	browser, tabs, links := browsertest.Start(t, ""), map[string]*browsertest.Tab{}, map[string]string{}
	const atApp = `location.href == location.origin + "/" && document.body.innerText.includes("Listener")`
	for name, d := range worktrees {
		d.Up()
		tabs[name], links[name] = browser.NewTab(t), strings.TrimSpace(d.OK("open", "--print"))
		tabs[name].Open(links[name])
		tabs[name].Await(atApp)
		browsertest.Eval[bool](tabs[name], fmt.Sprintf(`localStorage.user = %q;
			fetch("/reply?h=Set-Cookie:login=%[1]s%%3BDomain=localhost", {method: "POST"}).then(reply => reply.ok)`, name))
	}
	for name, tab := range tabs {
		kept := browsertest.Eval[string](tab, `fetch("/").then(reply => reply.json()).then(seen => seen.Header.Cookie + " " + localStorage.user)`)
		wantEqual(t, "the cookie and the storage", kept, "login="+name+" "+name)
	}

	// With its cookie a browser goes on, and leaves no ticket in the address or unused.
	for _, link := range []string{links["main"], strings.TrimSpace(first.OK("open", "--print"))} {
		browser.Open(link)
		browser.Await(atApp)
	}
	if listed := first.OK("tickets", "list"); strings.Contains(listed, "unused") {
		t.Error(listed)
	}
	first.OK("tickets", "revoke")
	browser.Open(links["main"])
	browser.Await(showing("This link no longer works") + ` && location.hash == ""`)
	browsertest.Eval[string](browser, fmt.Sprintf("location.href = %q", strings.TrimSpace(first.OK("open", "--print"))))
	browser.Await(atApp)
}
