package e2e_test

import (
	"bufio"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/logs"
	"github.com/berth/berth/internal/berthtest"
)

// storedFiles returns the content of every file in the state folder, by path.
func storedFiles(t *testing.T, home string) map[string]string {
	t.Helper()
	files := map[string]string{}
	berthtest.Must(t, filepath.WalkDir(home, func(path string, entry fs.DirEntry, _ error) error {
		if content, err := os.ReadFile(path); err == nil && entry.Type().IsRegular() {
			files[strings.TrimPrefix(path, home)] = string(content)
		}
		return nil
	}))
	return files
}

func TestAbusiveOutputStallsNothing(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("web"), `{"name": "noisy", "command": "./noisy", "readyLog": "Continue\\?", "autostart": false}`))
	d.Write("noisy", `#!/bin/sh
yes 'a line of a flood' | head -c 80000000
head -c 10000000 /dev/zero | tr '\0' x; echo
printf '10%%\r50%%\r100%%\n\377\376 bad bytes\n\033[31mred\033[0m\nContinue? '
exec cat
`)
	d.Up()
	stalled := d.Command("logs", "--follow")
	_, err := stalled.StdoutPipe() // Nobody reads it.
	berthtest.Must(t, err)
	berthtest.Must(t, stalled.Start())
	defer func() { _, _ = stalled.Process.Kill(), stalled.Wait() }()

	d.Up("noisy")
	wantAll(t, d.OK("apps", "wait", "noisy", "--log", "Continue"), "Continue?")
	wantAll(t, d.OK("logs", "noisy", "-n", "6"), "100%\n", "bad bytes\n", "│ red\n")
	if reply := d.OK("logs", "--json", "-n", "100000"); len(reply) >= 1<<20 || !strings.Contains(reply, `"truncated":true`) {
		t.Errorf("a reply of %d bytes ends in %s", len(reply), reply[max(0, len(reply)-100):])
	}
	stored := 0
	for _, content := range storedFiles(t, filepath.Join(d.Home, "logs")) {
		stored += len(content)
	}
	if stored > 40<<20 {
		t.Errorf("the logs take %d bytes", stored)
	}
}

func TestFollowingLosesNothingAcrossRotationAndRestart(t *testing.T) {
	t.Parallel()
	const perRun = 3000
	d := berthtest.New(t).Workspace(stackOf(`{"name": "count", "command": "./count", "once": true}`))
	d.Write("count", "#!/bin/sh\npad=$(printf %04000d 0)\nseq -f \"%g $pad\" "+strconv.Itoa(perRun)+"\n")
	cursor := berthtest.JSON[apps.Console](d, "logs").Cursor
	follower := d.Command("logs", "--follow", "--json", "--after", cursor)
	output, err := follower.StdoutPipe()
	berthtest.Must(t, err)
	berthtest.Must(t, follower.Start())
	defer func() { _, _ = follower.Process.Kill(), follower.Wait() }()

	lines := json.NewDecoder(bufio.NewReader(output))
	for range 4 { // 48 MB in all, which is more than is kept.
		d.Up("count")
		for want := 1; want <= perRun; want++ {
			var line logs.Line
			berthtest.Must(t, lines.Decode(&line))
			if number, _, _ := strings.Cut(line.Text, " "); number != strconv.Itoa(want) {
				t.Fatalf("line %s came in place of %d", number, want)
			}
		}
	}
}

func TestSecretsAndNamesStayOutOfTheStateFolder(t *testing.T) {
	t.Parallel()
	const password = "correct horse battery"
	d := berthtest.New(t).Workspace(stackOf(
		`{"name": "../../escape", "command": ["sh", "-c", "echo using $DB_PASSWORD and [$GH_TOKEN]"], "once": true, "environmentFiles": [".env"]}`))
	d.Write(".env", "DB_PASSWORD="+password)
	d.Env = append(d.Env, "GH_TOKEN=the-users-own-token")
	id := d.Up().ID
	wantAll(t, d.OK("logs", "--raw"), "using [redacted] and []")
	for path, content := range storedFiles(t, d.Home) {
		if strings.Contains(content, password) || strings.Contains(content, "users-own") || strings.Contains(path, "escape") || strings.Contains(path, id) {
			t.Errorf("%s holds a secret or a raw name", path)
		}
		if info, err := os.Stat(d.Home + path); err == nil && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestFollowingEndsWithItsReader(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("web")))
	d.Up()
	wantAll(t, d.Output(d.Program("sh", "-c", "berth logs -f | grep -m1 listening")), "listening on")
}
