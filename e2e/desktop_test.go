package e2e_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/berth/berth/apps/desktop"
	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/internal/berthtest"
)

// desktopMachine has the programs of a display, and these.
func desktopMachine(t *testing.T, programs ...string) *berthtest.Machine {
	berthtest.Need(t, append(programs, "Xvfb", "dbus-daemon")...)
	m := berthtest.New(t)
	m.Env = append(m.Env, "LC_ALL=C.UTF-8", "HOME="+t.TempDir())
	return m
}

func desktopsOf(entries ...string) string {
	return `{"name": "studio", "desktopApplications": [` + strings.Join(entries, ",") + `]}`
}

// windowed is an entry that runs a shell script.
func windowed(name, script string, members ...string) string {
	command, _ := json.Marshal([]string{"sh", "-c", script})
	return "{" + strings.Join(append(members, fmt.Sprintf(`"name": %q, "command": %s`, name, command)), ",") + "}"
}

// terminalScript puts whatever is typed into the file "typed".
const terminalScript = `exec xterm -e sh -c 'stty raw -echo; exec cat >typed'`

func awaitTyped(d *berthtest.Dir, want string) {
	d.T.Helper()
	berthtest.Eventually(d.T, "the terminal has "+strconv.Quote(want), func() bool { return len(d.Read("typed")) >= len(want) })
	if got := d.Read("typed"); got != want {
		d.T.Fatalf("the terminal got %q, want %q", got, want)
	}
}

// awaitTerminal waits until terminalScript has set its terminal up.
func awaitTerminal(d *berthtest.Dir) {
	d.T.Helper()
	berthtest.Eventually(d.T, "the terminal is reading", func() bool {
		_, err := os.Stat(d.Path + "/typed")
		return err == nil
	})
}

func awaitPrinted(d *berthtest.Dir, text string) {
	d.T.Helper()
	berthtest.Eventually(d.T, "an app prints "+strconv.Quote(text), func() bool { return strings.Contains(d.OK("logs"), text) })
}

func environOf(d *berthtest.Dir, app string) []string {
	d.T.Helper()
	var env []byte
	berthtest.Eventually(d.T, "the app is past its exec", func() bool {
		env, _ = os.ReadFile(fmt.Sprintf("/proc/%d/environ", *d.App(app).PID))
		return len(env) > 0
	})
	return strings.Split(strings.TrimSuffix(string(env), "\x00"), "\x00")
}

func variableOfApp(d *berthtest.Dir, app, name string) string {
	d.T.Helper()
	return launch.Getenv(environOf(d, app), name)
}

// besideTerminal prepares a program on the display of the app "term".
func besideTerminal(d *berthtest.Dir, program string, args ...string) *exec.Cmd {
	d.T.Helper()
	cmd := d.Program(program, args...)
	cmd.Env = environOf(d, "term")
	return cmd
}

func decodePNG(t testing.TB, data []byte) image.Image {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(data))
	berthtest.Must(t, err)
	return picture
}

// desktopAgent drives one app over MCP alone.
type desktopAgent struct {
	httpAgent
	d   *berthtest.Dir
	app string
	// generation is the last that it saw.
	generation int64
}

type toolArgs map[string]any

type desktopReply struct {
	Content []struct {
		Type, Text, MimeType string
		Data                 []byte
	}
	StructuredContent json.RawMessage
	IsError           bool
}

func (r desktopReply) text() string { return r.Content[len(r.Content)-1].Text }

func driveDesktop(d *berthtest.Dir, app string) *desktopAgent {
	a := &desktopAgent{httpAgent: startServer(d), d: d, app: app}
	a.inspect()
	return a
}

func (a *desktopAgent) try(verb string, args toolArgs) desktopReply {
	a.t.Helper()
	args["workspaceId"], args["application"] = a.d.Path, a.app
	if !slices.Contains([]string{"inspect", "screenshot", "wait"}, verb) {
		args["generation"] = a.generation
	}
	encoded, err := json.Marshal(args)
	berthtest.Must(a.t, err)
	return parseJSON[struct{ Result desktopReply }](a.t, a.want(200, "POST /mcp/browser", toolCall("desktop_"+verb, string(encoded)))).Result
}

func (a *desktopAgent) do(verb string, args toolArgs) desktopReply {
	a.t.Helper()
	reply := a.try(verb, args)
	if reply.IsError {
		a.t.Fatalf("%s %v: %s", verb, args, reply.text())
	}
	return reply
}

func (a *desktopAgent) inspect() desktop.Inspection {
	a.t.Helper()
	seen := parseJSON[desktop.Inspection](a.t, a.do("inspect", toolArgs{}).text())
	a.generation = seen.Generation
	return seen
}

func (a *desktopAgent) element(what string, suits func(desktop.Element) bool) desktop.Element {
	a.t.Helper()
	var elements []desktop.Element
	defer func() {
		if a.t.Failed() {
			a.t.Logf("it shows %+v", elements)
		}
	}()
	berthtest.Eventually(a.t, "the app shows "+what, func() bool {
		elements = a.inspect().Elements
		return slices.ContainsFunc(elements, suits)
	})
	return elements[slices.IndexFunc(elements, suits)]
}

func (a *desktopAgent) field() desktop.Element {
	a.t.Helper()
	return a.element("a field", func(e desktop.Element) bool { return slices.Contains(e.States, "editable") })
}

func (a *desktopAgent) button(name string) desktop.Element {
	a.t.Helper()
	return a.element("the button "+name, func(e desktop.Element) bool { return strings.HasSuffix(e.Role, "button") && e.Name == name })
}
