package e2e_test

import (
	"encoding/base64"
	"fmt"
	"image"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/browsertest"
	"github.com/berth/berth/proxy/viewer"
)

// echoingTerminal shows what is typed, and puts it in the file "typed" with
// reports of the mouse's buttons.
func echoingTerminal(name string) string {
	return windowed(name, `exec xterm -fn fixed -e sh -c 'printf "\033[?1000;1006h"; stty raw -echo; exec tee typed'`, `"window": {"width": 1000, "height": 600}`)
}

// mouseReport is xterm's for a press, or with "m" a release, in the cell at the pixel.
func mouseReport(button, x, y int, ending string) string {
	return fmt.Sprintf("\x1b[<%d;%d;%d%s", button, (x-3)/6+1, (y-3)/13+1, ending)
}

func viewerLink(d *berthtest.Dir, app string) viewer.Link {
	d.T.Helper()
	return berthtest.JSON[viewer.Opened](d, "desktop", "view", app, "--print").Link
}

// viewerTab is the viewer's page.
type viewerTab struct {
	*browsertest.Tab
	t *testing.T
}

func (v viewerTab) awaitState(state string) {
	v.t.Helper()
	v.Await(fmt.Sprintf("document.body.dataset.state == %q", state))
}

// over is where a pixel of the display is in the tab.
func (v viewerTab) over(x, y int) (_, _ float64) {
	at := browsertest.Eval[[2]float64](v.Tab, fmt.Sprintf(`{ const canvas = document.querySelector("canvas"), box = canvas.getBoundingClientRect();
		[box.x + %d * box.width / canvas.width, box.y + %d * box.height / canvas.height] }`, x, y))
	return at[0], at[1]
}

// awaitPictureOf waits until the canvas has the very pixels of a screenshot.
func (v viewerTab) awaitPictureOf(d *berthtest.Dir, app string) {
	v.t.Helper()
	d.OK("desktop", "wait", app, "--still-ms", "100", "-o", "still.png")
	browsertest.Eval[bool](v.Tab, fmt.Sprintf(`createImageBitmap(new Blob([Uint8Array.from(atob(%q), (c) => c.charCodeAt(0))])).then((image) => {
		const still = Object.assign(document.createElement("canvas"), {width: image.width, height: image.height});
		still.getContext("2d").drawImage(image, 0, 0);
		return Boolean(window.still = still.toDataURL());
	})`, base64.StdEncoding.EncodeToString([]byte(d.Read("still.png")))))
	v.Await(`document.querySelector("canvas").toDataURL() == still`)
}

func devTools[P any](v viewerTab, method cdp.Command[P, cdp.Empty], params P) {
	v.t.Helper()
	_, err := chromedp.Call(v.Context, method, params)
	berthtest.Must(v.t, err)
}

// strike presses keys as a keyboard does, with the text in the press.
// chromedp's own action types it apart, where the page cannot prevent it.
func (v viewerTab) strike(modifiers kb.Modifier, keys ...string) {
	v.t.Helper()
	for _, key := range keys {
		event := input.DispatchKeyEventParams{Type: "keyDown", Key: key, Modifiers: int64(modifiers)}
		if len(key) == 1 {
			event.WindowsVirtualKeyCode = int64(strings.ToUpper(key)[0])
			if modifiers == kb.ModifierNone {
				event.Text = key
			}
		}
		devTools(v, input.DispatchKeyEvent, event)
		event.Type, event.Text = "keyUp", ""
		devTools(v, input.DispatchKeyEvent, event)
	}
}

func (v viewerTab) write(text string) { v.strike(kb.ModifierNone, strings.Split(text, "")...) }

// gesture puts a finger down, and after the hold moves it along the path and lifts it.
// The times are only written in the events.
func (v viewerTab) gesture(hold time.Duration, path ...image.Point) {
	v.t.Helper()
	began := input.TimeSinceEpoch(time.Now().Unix())
	event := input.DispatchTouchEventParams{Type: "touchStart", Timestamp: began}
	for _, at := range path {
		x, y := v.over(at.X, at.Y)
		event.TouchPoints = []*input.TouchPoint{{X: x, Y: y}}
		devTools(v, input.DispatchTouchEvent, event)
		event.Type, event.Timestamp = "touchMove", began+input.TimeSinceEpoch(hold.Seconds())
	}
	event.Type, event.TouchPoints = "touchEnd", []*input.TouchPoint{}
	devTools(v, input.DispatchTouchEvent, event)
}

func TestViewerInChromium(t *testing.T) {
	t.Parallel()
	d := desktopMachine(t, "xterm").Workspace(desktopsOf(echoingTerminal("term")))
	d.Up()
	awaitTerminal(d)
	v := viewerTab{browsertest.Start(t, ""), t}
	browsertest.Run(v.Tab, chromedp.EmulateViewport(700, 500)) // The picture has to shrink.
	link := viewerLink(d, "term").ViewerURL
	v.Open(link)
	v.awaitState("live")
	address, secret, _ := strings.Cut(link, "#ticket=")
	wantEqual(t, "the address", browsertest.Eval[string](v.Tab, "location.href + document.cookie"), address)
	wantUnstored(t, d, secret)

	typed := ""
	expect := func(more string) {
		t.Helper()
		typed += more
		awaitTyped(d, typed)
	}
	x, y := v.over(306, 204)
	browsertest.Run(v.Tab, chromedp.MouseClickXY(x, y))
	expect(mouseReport(0, 306, 204, "M") + mouseReport(0, 306, 204, "m"))
	devTools(v, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: "mouseWheel", X: x, Y: y, DeltaX: 1, DeltaY: 200})
	expect(strings.Repeat(mouseReport(65, 306, 204, "M"), 2))

	v.write("Hi, <you>!")
	v.strike(kb.ModifierNone, "Tab", "ArrowUp")
	v.strike(kb.ModifierCtrl, "a")
	for _, kind := range []input.DispatchKeyEventType{"keyDown", "keyDown", "keyDown", "keyUp"} {
		devTools(v, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: kind, Key: "é", Code: "Digit2"})
	}
	expect("Hi, <you>!\t\x1b[A\x01ééé")
	devTools(v, input.ImeSetComposition, input.ImeSetCompositionParams{Text: "ceshi"})
	devTools(v, input.InsertText, input.InsertTextParams{Text: "测试"})
	expect("测试")

	// Selecting and copying in the page puts a text on the browser's clipboard.
	pasted := strings.Repeat("pasted 😀 ", 150) + "\n"
	browsertest.Eval[bool](v.Tab, fmt.Sprintf(`{ const field = document.querySelector("textarea"); field.value = %q; field.select(); true }`, pasted))
	devTools(v, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "Unidentified", Commands: []string{"copy"}})
	v.strike(kb.ModifierCtrl, "v")
	expect(strings.Replace(pasted, "\n", "\r", 1))

	// A swipe scrolls and a tap clicks; after a hold, they drag and right-click.
	v.gesture(0, image.Pt(60, 100), image.Pt(60, 160))
	expect(mouseReport(64, 60, 100, "M"))
	v.gesture(0, image.Pt(120, 48))
	expect(mouseReport(0, 120, 48, "M") + mouseReport(0, 120, 48, "m"))
	v.gesture(time.Second, image.Pt(120, 48), image.Pt(240, 100))
	expect(mouseReport(0, 120, 48, "M") + mouseReport(0, 240, 100, "m"))
	v.gesture(time.Second, image.Pt(120, 48))
	expect(mouseReport(2, 120, 48, "M") + mouseReport(2, 120, 48, "m"))
	v.awaitPictureOf(d, "term")

	// Neither a restart of the app or of the server, nor a reload, takes a new ticket.
	berthtest.Must(t, os.Remove(d.Path+"/typed"))
	d.OK("down")
	v.awaitState("stopped")
	v.write("lost")
	d.Up()
	awaitTerminal(d)
	v.awaitState("live")
	d.OK("serve", "stop")
	v.awaitState("disconnected")
	d.OK("serve", "--detach")
	v.awaitState("live")
	browsertest.Run(v.Tab, chromedp.Reload())
	v.awaitState("live")
	browsertest.Run(v.Tab, chromedp.MouseClickXY(v.over(900, 500)))
	v.write("again")
	awaitTyped(d, "again")
	v.awaitPictureOf(d, "term")

	d.OK("tickets", "revoke")
	v.awaitState("refused")
	browsertest.Eval[string](v.Tab, fmt.Sprintf("location.href = %q", viewerLink(d, "term").ViewerURL))
	v.awaitState("live")
}

func TestViewerIsApartFromAppsInChromium(t *testing.T) {
	t.Parallel()
	d := desktopMachine(t, "xterm").Workspace(`{"name": "studio", "applications": [` + mirrored(t, "web") + `], "desktopApplications": [` +
		echoingTerminal("one") + "," + windowed("../two & more", "exec xterm -e cat") + `]}`)
	server := access{tls: true}.serve(d)
	d.Up()
	browser := browsertest.Start(t, server.Remote.Address)
	remote := viewerTab{browser.NewTab(t), t}
	link := viewerLink(d, "one").ViewerURL
	wantAll(t, link, "https://viewer.apps.test/")
	remote.Open(link)
	remote.awaitState("live")

	// A frame that runs the page redeems its ticket, and one that is blocked does not.
	embed := func(apps ...string) {
		for _, app := range apps {
			browsertest.Eval[bool](browser, fmt.Sprintf(`new Promise((done) => document.body.append(
				Object.assign(document.createElement("iframe"), {src: %q, onload: () => done(true)})))`, viewerLink(d, app).LocalURL))
		}
	}
	count := func(state string) int { return strings.Count(d.OK("tickets", "list"), state) }
	browser.Open(berthtest.JSON[viewer.Link](d, "open", "--print").LocalURL)
	browser.Await(showing("Listener"))
	embed("one")
	wantEqual(t, "unused tickets", count("unused"), 1)

	// Even with a session's secret, an app's page gets no stream.
	local := viewerTab{browser.NewTab(t), t}
	local.Open(viewerLink(d, "one").LocalURL)
	local.awaitState("live")
	dial := browsertest.Eval[string](local.Tab, "`new WebSocket('ws://${location.host}/stream${location.search}', ['berth-viewer', '${Object.values(sessionStorage)}'])`")
	for tab, want := range map[*browsertest.Tab]string{local.Tab: "open", browser: "error"} {
		wantEqual(t, "the socket", browsertest.Eval[string](tab, "new Promise((done) => { const s = "+dial+"; s.onopen = s.onerror = (e) => done(e.type) })"), want)
	}

	browser.Open(fmt.Sprintf("http://berth.localhost:%d/", server.Port))
	browser.Await(showing("berth ui"))
	before := count("redeemed")
	embed("one", "../two & more")
	berthtest.Eventually(t, "the dashboard's frames are let in", func() bool { return count("redeemed") == before+2 })
}
