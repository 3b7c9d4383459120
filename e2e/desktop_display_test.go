package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/apps/desktop"
	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/netns"
)

func processNamed(d *berthtest.Dir, prefix string) int {
	d.T.Helper()
	pids := d.Processes()
	return pids[slices.IndexFunc(pids, func(pid int) bool { return strings.HasPrefix(berthtest.CommandLine(pid), prefix) })]
}

// noteDisplays returns a check that nothing is left of the displays that are open now.
func noteDisplays(d *berthtest.Dir) (wantGone func()) {
	var paths []string
	for _, app := range d.Status().Applications {
		env := environOf(d, app.Name)
		number := strings.TrimPrefix(launch.Getenv(env, "DISPLAY"), ":")
		paths = append(paths, launch.Getenv(env, "XDG_RUNTIME_DIR"), "/tmp/.X11-unix/X"+number, "/tmp/.X"+number+"-lock")
		d.OK("desktop", "screenshot", app.Name, "-o", os.DevNull)
	}
	pids := d.Processes()
	return func() {
		d.T.Helper()
		for _, pid := range slices.DeleteFunc(d.Processes(), func(pid int) bool { return !slices.Contains(pids, pid) }) {
			d.T.Errorf("left: %s", berthtest.CommandLine(pid))
		}
		for _, path := range paths {
			if _, err := os.Lstat(path); err == nil {
				d.T.Errorf("left: %s", path)
			}
		}
		segments, _ := os.ReadFile("/proc/sysvipc/shm")
		for line := range strings.Lines(string(segments)) {
			if creator, _ := strconv.Atoi(strings.Fields(line)[4]); slices.Contains(pids, creator) {
				d.T.Errorf("left: the segment %s", line)
			}
		}
	}
}

func TestDesktopsLeaveNothing(t *testing.T) {
	t.Parallel()
	entries := []string{windowed("gtk", "exec zenity --info")}
	for i := range 9 {
		entries = append(entries, windowed(fmt.Sprint("term", i), "exec xterm -e cat"))
	}
	m := desktopMachine(t, "xterm", "zenity")
	m = berthtest.NewAt(t, filepath.Join(m.Home, strings.Repeat("long", 50)))
	d := m.Workspace(desktopsOf(entries...))

	wantEqual(t, "the state", d.Up().State, "Running")
	wantGone := noteDisplays(d)
	d.OK("down")
	wantGone()

	d.Up()
	wantGone = noteDisplays(d)
	signalOwn(d, d.Supervisor(), syscall.SIGKILL)
	signalOwn(d, processNamed(d, "Xvfb"), syscall.SIGKILL) // This one cannot remove its own socket.
	d.Await("gtk", supervisor.Failed)
	d.OK("down")
	wantGone()
}

func TestDesktopFailsWithItsDisplay(t *testing.T) {
	t.Parallel()
	// xterm quits when its display goes; the other app does not notice.
	for _, c := range [][2]string{{"Xvfb", "exec xterm -e cat"}, {"Xvfb", "xterm -e cat; exec cat"}, {"dbus-daemon", "exec xterm -e cat"}} {
		d := desktopMachine(t, "xterm").Workspace(desktopsOf(windowed("app", c[1])))
		d.Up()
		wantGone := noteDisplays(d)
		signalOwn(d, processNamed(d, c[0]+" "), syscall.SIGKILL)
		wantEqual(t, "the error", d.Await("app", supervisor.Failed).Error, "lost its display: "+c[0]+" was killed by SIGKILL")
		d.OK("down")
		wantGone()
	}
}

func TestDesktopIsReadyWithAWindow(t *testing.T) {
	t.Parallel()
	d := desktopMachine(t, "xterm").Workspace(desktopsOf(windowed("blind", "exec cat", `"readyTimeout": 1`)))
	wantAll(t, d.Fails(command.StartFailed, "up").Message, "opened no window")
}

func TestDesktopDisplayIsPrivate(t *testing.T) {
	t.Parallel()
	m := desktopMachine(t, "xterm", "xdpyinfo", "dbus-send")
	// One workspace stands for the user's own session.
	user := m.Workspace(desktopsOf(windowed("term", "exec xterm -T Own -e cat")))
	user.Up()
	own := environOf(user, "term")
	for _, name := range []string{"DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "XDG_CONFIG_HOME"} {
		m.Env = append(m.Env, name+"="+launch.Getenv(own, name))
	}
	m.Env = append(m.Env, "WAYLAND_DISPLAY=wayland-0")
	d := m.Workspace(desktopsOf(windowed("term", "exec xterm -T Guest -e cat", `"environment": {"DISPLAY": ":0"}`)))
	d.Up()
	for dir, title := range map[*berthtest.Dir]string{user: "Own", d: "Guest"} {
		windows := berthtest.JSON[desktop.Inspection](dir, "desktop", "inspect", "term").Windows
		wantEqual(t, "the windows", []any{len(windows), windows[0].Title}, []any{1, title})
	}
	env := environOf(d, "term")
	wantEqual(t, "WAYLAND_DISPLAY", launch.Getenv(env, "WAYLAND_DISPLAY"), "agentup-hosted-no-wayland")
	runtimeDir, err := os.Stat(launch.Getenv(env, "XDG_RUNTIME_DIR"))
	berthtest.Must(t, err)
	wantEqual(t, "the runtime folder's mode", runtimeDir.Mode().Perm(), 0o700)

	// A single-instance app finds its twin by the bus, or by its settings folder.
	busID := func(dir *berthtest.Dir) string {
		return dir.Output(besideTerminal(dir, "dbus-send", "--print-reply=literal", "--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.GetId"))
	}
	if busID(d) == busID(user) || launch.Getenv(env, "XDG_CONFIG_HOME") == launch.Getenv(own, "XDG_CONFIG_HOME") {
		t.Error("the app shares the user's bus or settings")
	}

	d.Output(besideTerminal(d, "xdpyinfo"))
	for _, authority := range []string{os.DevNull, launch.Getenv(own, "XAUTHORITY")} {
		stranger := besideTerminal(d, "xdpyinfo")
		stranger.Env = append(stranger.Env, "XAUTHORITY="+authority)
		wantAll(t, berthtest.Capture(stranger).Stderr, "Authorization required")
	}
	listeners, err := ports.Listening(m.Processes(), (*exec.Cmd).Run)
	berthtest.Must(t, err)
	wantEqual(t, "open ports", len(slices.DeleteFunc(listeners, func(l ports.Listener) bool { return !l.Own })), 0)
	if public := d.OK("status", "--json") + d.OK("desktop", "status", "term", "--json"); strings.Contains(public, "cookie") {
		t.Errorf("the cookie is in %s", public)
	}
}

func TestDesktopIgnoresALeftOverLock(t *testing.T) {
	t.Parallel()
	d := desktopMachine(t, "xterm").Workspace(desktopsOf(windowed("term", "exec xterm -e cat")))
	installed, err := exec.LookPath("Xvfb")
	berthtest.Must(t, err)
	// The lock is for the very number that berth picks, and names a living process.
	d.Write("bin/Xvfb", fmt.Sprintf("#!/bin/sh\nprintf '%%10d\\n' %d >/tmp/.X${1#:}-lock\nexec %s \"$@\"\n", os.Getpid(), installed))
	d.Env = append(d.Env, "PATH="+d.Path+"/bin:"+os.Getenv("PATH"))
	d.Up()
	lock := "/tmp/.X" + variableOfApp(d, "term", "DISPLAY")[1:] + "-lock"
	d.OK("down")
	berthtest.Must(t, os.Remove(lock))
}

func TestDesktopNamesTheMissingPackage(t *testing.T) {
	t.Parallel()
	d := desktopMachine(t).Workspace(desktopsOf(`{"name": "app", "command": "/bin/cat"}`))
	d.Env = append(d.Env, "PATH="+d.Path+"/bin")
	wantAll(t, d.Fails(command.StartFailed, "up").Hint, "apt install xvfb")
	d.Write("bin/Xvfb", "#!/bin/sh\necho '(EE) no screens found'; exit 1\n")
	wantAll(t, d.Fails(command.StartFailed, "up").Hint, "apt install dbus")

	// This bus knows of no services.
	d.Write("bus.conf", `<busconfig><listen>unix:tmpdir=/tmp</listen><policy context="default">
		<allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`)
	path := "#!/bin/sh\nPATH='" + os.Getenv("PATH") + "'\n"
	d.Write("bin/dbus-daemon", path+"shift; exec dbus-daemon --config-file='"+d.Path+"/bus.conf' \"$@\"\n")
	wantAll(t, d.Fails(command.StartFailed, "up").Message, "Xvfb exited with status 1: no screens found")
	d.Write("bin/Xvfb", path+`exec Xvfb "$@"`)
	wantAll(t, d.Fails(command.StartFailed, "up").Hint, "apt install at-spi2-core")
}

func TestDesktopImportsNixLibraries(t *testing.T) {
	t.Parallel()
	if !netns.Enter(t) {
		return
	}
	m := desktopMachine(t, "xterm", "nix-shell")
	store, above := t.TempDir(), m.Folder()
	m.Env = append(m.Env, "NIX_STORE_DIR="+store+"/store", "NIX_STATE_DIR="+store+"/state", "NIX_LOG_DIR="+store+"/log", "NIX_REMOTE=local",
		"NIX_CONFIG=build-users-group =\nsubstitute = false", "NIX_BUILD_SHELL=bash", "NIX_LD_LIBRARY_PATH=/ld:/one", "LD_LIBRARY_PATH=/own:/ld")
	writeShell := func(libraries string) {
		above.Write("shell.nix", fmt.Sprintf(`builtins.trace "evaluated" (derivation {
			name = "shell"; system = builtins.currentSystem; builder = "/bin/sh";
			LD_LIBRARY_PATH = %q; shellHook = "echo welcome";
		})`, libraries))
	}
	above.Write("project/agent-up.json", desktopsOf(windowed("a", "xterm -e cat & wait"), windowed("b", "xterm -e cat & wait")))
	d := m.In(above.Path + "/project")
	want := func(libraries string, evaluations int) {
		t.Helper()
		d.Up()
		for _, app := range []string{"a", "b"} {
			wantEqual(t, "the libraries", variableOfApp(d, app, "LD_LIBRARY_PATH"), libraries)
		}
		d.OK("down")
		wantEqual(t, "evaluations", strings.Count(d.OK("logs"), "trace: evaluated"), evaluations)
	}
	writeShell("/one:/two")
	want("/one:/two:/ld:/own", 1)
	want("/one:/two:/ld:/own", 1)
	writeShell("/three")
	want("/three:/ld:/one:/own", 2)
	above.Write("shell.nix", "{ broken")
	want("/ld:/one:/own", 2)
	wantAll(t, d.OK("logs"), "syntax error")
}
