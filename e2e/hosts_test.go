package e2e_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/hosts"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/netns"
)

func TestSSHHosts(t *testing.T) {
	t.Parallel()
	if !netns.Enter(t) {
		return
	}
	lab := startLab(t)
	for name, test := range map[string]func(*testing.T, sshLab){
		"an agent's key over MCP": testAgentKey,
		"an encrypted key":        testEncryptedKey,
		"a keyring's password":    testKeyringPassword,
		"no keyring":              testNoKeyring,
		"other sources":           testOtherSources,
		"proxies":                 testProxies,
		"host keys":               testHostKeys,
		"a terminal":              testTerminal,
		"an import":               testImportedHost,
		"login shells":            testLoginShells,
		"failed clones":           testFailedClones,
		"unfit accounts":          testUnfitAccounts,
		"a source that hangs":     testHangingSource,
		"a git that ignores TERM": testStubbornGit,
		"a server that hangs":     testHangingServer,
		"an impatient caller":     testImpatientCaller,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, lab)
		})
	}
}

func TestCloneArgumentsAreCheckedBeforeTheHost(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Folder()
	for _, file := range []string{"../repos/testdata/validation.json", "../hosts/testdata/destinations.json"} {
		text, err := os.ReadFile(file)
		berthtest.Must(t, err)
		for _, row := range parseJSON[[]struct {
			Kind, Input string
			Accept      bool
		}](t, string(text)) {
			args := map[string]string{"hostId": strings.Repeat("0", 32), "url": "https://forge.invalid/w.git", "path": "/w"}
			args[strings.Replace(row.Kind, "destination", "path", 1)] = row.Input
			encoded, _ := json.Marshal(args)
			verdict := map[bool]command.Code{true: command.NotFound, false: command.InvalidArguments}[row.Accept]
			if failure := d.Fails(verdict, "call", "clone-to-ssh", string(encoded)); strings.Contains(failure.Message, "tulip") {
				t.Errorf("the password is in %q", failure.Message)
			}
		}
	}
	wantNowhere(d, "tulip")
}

// wantNowhere looks through the state folder, and so through the events and the logs.
func wantNowhere(d *berthtest.Dir, secret string, outputs ...string) {
	d.T.Helper()
	for name, content := range storedFiles(d.T.(*testing.T), d.Home) {
		if strings.Contains(content, secret) {
			d.T.Errorf("%q is stored in %s", secret, name)
		}
	}
	for _, output := range outputs {
		if strings.Contains(output, secret) {
			d.T.Errorf("%q is in:\n%s", secret, output)
		}
	}
}

func wantAvailable(d *berthtest.Dir, want bool) {
	d.T.Helper()
	if listed := berthtest.JSON[[]hosts.Host](d, "hosts", "list"); len(listed) != 1 || listed[0].Available != want {
		d.T.Errorf("want one host that is available: %t, got %+v", want, listed)
	}
}

func testProxies(t *testing.T, lab sshLab) {
	d := lab.operator(t)
	startSSHAgent(d, "plain")
	d.Write("more", "Host gate\n  HostName 127.0.0.2\n  Port 2202\n  User sh\n")
	d.Write(".ssh/config", "Include "+d.Path+`/more
Host jumped
  ProxyJump gate,sh@`+labServer+`
Host piped
  ProxyCommand sleep 300 & echo %r %n >~/proxied; exec nc %h %p
Host broken
  ProxyCommand echo no such tunnel >&2
Host looped
  ProxyJump looped
Host *
  HostName 127.0.0.1
  Port 2201
  User zsh
`)
	for _, alias := range []string{"jumped", "piped", "broken", "looped"} {
		d.OK("hosts", "add", alias, alias)
	}
	for _, alias := range []string{"jumped", "piped"} {
		d.OK("hosts", "test", alias)
		d.OK("hosts", "clone", alias, labSource, "~/"+alias)
		wantClone(t, "zsh", alias)
	}
	wantAll(t, d.Read("proxied"), "zsh piped")
	wantAll(t, d.Fails(command.Unavailable, "hosts", "test", "broken").Message, "no such tunnel")
	wantAll(t, d.Fails(command.PreconditionFailed, "hosts", "test", "looped").Message, "ProxyJump")

	d.Write(".ssh/known_hosts", "[127.0.0.1]:2201 "+lab.Read("host_ed25519.pub"))
	wantAll(t, d.Fails(command.PreconditionFailed, "hosts", "test", "jumped").Message, "[127.0.0.2]:2202 is not known")
}

func testHostKeys(t *testing.T, lab sshLab) {
	d := lab.operator(t)
	host := berthtest.JSON[hosts.Host](d, "hosts", "add", "box", "sh@"+labServer, "-i", labDir+"/plain", "--known-hosts", "keys/known")
	clone := []string{"call", "clone-to-ssh", cloneArgs(host, labSource, "~/keys")}
	fingerprint := lab.fingerprint("host_ed25519")

	wantAll(t, d.Fails(command.PreconditionFailed, "hosts", "test", "box").Message, "not known", fingerprint)
	d.Fails(command.PreconditionFailed, "hosts", "test", "box", "--fingerprint", lab.fingerprint("stranger"))
	wantAll(t, d.Fails(command.PreconditionFailed, clone...).Message, "never passed")
	wantEqual(t, "known_hosts", d.Read("keys/known"), "")

	d.Write("keys/known", "# no line end")
	d.OK("hosts", "test", "box", "--fingerprint", fingerprint)
	d.Output(d.Program("ssh-keygen", "-F", "[127.0.0.1]:2201", "-f", "keys/known"))
	for _, only := range []string{"host_ecdsa", "host_rsa"} {
		d.Write("keys/known", "[127.0.0.1]:2201 "+lab.Read(only+".pub"))
		d.Output(d.Program("ssh-keygen", "-H", "-f", "keys/known"))
		d.OK("hosts", "test", "box")
	}
	wantAvailable(d, true)

	for known, refusal := range map[string]string{
		"": "not known",
		"[127.0.0.1]:2201 " + lab.Read("stranger.pub"): "has changed",
		"@revoked * " + lab.Read("host_ed25519.pub"):   "revoked",
	} {
		d.Write("keys/known", known)
		wantAll(t, d.Fails(command.PreconditionFailed, clone...).Message, refusal)
		if known != "" {
			wantAll(t, d.Fails(command.PreconditionFailed, "hosts", "test", "box", "--fingerprint", fingerprint).Message, refusal)
		}
		wantEqual(t, "known_hosts", d.Read("keys/known"), known)
	}
	wantAvailable(d, false)
	wantEqual(t, "the clone is absent", isAbsent("sh", "keys"), true)
}

func testTerminal(t *testing.T, lab sshLab) {
	d := lab.operator(t)
	startKeyring(d)
	d.OK("hosts", "add", "box", "pass@"+labServer, "--known-hosts", "known")
	const accept, password = "[y/N]", "password for box"

	screen, passed := atTerminal(d, "hosts test box", accept, "\r")
	wantAll(t, screen, lab.fingerprint("host_ed25519"))
	if passed || d.Read("known") != "" {
		t.Fatalf("the key was accepted without a yes:\n%s", screen)
	}
	_, interrupted := atTerminal(d, "hosts test box", accept, "y\r", password, "\x03")
	_, mistyped := atTerminal(d, "hosts test box", password, "not the one\r")
	if interrupted || mistyped || keyringEntries(d) != 0 {
		t.Fatal("the test passed, or kept a password, without the right one")
	}
	screen, _ = atTerminal(d, "hosts test box", password, labPassword+"\r")
	wantAll(t, screen, "is available")
	d.OK("hosts", "clone", "box", labSource, "~/typed")
	wantNowhere(d, labPassword, screen)
}

func testImportedHost(t *testing.T, lab sshLab) {
	d := lab.operator(t)
	d.Write("password", labPassword+"\n")
	host := berthtest.JSON[hosts.Host](d, "hosts", "add", "box", "pass@"+labServer, "--password-from", "command:touch ~/ran; cat ~/password")
	d.OK("hosts", "test", "box")
	d.Write("export.json", d.OK("profile", "export"))
	berthtest.Must(t, os.Remove(d.Path+"/ran"))

	d.OK("profile", "import", "export.json", "--name", "copy")
	d.OK("profile", "use", "copy")
	wantAvailable(d, false)
	clone := []string{"call", "clone-to-ssh", cloneArgs(host, labSource, "~/imported")}
	d.Fails(command.PreconditionFailed, clone...)
	screen, _ := atTerminal(d, "hosts test box", "[y/N]", "n\r")
	wantAll(t, screen, "touch ~/ran", "was not tested")
	wantAll(t, string(d.Fails(command.PreconditionFailed, "hosts", "test", "box").Details), "touch ~/ran")
	if _, err := os.Stat(d.Path + "/ran"); err == nil {
		t.Error("the imported command has run")
	}
	d.OK("hosts", "test", "box", "--yes")
	d.OK(clone...)
	wantNowhere(d, labPassword, d.Read("export.json"))
}
