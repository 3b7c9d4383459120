package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/berth/berth/apps"
)

func benchDesktop(b *bench) {
	b.write("studio/colours", colourfulText())
	dir := b.path("studio")
	terminal := func(name, options, script string) string {
		script = fmt.Sprintf(`env >%s.env; exec xterm %s -e sh -c '%s'`, name, options, script)
		return fmt.Sprintf(`{"name": %q, "command": %s}`, name, must(json.Marshal([]string{"sh", "-c", script})))
	}
	b.write("studio/agent-up.json", fmt.Sprintf(`{"name": "studio", "desktopApplications": [%s, %s]}`,
		terminal("busy", "-fa Mono -fs 9 -geometry 182x57", `cat colours; printf "\033]2;Painted\a"; exec cat`),
		terminal("keys", "", `stty raw -echo; exec >typed; printf "\033]2;Reading\a" >&2; exec cat`)))
	id, client := decode[apps.Workspace](b.run(b.berth, "-C", dir, "up", "--json")).ID, b.serve()
	b.run(b.berth, "-C", dir, "desktop", "wait", "keys", "Reading")
	b.run(b.berth, "-C", dir, "desktop", "wait", "busy", "Painted")
	b.run(b.berth, "-C", dir, "desktop", "wait", "busy")
	on := func(app, more string) string {
		return fmt.Sprintf(`{"workspaceId": %q, "application": %q%s}`, id, app, more)
	}

	scrot := b.onDisplay("busy", "scrot", "--overwrite", "scrot.png")
	shell := b.row("Screenshot of a busy 1280×800 screen, from the shell", "ms", fasterBy(3, "scrot"))
	agent := b.row("The same over MCP", "ms", fasterBy(6, "scrot"))
	for range b.runs {
		shell.timeEach(subject, 5, func() { b.run(b.berth, "-C", dir, "desktop", "screenshot", "busy", "-o", b.path("berth.png")) })
		shell.timeEach("scrot", 5, scrot)
		agent.timeEach(subject, 15, client.tool("desktop_screenshot", on("busy", ""), `"type":"image"`))
		agent.timeEach("scrot", 5, scrot)
	}

	const done = `"structuredContent"`
	click := b.row("Click over MCP", "ms", fasterBy(4, "xdotool"))
	for range b.runs {
		click.timeEach(subject, 50, client.tool("desktop_click", on("keys", `, "generation": 1, "x": 100, "y": 100`), done))
		click.timeEach("xdotool", 15, b.onDisplay("keys", "xdotool", "click", "--delay", "0", "1"))
	}

	text := strings.Repeat("The quick brown fox, 42! ", 8)
	typists := map[string]func(){
		subject:   client.tool("desktop_fill", on("keys", fmt.Sprintf(`, "generation": 1, "text": %q`, text)), done),
		"xdotool": b.onDisplay("keys", "xdotool", "type", "--delay", "0", text),
	}
	typing := b.row("Type 200 characters over MCP, until the app has them all", "ms", fasterBy(2, "xdotool"))
	typed := 0
	for range b.runs {
		for _, name := range []string{subject, "xdotool"} {
			typing.timeEach(name, 5, func() {
				typists[name]()
				typed++
				await("no character is missing", func() bool { return must(os.Stat(b.path("studio/typed"))).Size() >= int64(typed*len(text)) })
			})
		}
	}
	if got := string(must(os.ReadFile(b.path("studio/typed")))); got != strings.Repeat(text, typed) {
		panic("the terminal got " + got)
	}
}

// colourfulText fills a terminal with random words in random colours.
func colourfulText() string {
	var text strings.Builder
	for random, words := rand.New(rand.NewPCG(1, 1)), 0; words < 1300; words++ {
		fmt.Fprintf(&text, "\033[38;5;%d;48;5;%dm%x ", random.IntN(256), random.IntN(256), random.Uint32())
	}
	return text.String()
}

// onDisplay returns the work of running a peer on an app's display.
func (b *bench) onDisplay(app, program string, args ...string) func() {
	env := strings.Split(string(must(os.ReadFile(b.path("studio/"+app+".env")))), "\n")
	return func() {
		cmd := b.command(program, args...)
		cmd.Env = env
		output(cmd)
	}
}
