package e2e_test

import (
	"database/sql"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/doctor"
	"github.com/berth/berth/home"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/dockertest"
	"github.com/berth/berth/internal/netns"
	"github.com/berth/berth/serve"
)

// patient is a shell that is out of reach of the developer's own keyring.
func patient(m *berthtest.Machine) *berthtest.Dir {
	d := m.Folder()
	d.Env = append(d.Env, "HOME="+d.Path, "DBUS_SESSION_BUS_ADDRESS=unix:path="+filepath.Join(d.Path, "no-bus"))
	return d
}

// findings are a doctor's checks, by name.
type findings struct {
	t      testing.TB
	checks map[string]doctor.Check
}

func examine(d *berthtest.Dir) findings {
	d.T.Helper()
	return examineBy(d, d.Command("doctor", "--json"))
}

// examineBy also holds that the exit status is 1 exactly when a check failed, and
// that whatever is not ok has a fix.
func examineBy(d *berthtest.Dir, cmd *exec.Cmd) findings {
	d.T.Helper()
	result := berthtest.Capture(cmd)
	var report doctor.Report
	if result.Status == 0 {
		report = parseJSON[doctor.Report](d.T, result.Stdout)
	} else {
		report = parseJSON[struct {
			Error struct{ Details doctor.Report }
		}](d.T, result.Stderr).Error.Details
	}
	found, status := findings{d.T, map[string]doctor.Check{}}, 0
	for _, check := range report.Checks {
		if found.checks[check.Name] = check; check.State == doctor.Failed {
			status = 1
		}
		if (check.Fix == "") != (check.State == doctor.OK) {
			d.T.Errorf("the fix does not suit the state: %+v", check)
		}
	}
	if result.Status != status {
		d.T.Errorf("want exit status %d, got %+v", status, result)
	}
	return found
}

func (f findings) want(name string, state doctor.State, parts ...string) findings {
	f.t.Helper()
	check := f.checks[name]
	matches := check.State == state
	for _, part := range parts {
		matches = matches && strings.Contains(check.Detail+"\n"+check.Fix, part)
	}
	if !matches {
		f.t.Errorf("want %s to be %s with %q, got %+v", name, state, parts, check)
	}
	return f
}

// fingerprint tells whether anything under a folder was made, removed or written.
func fingerprint(t testing.TB, root string) (lines []string) {
	berthtest.Must(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			lines = append(lines, fmt.Sprint(path, info.Mode(), info.Size(), info.ModTime()))
		}
		return err
	}))
	return lines
}

func TestDoctorChecksPrograms(t *testing.T) {
	t.Parallel()
	berthtest.Need(t, "Xvfb", "dbus-daemon")
	d := patient(berthtest.New(t))
	examine(d).want("git", doctor.OK, "git 2.").want("xvfb", doctor.OK).want("dbus", doctor.OK).want("at-spi", doctor.OK)

	d.Env = append(d.Env, "PATH="+filepath.Join(d.Path, "bin"), "XDG_DATA_DIRS="+d.Path, "XDG_DATA_HOME=")
	examine(d).want("git", doctor.Failed, "not installed").want("docker", doctor.Absent, "install Docker").
		want("xvfb", doctor.Absent, "apt install xvfb").want("dbus", doctor.Absent, "apt install dbus").want("at-spi", doctor.Absent, "at-spi2-core")
	wantAll(t, d.Run("doctor").Stderr, "broken: git", "failed   git", "fix: install git 2.38", "absent   xvfb")

	d.Write("bin/Xvfb", "#!/bin/sh\necho cannot open libGL >&2; exit 127\n")
	for release, state := range map[string]doctor.State{"2.9.5": doctor.Warning, "2.37.7": doctor.Warning, "2.38.0": doctor.OK, "2.39.5 (Apple Git-154)": doctor.OK, "3.0.0": doctor.OK} {
		d.Write("bin/git", "#!/bin/sh\necho 'git version "+release+"'\n")
		examine(d).want("git", state, release).want("xvfb", doctor.Warning, "libGL")
	}
	wantAll(t, d.OK("doctor"), "ok       git", "warning  xvfb", "fix: reinstall")
}

func TestDoctorChecksTheDatabaseAndChangesNothing(t *testing.T) {
	t.Parallel()
	d := patient(berthtest.NewAt(t, filepath.Join(t.TempDir(), strings.Repeat("a long name ", 12), "state")))
	examine(d).want("state", doctor.OK, "first use").want("database", doctor.OK, "first use").want("server", doctor.OK, "not running")
	if _, err := os.Stat(filepath.Dir(d.Home)); err == nil {
		t.Error("doctor made a folder")
	}
	d.OK("profile", "list")
	unchanged := func() findings {
		t.Helper()
		before := fingerprint(t, d.Home)
		defer func() { wantEqual(t, "the state folder", fingerprint(t, d.Home), before) }()
		return examine(d)
	}
	unchanged().want("state", doctor.OK).want("database", doctor.OK, "berth.db")

	path := filepath.Join(d.Home, "berth.db")
	whole, err := os.ReadFile(path)
	berthtest.Must(t, err)
	rewrite := func(content []byte) { berthtest.Must(t, os.WriteFile(path, content, 0o600)) }
	defer rewrite(whole)
	alter := func(statement string) {
		store, err := sql.Open("sqlite", path)
		berthtest.Must(t, err)
		defer store.Close()
		_, err = store.Exec(statement)
		berthtest.Must(t, err)
	}
	alter("DELETE FROM goose_db_version WHERE version_id > 1")
	unchanged().want("database", doctor.OK)
	alter("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)")
	unchanged().want("database", doctor.Failed, "newer berth", "upgrade")
	for _, damaged := range [][]byte{whole[:len(whole)/2], []byte(strings.Repeat("no database ", 100))} {
		rewrite(damaged)
		unchanged().want("database", doctor.Failed, "away").want("server", doctor.OK)
	}
}

func TestDoctorChecksTheServer(t *testing.T) {
	t.Parallel()
	d := patient(berthtest.New(t))
	server := startServer(d)
	examine(d).want("server", doctor.OK, server.URL).want("database", doctor.OK)
	if text := d.OK("doctor"); strings.Contains(text, server.Token) {
		t.Errorf("doctor shows the token:\n%s", text)
	}

	upgraded := doctor.Command(home.Dir(d.Home), serve.New(home.Dir(d.Home), nil, nil, "v9.0.0"), "v9.0.0")
	registry := command.NewRegistry(nil, nil)
	registry.Add(upgraded)
	report, failure := registry.Invoke(t.Context(), command.Caller{Operator: true, Env: d.Env}, upgraded.Name, nil)
	wantEqual(t, "the failure", failure, nil)
	wantAll(t, string(report), `{"name":"server","state":"warning"`, "and this is v9.0.0", "berth serve stop")

	killServer(d)
	var stranger net.Listener
	berthtest.Eventually(t, "the port is free", func() bool {
		stranger, _ = net.Listen("tcp", strings.TrimPrefix(server.URL, "http://"))
		return stranger != nil
	})
	defer stranger.Close()
	examine(d).want("server", doctor.Warning, fmt.Sprint("port ", server.Port)).want("database", doctor.OK)
	d.OK("profile", "set", "serverEnabled", "false")
	examine(d).want("server", doctor.Absent, "serverEnabled true")
}

func TestDoctorOutlastsWhatHangs(t *testing.T) {
	t.Parallel()
	berthtest.Need(t, "docker")
	d := patient(berthtest.New(t))
	mute, err := net.Listen("unix", filepath.Join(d.Path, "s"))
	berthtest.Must(t, err)
	defer mute.Close()
	server := startServer(d)
	signalOwn(d, server.PID, syscall.SIGSTOP)
	defer signalOwn(d, server.PID, syscall.SIGCONT)
	d.Write("bin/git", "#!/bin/sh\nsleep 600\n")
	d.Env = append(d.Env, "PATH="+filepath.Join(d.Path, "bin")+":"+os.Getenv("PATH"),
		"DOCKER_HOST=unix://"+mute.Addr().String(), "DBUS_SESSION_BUS_ADDRESS=unix:path="+mute.Addr().String())
	found := examine(d).want("database", doctor.OK)
	for _, name := range []string{"git", "server", "docker", "keyring"} {
		found.want(name, doctor.Warning, "not answer")
	}
}

// asNobody runs doctor as a user who is not root, from a copy that they can reach.
func asNobody(d *berthtest.Dir, state string) findings {
	d.T.Helper()
	const nobody = 65534
	d.Output(d.Program("cp", "-u", berthtest.Binary(), "/run/berth"))
	cmd := d.In("/").Program("/run/berth", "doctor", "--json")
	cmd.Env = append(cmd.Env, "BERTH_HOME="+state, "HOME=/run/nowhere")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return examineBy(d, cmd)
}

func TestDoctorChecksTheStateFolder(t *testing.T) {
	t.Parallel()
	if !netns.Enter(t) {
		return
	}
	const state = "/run/disk/my state"
	d := patient(berthtest.New(t))
	shell := func(script string) { d.Output(d.Program("sh", "-ec", script, "sh", state)) }
	shell(`mkdir /run/disk; mount -t tmpfs -o size=300m,mode=755 tmpfs /run/disk`)
	asNobody(d, state).want("state", doctor.Failed, "may not write to /run/disk")
	shell(`touch "$1"`)
	asNobody(d, state).want("state", doctor.Failed, "not a folder")
	shell(`rm "$1"; mkdir -m 755 "$1"; chown 65534 "$1"`)
	asNobody(d, state).want("state", doctor.Warning, "chmod 700 '"+state+"'")
	shell(`chmod 700 "$1"`)
	asNobody(d, state).want("state", doctor.OK)
	shell(`export BERTH_HOME="$1"; berth profile list; berth doctor | grep "another user"`)
	asNobody(d, state).want("state", doctor.Failed, "sudo chown -R").want("database", doctor.Failed, "permission denied")
	shell(`chown -R 65534 "$1"; mount -o remount,size=8m /run/disk`)
	asNobody(d, state).want("state", doctor.Warning, "only 7 MiB").want("database", doctor.OK)
	shell(`head -c 7500k /dev/zero >/run/disk/filler`)
	asNobody(d, state).want("state", doctor.Failed, "is full")
	shell(`mount -o remount,ro,size=300m /run/disk`)
	asNobody(d, state).want("state", doctor.Failed, "read-only")
	shell(`mount -o remount,rw /run/disk; mount -t tmpfs tmpfs /proc`)
	asNobody(d, state).want("state", doctor.Failed, "mount /proc")
	shell(`umount /proc`)
}

func TestDoctorChecksDocker(t *testing.T) {
	t.Parallel()
	if !netns.Enter(t) {
		return
	}
	engine := dockertest.Start(t)
	d := patient(berthtest.New(t))
	d.Env = append(d.Env, engine.Env()...)
	examine(d).want("docker", doctor.OK)
	asNobody(d, "/run/nowhere").want("docker", doctor.Warning, "permission denied", "join the group")

	engine.Docker(t, "context", "create", "own", "--docker", "host="+strings.TrimPrefix(engine.Env()[0], "DOCKER_HOST="))
	d.Env = append(d.Env, "DOCKER_HOST=")
	examine(d).want("docker", doctor.Warning, "not running", "/var/run/docker.sock")
	d.Output(d.Program("docker", "context", "use", "own"))
	examine(d).want("docker", doctor.OK, "dockertest")
	engine.Stop()
	examine(d).want("docker", doctor.Warning, "not running", "start Docker")
	d.Env = append(d.Env, "DOCKER_CONTEXT=gone")
	examine(d).want("docker", doctor.Warning, `"gone" is missing`)
}

func TestDoctorChecksTheKeyringAndNeitherStartsNorUnlocksIt(t *testing.T) {
	t.Parallel()
	if !netns.Enter(t) {
		return
	}
	berthtest.Need(t, "dbus-daemon", "dbus-send", "gnome-keyring-daemon")
	berthtest.Must(t, os.Mkdir(labDir, 0o755))
	d := patient(berthtest.New(t))
	examine(d).want("keyring", doctor.Warning, "cannot reach")
	d.Env = append(d.Env, "DBUS_SESSION_BUS_ADDRESS=")
	examine(d).want("keyring", doctor.Absent, "no D-Bus session")

	// This bus is where a login has it, and would start the keyring for whoever asked.
	berthtest.Must(t, os.MkdirAll("/run/user/0", 0o700))
	background(t, d.Program("dbus-daemon", "--session", "--nofork", "--address=unix:path=/run/user/0/bus"))
	awaitListener(t, "unix", "/run/user/0/bus")
	for range 2 {
		examine(d).want("keyring", doctor.OK, "not running")
	}

	startBus(d)
	examine(d).want("keyring", doctor.Absent, "no Secret Service")
	background(t, d.Program("gnome-keyring-daemon", "--foreground", "--components=secrets"))
	berthtest.Eventually(t, "the Secret Service answers", func() bool { return askKeyring(d, "/", "org.freedesktop.DBus.Peer.Ping") != "" })
	examine(d).want("keyring", doctor.Warning, "no default keyring")

	startKeyring(d)
	examine(d).want("keyring", doctor.OK, "unlocked")
	askKeyring(d, "/org/freedesktop/secrets", "org.freedesktop.Secret.Service.Lock", "array:objpath:/org/freedesktop/secrets/collection/login")
	examine(d).want("keyring", doctor.Warning, "is locked")
}

// packetCounts has the namespace's counters of IP packets, those with no route among them.
func packetCounts(d *berthtest.Dir) string {
	return d.Output(d.Program("sh", "-c", `cat /proc/net/snmp /proc/net/snmp6 2>/dev/null | grep -E '^(Ip:|Ip6Out)'`))
}

func TestDoctorSendsNoPacket(t *testing.T) {
	t.Parallel()
	if !netns.Enter(t) {
		return
	}
	berthtest.Need(t, "docker", "ssh")
	d := patient(berthtest.New(t))
	d.Write("resolv.conf", "nameserver 127.0.0.1\n")
	d.Output(d.Program("mount", "--bind", "resolv.conf", "/etc/resolv.conf"))
	d.Env = append(d.Env, "DOCKER_CONFIG=", "DOCKER_HOST=", "DOCKER_CLI_OTEL_EXPORTER_OTLP_ENDPOINT=")
	d.Output(d.Program("docker", "context", "create", "far", "--docker", "host=tcp://engine.invalid:2375"))
	d.Output(d.Program("docker", "context", "use", "far"))
	startServer(d)

	before, base := packetCounts(d), slices.Clip(d.Env)
	for _, c := range []struct {
		env, name string
		state     doctor.State
	}{
		{"DOCKER_CONTEXT=", "docker", doctor.Skipped},
		{"DOCKER_CONTEXT=far", "docker", doctor.Skipped},
		{"DOCKER_HOST=tcp://127.0.0.1:2375", "docker", doctor.Skipped},
		{"DOCKER_HOST=engine.invalid:2375", "docker", doctor.Skipped},
		{"DOCKER_HOST=ssh://me@engine.invalid", "docker", doctor.Skipped},
		{"DOCKER_HOST=unix:///run/none DOCKER_CONTEXT=far", "docker", doctor.Warning},
		{"DOCKER_CONTEXT=default HTTP_PROXY=http://proxy.invalid DOCKER_CLI_OTEL_EXPORTER_OTLP_ENDPOINT=http://otel.invalid:4317", "docker", doctor.Warning},
		{"DBUS_SESSION_BUS_ADDRESS=tcp:host=bus.invalid,port=4000", "keyring", doctor.Skipped},
		{"DBUS_SESSION_BUS_ADDRESS=unix:path=/run/none;tcp:host=bus.invalid,port=4000", "keyring", doctor.Skipped},
	} {
		d.Env = slices.Concat(base, strings.Fields(c.env))
		examine(d).want(c.name, c.state).want("server", doctor.OK, "running at")
		wantEqual(t, "the packets with "+c.env, packetCounts(d), before)
	}
	if berthtest.Capture(d.Program("docker", "version")); packetCounts(d) == before {
		t.Error("the counters miss the client's own DNS query")
	}
}
