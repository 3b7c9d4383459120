package e2e_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/apps/desktop"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/browsertest"
)

// hardText has capitals with accents, an emoji and 300 distinct Chinese characters.
func hardText(round int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "ÁÅß测试😀 <Round %d> ", round)
	for i := range 300 {
		text.WriteRune(rune(0x4e00 + 31*i + round))
	}
	return text.String()
}

// typeHardTexts returns the last of the texts.
func typeHardTexts(a *desktopAgent) (text string) {
	a.t.Helper()
	for round := range 20 {
		text = hardText(round)
		a.do("fill", toolArgs{"ref": a.field().Ref, "text": text, "clear": true})
		a.element(fmt.Sprint("the text of round ", round), func(e desktop.Element) bool { return e.Value == text })
	}
	return text
}

func TestDesktopGTKOverMCP(t *testing.T) {
	t.Parallel()
	m := desktopMachine(t, "zenity")
	m.Env = append(m.Env, "NO_AT_BRIDGE=1")
	d := m.Folder()
	berthtest.Must(t, os.CopyFS(d.Path, os.DirFS("../examples/desktop")))
	openBridge(d).call("start_workspace", targetOf(d))
	a := driveDesktop(d, "Greeter")
	seen := a.inspect()
	wantEqual(t, "the screen", []any{seen.Width, seen.Height, seen.Windows[0].Title}, []any{640, 400, "Greeter"})

	text := typeHardTexts(a)
	a.do("fill", toolArgs{"ref": a.field().Ref, "text": " and more"})
	a.do("click", toolArgs{"ref": a.button("OK").Ref})
	awaitPrinted(d, "Hello, "+text+" and more!")

	found := parseJSON[desktop.Awaited](t, a.do("wait", toolArgs{"text": "hello, áå"}).text())
	wantEqual(t, "what the wait found", found.Element.Role, "label")
	a.do("press", toolArgs{"key": "Escape"})
	a.do("wait", toolArgs{"text": "Hello", "gone": true})
	wantAll(t, a.try("click", toolArgs{"ref": found.Element.Ref}).text(), "not_found")
	wantAll(t, a.try("wait", toolArgs{"text": "never", "timeout": 1}).text(), `"timeout"`, `"retryable":true`, `"generation":1`)

	// The click ends the app, and is no less done for that.
	a.do("click", toolArgs{"ref": a.button("Cancel").Ref, "screenshot": true})
	d.Await("greeter", "Completed")
	for name, content := range storedFiles(t, d.Home) {
		if strings.Contains(name, "berth.db") && strings.Contains(content, "<Round") {
			t.Errorf("%s has what was typed", name)
		}
	}
}

const formPage = `<!doctype html><meta charset="utf-8"><title>Form</title>
<label>Name <input id="field"></label> <button onclick="console.log('sent ' + field.value + '.')">Send</button>
<div style="height: 1500px"></div><button>Far down</button>`

func TestDesktopChromiumOverMCP(t *testing.T) {
	t.Parallel()
	script := `TMPDIR=` + browsertest.TempDir(t) + ` exec chromium --test-type --disable-gpu --no-first-run --disable-background-networking --disable-component-update ` +
		`--disable-sync --disable-quic --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' --password-store=basic ` +
		`--enable-logging=stderr --app="file://$PWD/form.html"`
	if os.Geteuid() == 0 {
		script += " --no-sandbox"
	}
	d := desktopMachine(t, "chromium").Repository(desktopsOf(windowed("browser", script)))
	d.Write("form.html", formPage)
	d.Commit()
	d.Up()
	a := driveDesktop(d, "browser")
	text := typeHardTexts(a)
	a.do("click", toolArgs{"ref": a.button("Send").Ref})
	awaitPrinted(d, "sent "+text+".")
	a.do("scroll", toolArgs{"deltaY": 30})
	a.button("Far down")

	// With one profile between them, the second would hand its page to the first and exit.
	other := d.Worktree("fix")
	other.Up()
	wantEqual(t, "the other worktree's field", driveDesktop(other, "browser").field().Value, "")
}

func TestDesktopQt(t *testing.T) {
	t.Parallel()
	d := desktopMachine(t, "pinentry-qt").Workspace(desktopsOf(windowed("pin", "echo GETPIN | pinentry-qt --timeout 0")))
	d.Up()
	a := driveDesktop(d, "pin")
	d.OK("desktop", "fill", "pin", "Grüße 测试x")
	d.OK("desktop", "press", "pin", "Backspace")
	d.OK("desktop", "click", "pin", "--ref", a.button("OK").Ref)
	awaitPrinted(d, "D Grüße 测试\n")
}

func TestDesktopTerminal(t *testing.T) {
	t.Parallel()
	// The terminal is asked to report clicks.
	d := desktopMachine(t, "xterm").Workspace(desktopsOf(windowed("term", strings.Replace(terminalScript, "stty", `printf "\033[?9h"; stty`, 1))))
	d.Up()
	awaitTerminal(d)
	wantAll(t, d.OK("desktop", "inspect", "term"), "publishes no accessibility tree")
	var ascii strings.Builder
	for c := ' '; c <= '~'; c++ {
		ascii.WriteRune(c)
	}
	d.OK("desktop", "press", "term", "CapsLock")
	d.OK("desktop", "fill", "term", "--", ascii.String()+hardText(0)+"\t\n")
	d.OK("desktop", "press", "term", "ArrowUp")
	d.OK("desktop", "press", "term", "Ctrl+C")
	d.OK("desktop", "click", "term", "5", "5")
	awaitTyped(d, ascii.String()+hardText(0)+"\t\r\x1b[A\x03\x1b[M !!")
}

func TestDesktopKeysFollowDialogs(t *testing.T) {
	t.Parallel()
	d := desktopMachine(t, "zenity", "xterm").Workspace(desktopsOf(windowed("app",
		`(`+terminalScript+`) & while read -r _ <ask; do zenity --entry --title Question; done`)))
	berthtest.Must(t, syscall.Mkfifo(d.Path+"/ask", 0o600))
	d.Up()
	awaitTerminal(d)
	d.OK("desktop", "click", "app", "1279", "799") // The pointer is now over no window.
	d.OK("desktop", "fill", "app", "before ")

	d.Write("ask", "\n")
	d.OK("desktop", "wait", "app", "Question")
	d.OK("desktop", "fill", "app", "in the dialog")
	d.OK("desktop", "fill", "app", "clicked ", "20", "20")
	d.OK("desktop", "fill", "app", "still ")
	d.OK("desktop", "fill", "app", ", é\n", "--ref", driveDesktop(d, "app").field().Ref)
	awaitPrinted(d, "in the dialog, é\n")

	d.OK("desktop", "click", "app", "1279", "799")
	d.OK("desktop", "wait", "app", "Question", "--gone")
	d.OK("desktop", "fill", "app", "after")
	awaitTyped(d, "before clicked still after")
}

func TestDesktopFrozenAppHangsNothing(t *testing.T) {
	t.Parallel()
	d := desktopMachine(t, "zenity").Workspace(desktopsOf(windowed("app", "exec zenity --entry --title Ice")))
	d.Up()
	a := driveDesktop(d, "app")
	field := a.field()
	signalOwn(d, *d.App("app").PID, syscall.SIGSTOP)
	seen := a.inspect()
	wantAll(t, seen.Reason, "did not answer")
	wantEqual(t, "the window", seen.Windows[0].Title, "Ice")
	a.do("screenshot", toolArgs{})
	signalOwn(d, *d.App("app").PID, syscall.SIGCONT)
	wantEqual(t, "the field's ref", a.field().Ref, field.Ref)
}

func TestDesktopCallersTakeTurns(t *testing.T) {
	t.Parallel()
	d := desktopMachine(t, "xterm").Workspace(desktopsOf(windowed("term", terminalScript)))
	d.Up()
	awaitTerminal(d)
	var texts []string
	results := make(chan berthtest.Result)
	for i := range 6 {
		text := strings.Repeat(string(rune('a'+i))+string(rune('A'+i))+string(rune('а'+i)), 500)
		texts = append(texts, text)
		go func() { results <- d.Run("desktop", "fill", "term", text+".") }()
	}
	for range texts {
		wantEqual(t, "a fill", <-results, berthtest.Result{})
	}
	berthtest.Eventually(t, "all is typed", func() bool { return strings.Count(d.Read("typed"), ".") == len(texts) })
	wantEqual(t, "the texts", slices.Sorted(strings.SplitSeq(strings.TrimSuffix(d.Read("typed"), "."), ".")), texts)
}

func TestDesktopInputNeedsTheCurrentGeneration(t *testing.T) {
	t.Parallel()
	d := desktopMachine(t, "xterm").Workspace(desktopsOf(windowed("term", terminalScript)))
	d.Up()
	awaitTerminal(d)
	a := driveDesktop(d, "term")
	a.do("fill", toolArgs{"text": "first"})
	awaitTyped(d, "first")
	berthtest.Must(t, os.Remove(d.Path+"/typed"))
	d.OK("apps", "restart", "term")
	awaitTerminal(d)

	for range 2 { // The server first holds the old display, and then the new one.
		wantAll(t, a.try("fill", toolArgs{"text": "stale"}).text(), "stale_generation", `"generation":2`)
		wantAll(t, a.try("press", toolArgs{"key": "s"}).text(), "stale_generation")
		a.do("screenshot", toolArgs{})
	}
	d.Fails(command.StaleGeneration, "desktop", "fill", "term", "stale", "--generation", "1")
	wantAll(t, d.Fails(command.InvalidArguments, "call", "desktop_press", `{"application": "term", "key": "s"}`).Message, "generation")
	a.inspect()
	a.do("fill", toolArgs{"text": "second"})
	awaitTyped(d, "second")

	d.OK("down")
	wantAll(t, a.try("press", toolArgs{"key": "s"}).text(), "precondition_failed", "stopped")
}

func TestDesktopRefusesBadInput(t *testing.T) {
	t.Parallel()
	d := desktopMachine(t, "xterm").Workspace(`{"name": "studio", "applications": [` + served("web") + `], "desktopApplications": [` +
		windowed("term", terminalScript) + "," + windowed("idle", "xterm", `"autostart": false`) + `]}`)
	d.Fails(command.PreconditionFailed, "desktop", "inspect", "term")
	d.Up()
	awaitTerminal(d)
	for _, line := range []string{
		"click term 1280 0", "click term --x=-1 --y 0", "click term 5", "click term", "click term 5 5 --ref e1", "click term 5 5 --button 3",
		"fill term a\x1b", "fill term a 0 800", "press term Hyperdrive", "press term a+b", "scroll term", "drag term 1 1",
		"drag term 1 1 1 800", "screenshot term --region 0,0,1281,1", "screenshot term --region 0,0,0,0",
		"screenshot term --region 1,2,3,4,5", "screenshot term -o -", "wait term --gone",
	} {
		d.Fails(command.InvalidArguments, append([]string{"desktop"}, strings.Split(line, " ")...)...)
	}
	d.Fails(command.NotFound, "desktop", "inspect", "web")
	d.Fails(command.NotFound, "desktop", "inspect", "absent")
	d.Fails(command.PreconditionFailed, "desktop", "inspect", "idle")
	d.OK("desktop", "fill", "term", "only this")
	awaitTyped(d, "only this")
}
