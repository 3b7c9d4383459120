package e2e_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/hosts"
	"github.com/berth/berth/internal/berthtest"
)

const (
	// labDir is in the namespace's own /run, where nothing needs deleting.
	labDir = "/run/lab"
	// labServer and labJump are two addresses of one sshd.
	labServer, labJump = "127.0.0.1:2201", "127.0.0.2:2202"
	labSource          = "git://127.0.0.1/shop.git"

	// labPassword has no shape that a scrubber could know it by.
	labPassword     = "plum tree 41 lantern"
	labPasswordHash = "$6$berthtests$q7wN939gphLO7u.H0CNVkz2LRbCwrzKrmdK8L/IdNhJHFIxI/G/bpPV8V/k88dtEWvayPM8ylv2zuevR/VlH.."
	labPassphrase   = "seven quiet herons"
)

// labUsers are the accounts, as NAME:SHELL. Each takes the keys "plain" and
// "locked", but only pass and quiz take the password.
const labUsers = "sh:sh bash:bash zsh:zsh fish:fish pass:sh quiz:sh asker:sh hang:sh stubborn:bash gitless:bash barred:true"

const labServerConfig = `ListenAddress ` + labServer + `
ListenAddress ` + labJump + `
HostKey /run/lab/host_ed25519
HostKey /run/lab/host_ecdsa
HostKey /run/lab/host_rsa
AuthorizedKeysFile /run/lab/authorized_keys
StrictModes no
PidFile none
MaxStartups 100
KexAlgorithms curve25519-sha256
UsePAM yes
PasswordAuthentication no
KbdInteractiveAuthentication no
Match User pass
  PasswordAuthentication yes
Match User quiz
  KbdInteractiveAuthentication yes
`

// sshLab is an OpenSSH server with accounts of its own, and a git server beside it.
type sshLab struct{ *berthtest.Dir }

// startLab needs a test that has called netns.Enter, since it mounts over /etc.
func startLab(t *testing.T) sshLab {
	berthtest.Need(t, "sshd", "ssh-agent", "ssh-add", "ssh-keygen", "bash", "zsh", "fish", "nc", "script", "dbus-daemon", "dbus-send", "gnome-keyring-daemon")
	berthtest.Must(t, os.Mkdir(labDir, 0o755))
	berthtest.Must(t, os.Mkdir("/run/sshd", 0o755))
	lab := sshLab{berthtest.New(t).In(labDir)}
	lab.addAccounts()
	for _, key := range [][3]string{
		{"host_ed25519", "ed25519"}, {"host_ecdsa", "ecdsa"}, {"host_rsa", "rsa"},
		{"plain", "ed25519"}, {"locked", "rsa", labPassphrase}, {"stranger", "ed25519"},
	} {
		keygen := lab.Program("ssh-keygen", "-q", "-a", "1", "-f", key[0], "-t", key[1], "-N", key[2])
		if key[1] == "rsa" {
			keygen.Args = append(keygen.Args, "-b", "2048")
		}
		lab.Output(keygen)
	}
	lab.Write("authorized_keys", lab.Read("plain.pub")+lab.Read("locked.pub"))
	lab.Write("sshd_config", labServerConfig)
	sshd, _ := exec.LookPath("sshd") // It wants to be run by its whole path.
	background(t, lab.Program(sshd, "-D", "-f", labDir+"/sshd_config", "-E", labDir+"/sshd.log"))

	source := lab.Repository("{}")
	source.Git("branch", "topic/a'b$c")
	source.Git("clone", "--quiet", "--bare", ".", labDir+"/shop.git")
	background(t, lab.Program(lab.Git("--exec-path")+"/git-daemon", "--export-all", "--listen=127.0.0.1", "--base-path="+labDir))
	for _, address := range []string{labServer, labJump, "127.0.0.1:9418"} {
		awaitListener(t, "tcp", address)
	}
	return lab
}

func (lab sshLab) addAccounts() {
	var passwd, shadow strings.Builder
	passwd.WriteString("root:x:0:0::/run/lab:/bin/sh\nsshd:x:999:999::/run/sshd:/bin/false\n")
	for i, account := range strings.Fields(labUsers) {
		name, shell, _ := strings.Cut(account, ":")
		shell, _ = exec.LookPath(shell)
		fmt.Fprintf(&passwd, "%s:x:%d:999::%s:%s\n", name, 3000+i, homeOf(name), shell)
		fmt.Fprintf(&shadow, "%s:%s:20000::::::\n", name, labPasswordHash)
		berthtest.Must(lab.T, os.MkdirAll(homeOf(name), 0o755))
		berthtest.Must(lab.T, os.Chown(homeOf(name), 3000+i, 999))
	}
	lab.Write("etc/passwd", passwd.String())
	lab.Write("etc/shadow", shadow.String())
	lab.Write("etc/pam.d/sshd", "auth required pam_unix.so nodelay\naccount required pam_permit.so\nsession required pam_permit.so\n")
	for _, name := range []string{"passwd", "shadow", "pam.d"} {
		lab.Output(lab.Program("mount", "--bind", "etc/"+name, "/etc/"+name))
	}
}

func homeOf(user string) string { return filepath.Join(labDir, "home", user) }

// background runs a program until the test ends.
func background(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	berthtest.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // It may have exited.
		_ = cmd.Wait()
	})
}

func awaitListener(t testing.TB, network, address string) {
	t.Helper()
	berthtest.Eventually(t, address+" listens", func() bool {
		conn, err := net.Dial(network, address)
		return err == nil && conn.Close() == nil
	})
}

// operator is a shell in a new home folder, with no key, agent or keyring. Its
// known_hosts has the server and the jump host.
func (lab sshLab) operator(t *testing.T) *berthtest.Dir {
	d := berthtest.New(t).Folder()
	d.Env = append(d.Env, "HOME="+d.Path, "SSH_AUTH_SOCK=", "DBUS_SESSION_BUS_ADDRESS=")
	d.Write(".ssh/known_hosts", "[127.0.0.1]:2201,[127.0.0.2]:2202 "+lab.Read("host_ed25519.pub"))
	return d
}

func (lab sshLab) fingerprint(key string) string {
	return strings.Fields(lab.Output(lab.Program("ssh-keygen", "-l", "-f", key+".pub")))[1]
}

// passHost saves a host that is named for its user, logs in with the plain key,
// and has passed its test.
func passHost(d *berthtest.Dir, user string, flags ...string) hosts.Host {
	d.T.Helper()
	d.OK(append([]string{"hosts", "add", user, user + "@" + labServer, "--identity", labDir + "/plain"}, flags...)...)
	return berthtest.JSON[hosts.Host](d, "hosts", "test", user)
}

func cloneArgs(host hosts.Host, url, path string) string {
	return fmt.Sprintf(`{"hostId": %q, "url": %q, "path": %q}`, host.ID, url, path)
}

func wantClone(t testing.TB, user, path string) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(homeOf(user), path, "agent-up.json")); err != nil {
		t.Errorf("there is no clone: %v", err)
	}
}

func isAbsent(user, path string) bool { return !pathExists(homeOf(user), path) }

// processesOf lists the command lines of an account's living processes.
func processesOf(user string) (lines []string) {
	uid := 3000 + slices.IndexFunc(strings.Fields(labUsers), func(account string) bool { return strings.HasPrefix(account, user+":") })
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		status, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "status"))
		if line := berthtest.CommandLine(pid); line != "" && strings.Contains(string(status), fmt.Sprintf("\nUid:\t%d\t", uid)) {
			lines = append(lines, line)
		}
	}
	return lines
}

func startSSHAgent(d *berthtest.Dir, keys ...string) {
	socket := filepath.Join(shortDir(d.T), "agent")
	background(d.T, d.Program("ssh-agent", "-D", "-a", socket))
	awaitListener(d.T, "unix", socket)
	d.Env = append(d.Env, "SSH_AUTH_SOCK="+socket)
	for _, key := range keys {
		d.Output(d.Program("ssh-add", labDir+"/"+key))
	}
}

// shortDir has room for a socket's path.
func shortDir(t testing.TB) string {
	dir, err := os.MkdirTemp(labDir, "") //nolint:usetesting // t.TempDir's path may be too long.
	berthtest.Must(t, err)
	return dir
}

// startBus starts a session bus that activates no service.
func startBus(d *berthtest.Dir) {
	dir := shortDir(d.T)
	d.Write("bus.conf", `<busconfig><type>session</type><listen>unix:path=`+dir+`/bus</listen>
		<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	background(d.T, d.Program("dbus-daemon", "--nofork", "--config-file=bus.conf"))
	awaitListener(d.T, "unix", dir+"/bus")
	d.Env = append(d.Env, "DBUS_SESSION_BUS_ADDRESS=unix:path="+dir+"/bus", "XDG_RUNTIME_DIR="+dir, "XDG_DATA_HOME="+dir)
}

func startKeyring(d *berthtest.Dir) {
	startBus(d)
	daemon := d.Program("gnome-keyring-daemon", "--foreground", "--components=secrets", "--unlock")
	daemon.Stdin = strings.NewReader("the keyring's own password")
	background(d.T, daemon)
	berthtest.Eventually(d.T, "the keyring is unlocked", func() bool { return strings.Contains(keyringProperty(d, "Locked"), "false") })
}

func askKeyring(d *berthtest.Dir, args ...string) string {
	return berthtest.Capture(d.Program("dbus-send", append([]string{"--session", "--print-reply", "--dest=org.freedesktop.secrets"}, args...)...)).Stdout
}

func keyringProperty(d *berthtest.Dir, name string) string {
	return askKeyring(d, "/org/freedesktop/secrets/aliases/default", "org.freedesktop.DBus.Properties.Get", "string:org.freedesktop.Secret.Collection", "string:"+name)
}

func keyringEntries(d *berthtest.Dir) int {
	return strings.Count(keyringProperty(d, "Items"), "object path")
}

// serveTCP handles connections on loopback until the test ends.
func serveTCP(t testing.TB, handle func(net.Conn)) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	berthtest.Must(t, err)
	var handlers sync.WaitGroup
	handlers.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			handlers.Go(func() {
				defer conn.Close()
				handle(conn)
			})
		}
	})
	t.Cleanup(func() {
		listener.Close()
		handlers.Wait()
	})
	return listener.Addr().String()
}

func neverAnswer(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

// atTerminal runs berth on a terminal. dialogue alternates between a question to
// wait for and what to type. It returns all that the terminal showed.
func atTerminal(d *berthtest.Dir, args string, dialogue ...string) (screen string, succeeded bool) {
	d.T.Helper()
	file, err := os.Create(filepath.Join(d.Path, "screen"))
	berthtest.Must(d.T, err)
	defer file.Close()
	cmd := d.Program("script", "--quiet", "--return", "--command", "berth "+args, os.DevNull)
	cmd.Stdout, cmd.Stderr = file, file
	keyboard, err := cmd.StdinPipe()
	berthtest.Must(d.T, err)
	berthtest.Must(d.T, cmd.Start())
	seen := 0
	for step := range slices.Chunk(dialogue, 2) {
		berthtest.Eventually(d.T, "berth asks "+step[0], func() bool { return strings.Contains(d.Read("screen")[seen:], step[0]) })
		seen = len(d.Read("screen"))
		fmt.Fprint(keyboard, step[1])
	}
	err = cmd.Wait()
	return d.Read("screen"), err == nil
}
