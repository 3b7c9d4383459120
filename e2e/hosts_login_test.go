package e2e_test

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/hosts"
	"github.com/berth/berth/internal/berthtest"
)

func feed(d *berthtest.Dir, input string, args ...string) berthtest.Result {
	cmd := d.Command(args...)
	cmd.Stdin = strings.NewReader(input)
	return berthtest.Capture(cmd)
}

func testAgentKey(t *testing.T, lab sshLab) {
	d := lab.operator(t)
	startSSHAgent(d, "stranger", "plain")
	d.Write(".ssh/config", "ForwardAgent yes\n")
	lab.Write("home/bash/.bashrc", `printf 'welcome'; echo "agent=$SSH_AUTH_SOCK." >>~/logins`)
	d.OK("hosts", "add", "box", "bash@"+labServer)
	host := berthtest.JSON[hosts.Host](d, "hosts", "test", "box")

	agent := openBridge(d)
	wantEqual(t, "the list", agent.call("list-ssh-hosts", "{}").text(), `[{"id":"`+host.ID+`","name":"box","address":"`+labServer+`","available":true}]`)
	wantEqual(t, "the result", agent.call("clone-to-ssh", cloneArgs(host, labSource, "~/by-agent")).text(), `{"cloned":true,"host":"box","path":"~/by-agent","branch":null}`)
	wantClone(t, "bash", "by-agent")
	if logins := lab.Read("home/bash/logins"); logins == "" || strings.Contains(logins, "agent=/") {
		t.Errorf("want logins with no agent, got %q", logins)
	}

	d.OK("hosts", "add", "by-public-key", "bash@"+labServer, "--identity", labDir+"/plain.pub")
	d.OK("hosts", "test", "by-public-key")
	d.OK("hosts", "add", "only", "bash@"+labServer, "--identity", labDir+"/stranger")
	wantAll(t, d.Fails(command.PreconditionFailed, "hosts", "test", "only").Message, "refused the login")
}

func testEncryptedKey(t *testing.T, lab sshLab) {
	d := lab.operator(t)
	startKeyring(d)
	d.OK("hosts", "add", "box", "sh@"+labServer, "--identity", labDir+"/locked")
	wantAll(t, d.Fails(command.PreconditionFailed, "hosts", "test", "box").Hint, "--passphrase-from")
	test := []string{"hosts", "test", "box", "--passphrase-from", "keyring"}
	wantAll(t, feed(d, "not the one\n", test...).Stderr, "does not unlock")
	for range 2 {
		wantAll(t, feed(d, labPassphrase+"\n", test...).Stdout, "is available")
	}
	wantEqual(t, "keyring entries", keyringEntries(d), 1)
	d.OK("hosts", "clone", "box", labSource, "~/encrypted")
	wantClone(t, "sh", "encrypted")
	wantNowhere(d, labPassphrase)
}

func testKeyringPassword(t *testing.T, lab sshLab) {
	d := lab.operator(t)
	startKeyring(d)
	add := []string{"hosts", "add", "box", "pass@" + labServer, "--password-from", "keyring"}
	wantAll(t, feed(d, labPassword+"\n", add...).Stdout, "Saved")
	wantAll(t, feed(d, labPassword+"\n", add...).Stderr, "already named")
	wantEqual(t, "keyring entries", keyringEntries(d), 1)
	host := berthtest.JSON[hosts.Host](d, "hosts", "test", "box")
	agent := openBridge(d)
	wantAll(t, agent.call("clone-to-ssh", cloneArgs(host, labSource, "~/by-password")).text(), `"cloned":true`)
	wantClone(t, "pass", "by-password")

	const shaped = "hunter-tulip-77"
	leaky := "git://" + serveTCP(t, func(conn net.Conn) {
		message := "ERR you said " + labPassword + " to https://maria:" + shaped + "@forge.invalid/\n"
		fmt.Fprintf(conn, "%04x%s", 4+len(message), message)
		neverAnswer(conn)
	}) + "/w.git"
	overMCP := agent.ask(toolCall("clone-to-ssh", cloneArgs(host, leaky, "~/leak"))).Result.text()
	atShell := d.Run("hosts", "clone", "box", leaky, "~/leak").Stderr
	onScreen, _ := atTerminal(d, "hosts clone box "+leaky+" '~/leak'")
	for _, output := range []string{overMCP, atShell, onScreen} {
		wantAll(t, output, "you said [redacted]")
	}
	d.Write("export.json", d.OK("profile", "export"))
	wantNowhere(d, labPassword, overMCP, atShell, onScreen, d.Read("export.json"))
	wantNowhere(d, shaped, overMCP, atShell, onScreen)

	// A copy has no part in the original's entry.
	d.OK("profile", "import", "export.json", "--name", "copy")
	wantAll(t, d.Fails(command.PreconditionFailed, "--profile", "copy", "hosts", "test", "box").Hint, "--password-from")
	d.OK("--profile", "copy", "hosts", "remove", "box")
	wantEqual(t, "keyring entries", keyringEntries(d), 1)
	d.OK("hosts", "remove", "box")
	wantEqual(t, "keyring entries", keyringEntries(d), 0)

	feed(d, labPassword+"\n", add...)
	askKeyring(d, "/org/freedesktop/secrets", "org.freedesktop.Secret.Service.Lock", "array:objpath:/org/freedesktop/secrets/collection/login")
	wantAll(t, d.Fails(command.PreconditionFailed, "hosts", "test", "box").Message, "the keyring is locked")
	wantAll(t, d.OK("--json", "hosts", "remove", "box"), "still in the keyring")
}

func testNoKeyring(t *testing.T, lab sshLab) {
	d := lab.operator(t)
	d.Write("bin/dbus-launch", "#!/bin/sh\necho ran >~/launched\n")
	d.Env = append(d.Env, "PATH="+d.Path+"/bin:"+os.Getenv("PATH"))
	add := []string{"hosts", "add", "box", "pass@" + labServer, "--password-from", "keyring"}
	wantAll(t, feed(d, labPassword, add...).Stderr, "no keyring is available: there is no D-Bus session", "env:NAME, file:PATH or command:LINE")
	startBus(d)
	wantAll(t, feed(d, labPassword, add...).Stderr, "no Secret Service")
	wantEqual(t, "dbus-launch", d.Read("launched"), "")
	wantEqual(t, "the hosts", d.OK("--json", "hosts", "list"), "[]\n")
}

func testOtherSources(t *testing.T, lab sshLab) {
	d := lab.operator(t)
	d.Env = append(d.Env, "LAB_WORD="+labPassword)
	d.Write("password", labPassword+"\r\nnotes\n")
	for name, source := range map[string]string{"quiz": "env:LAB_WORD", "pass": "file:~/password"} {
		d.OK("hosts", "add", name, name+"@"+labServer, "--password-from", source)
		d.OK("hosts", "test", name)
	}
	d.Write("password", "not the one\n")
	wantAll(t, d.Fails(command.PreconditionFailed, "hosts", "test", "pass").Message, "refused the login")
	d.Env = append(d.Env, "LAB_WORD=")
	wantAll(t, d.Fails(command.PreconditionFailed, "hosts", "clone", "quiz", labSource, "~/w").Message, "LAB_WORD is not set")
	wantNowhere(d, labPassword)
}
