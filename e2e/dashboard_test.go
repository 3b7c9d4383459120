package e2e_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/browsertest"
)

func TestDashboardInChromium(t *testing.T) {
	t.Parallel()
	const oddApp = "app " + markup
	d := berthtest.New(t).Repository(stackOf(metered("web", "/file/stats.json"), `{"name": "`+oddApp+`", "command": "sleep 999"}`))
	d.Git("switch", "--quiet", "--create", "fix"+markup)
	d.Write(".env", "")
	d.Write("stats.json", fmt.Sprintf(`{%q: 7}`, "depth"+markup))
	tab := openDashboard(t, d)
	wantEqual(t, "the fragment", browsertest.Eval[string](tab.Tab, "location.hash + document.cookie"), "")
	tab.shows(".empty", "No workspaces yet")

	d.Status()
	tab.shows(".roster .branch", "fix"+markup)
	tab.press("button", "Start shop")
	tab.press("dialog button", "Cancel")
	d.Fails(command.UntrustedRepository, "call", "start_workspace")
	tab.press("button", "Start shop")
	tab.press("dialog button", "Trust and start")
	tab.shows(".roster .state", "Running")
	tab.shows(":focus", "Stop shop")
	tab.shows(".chip", oddApp)
	tab.wantSound()

	tab.press(".chip a", "web")
	tab.shows(".tabs a", "PORT")
	wantEqual(t, "the tabs", browsertest.Eval[string](tab.Tab, `[...document.querySelectorAll(".tabs a")].map((a) => a.text).join()`), "PORT,Console,Metrics")
	watchConsole(tab, d)

	tab.press(".tabs a", "Metrics")
	tab.shows(".figure", "depth"+markup+"7")
	tab.focus(".plot", "depth"+markup)
	tab.keys(kb.Home)
	tab.Await(`document.activeElement.ariaValueText.startsWith("7 at ")`)
	tab.wantSound()

	tab.press(".tabs a", "PORT")
	tab.press("button", "Open web")
	berthtest.Eventually(t, "the app's ticket is used", func() bool { return strings.Count(d.OK("tickets", "list"), "redeemed") == 2 })
	devTools(viewerTab{tab.Tab, t}, cdppage.BringToFront, cdp.Empty{})
	tab.wantSound()

	wantEqual(t, "an audit event", postAudit(t, http.DefaultClient, auditEndpoint(d), fmt.Sprintf(`{"action": %q, "source": "operator"}`, markup)), 204)
	d.Get("web", "/exit/3")
	tab.shows(".problem", "web: exited with status 3")
	tab.press("button", "Restart shop")
	berthtest.Eventually(t, "web runs again", func() bool { return d.Status().State == apps.Running && d.App("web").State == supervisor.Running })
	tab.lacks(".problem", "")

	tab.press(".views a", "Timeline")
	tab.shows(".audit-event", "browser"+markup)
	tab.shows(".state-event", "exited with status 3")
	d.OK("down", "web")
	tab.shows(".command-event", `applications=["web"]`)
	tab.wantSound()

	rotateToken(tab, d)
	loseAndRegainTheServer(tab, d)
}

func watchConsole(tab dashboardTab, d *berthtest.Dir) {
	say := func(text string) { d.Get("web", "/say/"+url.PathEscape(text)) }
	say("\x1b[31mred " + markup + "\x1b[0m plain")
	say("login with ghp_\x1b[1m" + strings.Repeat("a1B2", 9))
	tab.shows(".lines .text", "login with [redacted]")
	tab.Await(element(".lines .text span", "red "+markup) + `.style.color == "var(--ansi-1)"`)
	tab.wantSound()

	say(strings.Repeat("filler\n", 5000) + "last of many")
	tab.shows(".lines .text", "last of many")
	tab.Await(`document.querySelector(".lines").childElementCount == 1000`)
	viewerTab{tab.Tab, tab.t}.write("/")
	tab.keys("ALERT(1)")
	tab.shows(".lines mark", "alert(1)")
	tab.shows(".toolbar", "1 matching line")
}

func rotateToken(tab dashboardTab, d *berthtest.Dir) {
	old := serverStatus(d)
	tab.press(".views a", "Agent access")
	tab.shows("pre", old.URL+"/mcp")
	tab.lacks("body", old.Token)
	tab.press("button", "Show token")
	tab.shows("pre", "Bearer "+old.Token)
	tab.press("button", "Rotate token")
	tab.press("dialog button", "Rotate")
	tab.shows(".toast", "no longer works")
	tab.shows("pre", "Bearer "+serverStatus(d).Token)
	tab.lacks("body", old.Token)
	tab.wantSound()
}

func loseAndRegainTheServer(tab dashboardTab, d *berthtest.Dir) {
	tab.press(".views a", "Workspaces")
	d.OK("serve", "stop")
	tab.shows(".banner", "Disconnected")
	d.OK("down")
	d.OK("serve", "--detach")
	tab.shows(".alone", "berth ui") // A stranger may have seen the session meanwhile.
	browsertest.Eval[string](tab.Tab, fmt.Sprintf("location.href = %q", dashboardLink(d).URL))
	tab.shows(".roster .state", "Stopped")
	tab.lacks(".banner", "Disconnected")

	d.OK("tickets", "revoke")
	tab.shows(".alone", "berth ui")
}

func TestDashboardAsksToTrustTheWorktreeThatWouldRun(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Repository(stackOf(served("web"))).Worktree("theirs")
	w := d.Status()
	tab := openDashboard(t, d)
	tab.press("button", "Start "+w.Name)
	tab.shows("dialog pre", "")
	shown := browsertest.Eval[[]string](tab.Tab, `[...document.querySelectorAll("dialog pre")].map((e) => e.textContent)`)
	wantEqual(t, "the paths", shown, []string{w.WorktreePath + "/agent-up.json", w.RepositoryPath})
}

func TestAnAppsPageCannotReachTheDashboard(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("web")))
	d.Up()
	tab := openDashboard(t, d)
	own := browsertest.Eval[[2]string](tab.Tab, "[location.origin, sessionStorage.session]")
	token := serverStatus(d).Token
	tab.Open(strings.TrimSpace(d.OK("open", "--print")))
	tab.Await(`location.pathname == "/"`)

	// It fails even with the session, which it has no way to learn.
	outcomes := browsertest.Eval[[]string](tab.Tab, fmt.Sprintf(`{ const origin = %q, session = %q, route = origin + "/api/command/rotate_token";
		const init = {method: "POST", headers: {"X-Berth-Session": session}};
		Promise.all([
			fetch(route, init).then(() => "read", () => "refused"),
			fetch(route, {...init, mode: "no-cors"}).then(() => "read", () => "refused"),
			new Promise((end) => Object.assign(new WebSocket(origin.replace("http", "ws") + "/api/stream", ["berth", session]),
				{onopen: () => end("open"), onerror: () => end("refused")})),
			new Promise((end) => document.body.append(Object.assign(document.createElement("iframe"), {src: origin, onload: () => end("tried")}))),
		]) }`, own[0], own[1]))
	wantEqual(t, "outcomes", outcomes, []string{"refused", "refused", "refused", "tried"})
	wantEqual(t, "the token", serverStatus(d).Token, token)
	berthtest.Eventually(t, "the frame is refused", func() bool { return strings.Contains(strings.Join(tab.logged(), " "), "frame-ancestors 'none'") })
}

func TestDashboardRunsAQuery(t *testing.T) {
	t.Parallel()
	d := startPostgres(t)
	d.write(`CREATE TABLE "Odd <i>" AS SELECT 9007199254740993 AS id, '` + markup + `' AS note, NULL::text AS gap`)
	tab := openDashboard(t, d.Dir)
	tab.press(".chip a", "db")
	tab.press(".tabs a", "Database")
	tab.press(".tables button", "Odd <i>")
	tab.shows("tbody tr", "9007199254740993"+markup+"NULL")
	tab.wantSound()

	tab.focus("textarea", "SQL")
	tab.keys(" WHERE nonsense")
	tab.keys("\r", chromedp.KeyModifiers(kb.ModifierCtrl))
	tab.shows(".result .problem", `"nonsense" does not exist`)
	tab.press("button", "Stop db")
	tab.shows(".empty", "db is not running")
	tab.wantSound()
}

func TestDashboardTypesIntoADesktopApp(t *testing.T) {
	t.Parallel()
	d := desktopMachine(t, "xterm").Workspace(desktopsOf(windowed("term", terminalScript)))
	d.Up()
	awaitTerminal(d)
	tab := openDashboard(t, d)
	tab.press(".chip a", "term")
	tab.shows(".tabs [aria-current]", "Desktop")
	tab.shows("iframe", "")
	// A click counts only once the viewer has drawn the display.
	berthtest.Eventually(t, "the viewer takes keys", func() bool {
		browsertest.Run(tab.Tab, chromedp.MouseClickXY(750, 500))
		viewerTab{tab.Tab, t}.write(".")
		return d.Read("typed") != ""
	})
	viewerTab{tab.Tab, t}.write("hello")
	berthtest.Eventually(t, "the terminal has the text", func() bool { return strings.HasSuffix(d.Read("typed"), ".hello") })
	wantEqual(t, "viewer tickets", strings.Count(d.OK("tickets", "list"), "viewer"), 1)
	tab.wantSound()
}
