package e2e_test

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/proxy"
	"github.com/berth/berth/proxy/ticket"
)

func TestTicketCommands(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Repository(stackOf(
		`{"name": "db", "command": "testapp", "ports": [{"variable": "PORT", "protocol": "tcp"}]}`,
		served("idle", `"autostart": false`), served("web")))
	wantAll(t, d.Fails(command.Unavailable, "open", "web").Hint, "berth up -w shop web")
	w, other := d.Up(), d.Worktree("fix")
	otherPort := portOf(other.Up().Applications[2])
	d.Fails(command.InvalidArguments, "tickets", "issue")
	d.Fails(command.NotFound, "tickets", "issue", "db")
	d.Fails(command.NotFound, "tickets", "issue", "wbe")

	early := parseJSON[proxy.Issued](t, d.OK("call", "issue_ticket", `{"application": "WEB"}`))
	wantEqual(t, "a server was started", serverStatus(d).Running, false)
	listed := berthtest.JSON[[]proxy.Access](d, "tickets", "list")[0]
	wantEqual(t, "its life", early.ExpiresAt.Sub(listed.IssuedAt), 30*time.Second)
	wantEqual(t, "the listing", []any{listed.ID, listed.Workspace, listed.Application, listed.IssuedBy, listed.Redeemed},
		[]any{early.ID, "shop", "web", "agent", false})
	agent := startServer(d)
	wantEqual(t, "the link", early.URL, fmt.Sprintf("http://web.shop.localhost:%d%s#ticket=%s", agent.Port, early.BootstrapPath, early.Ticket))
	wantEqual(t, "the direct URL", early.DirectURL, d.App("web").AllocatedPorts[0].URL)

	const route = "POST /api/apps/tickets"
	naming := func(port int) string { return fmt.Sprintf(`{"workspaceId": %q, "allocatedPort": %d}`, w.ID, port) }
	ports := portsOf(w)
	agent.want(404, route, naming(ports[0]))
	agent.want(404, route, naming(otherPort))
	agent.want(404, route, naming(agent.Port))
	agent.want(503, route, naming(ports[1]))
	issued := parseJSON[proxy.Issued](t, agent.want(200, route, naming(ports[2])))
	v := newVisitor(t, d, access{})
	v.origin = agent.URL
	v.want(302, "GET "+issued.BootstrapPath, ticket.Header, issued.Ticket)

	other.OK("tickets", "issue", "web")
	wantEqual(t, "revoked", len(berthtest.JSON[[]proxy.Access](d, "tickets", "revoke", "-w", "shop-fix")), 1)
	wantAll(t, d.OK("tickets", "list"), issued.ID, "redeemed")
	d.Fails(command.NotFound, "tickets", "revoke", "unknown")
	d.OK("tickets", "revoke")
	wantEqual(t, "the list", d.OK("tickets", "list", "--json"), "[]\n")
}

func TestOpenStartsTheServerAndTheBrowser(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("idle", `"autostart": false`), served("web")))
	d.Up()
	d.Write("browser", "#!/bin/sh\necho \"$1\" >link.new && mv link.new link\n")
	d.Env = append(d.Env, "BROWSER="+d.Path+"/browser")
	said := d.OK("open")
	berthtest.Eventually(t, "the browser has the link", func() bool { return d.Read("link") != "" })
	link, err := url.Parse(strings.TrimSpace(d.Read("link")))
	berthtest.Must(t, err)
	wantEqual(t, "the output", said, fmt.Sprintf("Opened http://web.shop.localhost:%d\n", serverStatus(d).Port))
	v := newVisitor(t, d, access{})
	v.origin = "http://" + link.Host
	v.want(302, "GET "+link.Path, ticket.Header, strings.TrimPrefix(link.Fragment, "ticket="))

	d.Env = append(d.Env, "BROWSER="+d.Path+"/missing")
	wantAll(t, d.Fails(command.CommandFailed, "open").Hint, "--print")
	d.OK("profile", "set", "serverEnabled", "false")
	d.Fails(command.PreconditionFailed, "open", "--print")
}

func TestALinkInABrowsersArgumentsIsOfNoUseToAnotherUser(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		berthtest.Lacks(t, "root")
	}
	d := berthtest.New(t).Workspace(stackOf(served("web")))
	d.Up()
	d.Env = append(d.Env, "BROWSER=true")
	statusFor := func(uid uint32, link proxy.Opened, more ...string) string {
		curl := exec.Command("curl", append(more, "--disable", "--noproxy", "*", "--silent", "--output", "/dev/null", "--write-out", "%{http_code}",
			"--header", ticket.Header+": "+link.Ticket, link.LocalURL)...)
		curl.Dir, curl.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
		status, err := curl.Output()
		berthtest.Must(t, err)
		return string(status)
	}
	const nobody = 65534
	opened := berthtest.JSON[proxy.Opened](d, "open")
	wantEqual(t, "another user", statusFor(nobody, opened, "--ipv4"), "401")
	wantEqual(t, "another user, over IPv6", statusFor(nobody, opened, "--ipv6"), "401")
	wantEqual(t, "another user, bound to the device", statusFor(nobody, opened, "--ipv4", "--interface", "lo"), "401")
	wantEqual(t, "the owner", statusFor(0, opened), "302")
	wantEqual(t, "another user with a printed link", statusFor(nobody, berthtest.JSON[proxy.Opened](d, "open", "--print")), "302")
}

func TestNamesThatSimplifyAlikeKeepDistinctOrigins(t *testing.T) {
	t.Parallel()
	names := []string{"Web!", "web", "测试", "試験", "viewer", strings.Repeat("long ", 20) + "a", strings.Repeat("long ", 20) + "b"}
	var entries []string
	for _, name := range names {
		entries = append(entries, mirrored(t, name))
	}
	v := visiting(t, access{}, entries...)
	origins := map[string]string{}
	for _, name := range names {
		v.enter(name)
		origins[name] = v.origin
	}
	wantAll(t, origins["web"], "//web.shop.")
	for name, origin := range origins {
		v.origin = origin
		wantEqual(t, origin, v.sees("GET /").App, name)
	}

	v.Write("agent-up.json", stackOf(entries[3], entries[0]))
	v.Up()
	for _, name := range []string{names[3], names[0]} {
		v.ticket(name)
		wantEqual(t, "the origin after an edit", v.origin, origins[name])
	}
}
