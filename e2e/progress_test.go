package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/berthtest"
)

// watch runs berth on a terminal until that shows a text, then makes a file that
// lets the work end. It returns what was shown after the last progress.
func watch(d *berthtest.Dir, args, awaited, release string) string {
	d.T.Helper()
	berthtest.Need(d.T, "script")
	screen, err := os.Create(filepath.Join(d.Path, "screen"))
	berthtest.Must(d.T, err)
	defer screen.Close()
	cmd := d.Program("env", "TERM=xterm", "script", "--quiet", "--return", "--command", "berth "+args, os.DevNull)
	cmd.Stdout = screen
	berthtest.Must(d.T, cmd.Start())
	berthtest.Eventually(d.T, "the terminal shows "+awaited, func() bool { return strings.Contains(d.Read("screen"), awaited) })
	d.Write(release, "")
	berthtest.Must(d.T, cmd.Wait())
	frames := strings.Split(d.Read("screen"), "\r\x1b[K")
	return frames[len(frames)-1]
}

func TestProgressOnATerminal(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Repository(`{"name": "shop", "applications": [
		{"name": "db", "command": "./slow", "readyLog": "ready", "stopTimeout": 60},
		{"name": "frontend", "command": "sleep 999"}]}`)
	d.Write("slow", `#!/bin/sh
await() { until [ -e "$1" ]; do sleep 0.05; done; }
trap 'await stop; exit' TERM
await start
echo ready
await never
`)
	wantAll(t, watch(d, "up", "1 of 2 ready; db is", "start"), "shop", "Running")

	follower := d.Program("sh", "-c", "berth logs -f | grep -m1 ready")
	wantAll(t, d.Output(follower), " db       │ ready")

	wantAll(t, watch(d, "down", "waiting for db to stop", "stop"), "shop", "Stopped")

	// git runs this in place of pack-objects, and passes on what it says.
	d.Write("pack", `#!/bin/sh
"$@"
until [ -e `+d.Path+`/packed ]; do sleep 0.05; done
`)
	d.Write("gitconfig", "[uploadpack]\npackObjectsHook = "+d.Path+"/pack\n[url \"file://"+d.Path+"\"]\ninsteadOf = https://git.example.test/shop\n")
	d.Env = append(d.Env, "GIT_CONFIG_GLOBAL="+d.Path+"/gitconfig")
	target := filepath.Join(d.Folder().Path, "copy")
	wantAll(t, watch(d, "repos clone https://git.example.test/shop "+target, "cloning copy: enumerating objects", "packed"), "copy")
}
