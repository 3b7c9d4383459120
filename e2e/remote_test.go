package e2e_test

import (
	"bufio"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/netns"
	"github.com/berth/berth/proxy"
	"github.com/berth/berth/proxy/ticket"
	"github.com/berth/berth/serve"
)

func TestAnotherMachine(t *testing.T) {
	t.Parallel()
	if !netns.Enter(t) {
		return
	}
	berthtest.Need(t, "curl")
	const host, address = "192.0.2.1", "192.0.2.1:8443"
	d := berthtest.New(t).Workspace(stackOf(served("web")))
	d.Output(d.Program("sh", "-ec", `ip netns add phone; ip link add near type veth peer name far netns phone
		ip address add `+host+`/24 dev near; ip link set near up
		ip -n phone address add 192.0.2.2/24 dev far; ip -n phone link set far up`))
	d.OK("serve", "--detach", "--remote", ":8443", "--public-url", "https://"+address)
	server, w := serverStatus(d), d.Up()
	bearer := []string{"-H", "Authorization: Bearer " + server.Token}
	// The status is 000 where there is no answer.
	want := func(status, url string, args ...string) string {
		t.Helper()
		result := berthtest.Capture(d.Program("ip", slices.Concat([]string{"netns", "exec", "phone", "curl", "--disable", "--silent", "--noproxy", "*",
			"--cacert", server.Remote.Certificate, "--cookie", "jar", "--cookie-jar", "jar", "--write-out", "%{stderr}%{http_code}", url}, args)...))
		wantEqual(t, url, result.Stderr, status)
		return result.Stdout
	}

	issued := parseJSON[proxy.Issued](t, want("200", "https://"+address+"/api/apps/tickets",
		append(bearer, "--json", fmt.Sprintf(`{"workspaceId": %q, "application": "web"}`, w.ID))...))
	forged := []string{"-H", ticket.Header + ": " + issued.Ticket, "-H", "X-Forwarded-Proto: https", "-H", "X-Forwarded-For: 127.0.0.1"}
	want("400", "http://"+address+issued.BootstrapPath, forged...)
	want("400", "http://"+address+"/api/apps/tickets", append(bearer, "-H", "X-Forwarded-Proto: https", "--json", "{}")...)
	want("000", fmt.Sprintf("http://%s:%d%s", host, server.Port, issued.BootstrapPath), forged...)
	want("000", fmt.Sprintf("http://%s:%d/", host, issued.AllocatedPort))

	want("401", "https://"+address+"/pid")
	want("302", issued.URL, forged[:2]...)
	wantAll(t, want("200", "https://"+address+"/env/AGENT_UP_AUDIT_ENDPOINT"), "https://"+address+"/api/audit/record/")
	want("401", "https://"+address+"/api/workspaces")
	for _, path := range []string{"/mcp", "/mcp/git", "/api/v1/info", "/api/v1/commands"} {
		want("404", "https://"+address+path, bearer...)
		want("404", "https://"+address+path, append(bearer, "-H", fmt.Sprint("Host: 127.0.0.1:", server.Port), "--json", "{}")...)
	}
}

func TestRemoteListenerIsOnlyEverAskedFor(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("web")))
	d.Up()
	remotely := []string{"serve", "--detach", "--remote", "127.0.0.1:0", "--public-url", "https://Dev.test:8443/", "--apps-domain", "apps.test"}
	printed, first := d.OK(remotely...), serverStatus(d)
	file, err := os.ReadFile(first.Remote.Certificate)
	berthtest.Must(t, err)
	block, _ := pem.Decode(file)
	wantAll(t, strings.ReplaceAll(printed, ":", ""), fmt.Sprintf("%X", sha256.Sum256(block.Bytes)))
	d.OK(remotely...)
	d.OK("serve", "--detach")
	d.Fails(command.Conflict, remotely[:4]...)
	link := d.OK("open", "--print")
	if !strings.HasPrefix(link, "https://web--shop.apps.test:8443/apps/") || strings.Count(link, "\n") != 1 {
		t.Errorf("a pipe got %q", link)
	}
	berthtest.Need(t, "script")
	onTerminal := func() string {
		return d.Output(d.Program("env", "TERM=xterm", "script", "--quiet", "--command", "berth open --print", os.DevNull))
	}
	wantAll(t, onTerminal(), "█ ▄▄▄▄▄ █", "https://web--shop.apps.test:8443/")

	killServer(d)
	if local := onTerminal(); strings.Contains(local, "█") || strings.Contains(local, "https://") || serverStatus(d).Remote != nil {
		t.Errorf("a start on demand brought remote access back:\n%s", local)
	}
	d.Fails(command.Conflict, remotely...)
	d.OK("serve", "stop")
	d.OK(remotely...)
	wantEqual(t, "the fingerprint", serverStatus(d).Remote.Fingerprint, first.Remote.Fingerprint)
	d.OK("serve", "stop")
	wantAll(t, berthtest.JSON[apps.Environment](d, "apps", "env").Variables["AGENT_UP_AUDIT_ENDPOINT"], first.URL)
}

func TestRemoteOptions(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Folder()
	const listen = "--remote=127.0.0.1:0"
	made := berthtest.JSON[serve.Status](d, "serve", "--detach", listen).Remote
	d.OK("serve", "stop")
	d.Output(d.Program("cp", made.Certificate, "cert.pem"))
	d.Output(d.Program("cp", strings.TrimSuffix(made.Certificate, ".crt")+".key", "key.pem"))
	for _, args := range [][]string{
		{"--remote=8443"}, {"--public-url=https://dev.test"}, {listen, "--tls-cert=cert.pem"},
		{listen, "--tls-cert=key.pem", "--tls-key=cert.pem"}, {listen, "--tls-cert=missing", "--tls-key=key.pem"},
		{listen, "--public-url=http://dev.test"}, {listen, "--public-url=https://dev.test/path"}, {listen, "--public-url=https://me@dev.test"},
		{listen, "--apps-domain=*.apps.test"}, {listen, "--apps-domain=apps.test", "--public-url=https://viewer.apps.test"},
	} {
		d.Fails(command.InvalidArguments, append([]string{"serve"}, args...)...)
		d.Fails(command.InvalidArguments, append([]string{"serve", "--detach"}, args...)...)
	}
	d.Fails(command.Conflict, "serve", "--detach", "--remote", strangerOn(t, "127.0.0.1", 0).Addr().String())

	foreground := d.Command("serve", "--json", listen, "--tls-cert=cert.pem", "--tls-key=key.pem")
	out, err := foreground.StdoutPipe()
	berthtest.Must(t, err)
	berthtest.Must(t, foreground.Start())
	line, _ := bufio.NewReader(out).ReadString('\n')
	given := parseJSON[serve.Status](t, line)
	wantEqual(t, "the certificate", []string{given.Remote.Certificate, given.Remote.Fingerprint, given.Token}, []string{d.Path + "/cert.pem", made.Fingerprint, ""})
	v := newVisitor(t, d, access{tls: true})
	v.origin = "https://" + given.Remote.Address
	v.want(200, "GET /api/workspaces", "Authorization", "Bearer "+v.server.Token)
	berthtest.Must(t, foreground.Process.Signal(syscall.SIGINT))
	berthtest.Must(t, foreground.Wait())
}
