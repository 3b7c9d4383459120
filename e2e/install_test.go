package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/browsertest"
	"github.com/berth/berth/internal/netns"
)

const (
	testRelease = "v0.99.0"
	// The namespaces have a /run of their own, where an ordinary user can go.
	userHome = "/run/user-home"
	nobody   = "65534"
)

// releasedClone is a clone, by URL, of the checkout's files as they are now, tagged as a release.
func releasedClone(m *berthtest.Machine) *berthtest.Dir {
	checkout, err := filepath.Abs("..")
	berthtest.Must(m.T, err)
	origin, clone := m.Folder(), m.Folder()
	origin.Git("init", "--quiet", "--bare")
	origin.Git("--work-tree", checkout, "add", "--all")
	origin.Git("--work-tree", checkout, "commit", "--quiet", "--message", "Release")
	origin.Git("tag", testRelease)
	clone.Git("clone", "--quiet", "file://"+origin.Path, ".")
	return clone
}

func TestInstalledForAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	if !netns.Enter(t) {
		return
	}
	berthtest.Need(t, "goreleaser", "dpkg-deb", "setpriv", "mandoc")
	clone := releasedClone(berthtest.New(t))
	// Unlike Program, this allows for a build with a cold cache.
	build := func(t *testing.T, line string) {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", line)
		cmd.Dir, cmd.Env = clone.Path, clone.Env
		if result := berthtest.Capture(cmd); result.Status != 0 {
			t.Fatalf("%s: %+v", line, result)
		}
	}

	t.Run("from a clone", func(t *testing.T) {
		build(t, "GOBIN=/run/go/bin go install -buildvcs=auto .")
		useInstalled(t, "/run/go/bin")
	})

	t.Run("from the Debian package", func(t *testing.T) {
		oneTarget := regexp.MustCompile(`targets: .*`).ReplaceAllString(clone.Read(".goreleaser.yaml"), "targets: [linux_"+runtime.GOARCH+"]")
		clone.Write(".tools/one-target.yaml", oneTarget)
		// The package lies over the machine's own /usr, for this test's processes alone.
		build(t, `goreleaser release --config .tools/one-target.yaml --skip=publish,announce,archive
			dpkg-deb --extract dist/berth_*.deb /run/package
			mount -t overlay overlay -o lowerdir=/run/package/usr:/usr /usr`)
		d := useInstalled(t, "/usr/bin")
		wantAll(t, clone.Output(clone.Program("sh", "-c", "dpkg-deb --field dist/*.deb")), "Version: "+testRelease[1:], "Depends: git")
		wantAll(t, d.Output(d.Program("mandoc", "/usr/share/man/man1/berth.1.gz")), "berth "+testRelease[1:], "berth up api worker")
		wantAll(t, berthtest.New(t).In("/usr/share/doc/berth").Read("copyright"), "MIT License")
		for shell, setup := range map[string]string{
			"bash": "source /usr/share/bash-completion/bash_completion",
			"zsh":  "autoload compinit; compinit -D",
			"fish": "",
		} {
			completed, _ := completeIn(d, shell, setup, "berth logs we")
			wantEqual(t, shell, completed[0], "logs|web")
		}
	})
}

// useInstalled runs a stack and opens the dashboard, as a user who owns nothing
// but a new home, with the berth in a folder.
func useInstalled(t *testing.T, folder string) *berthtest.Dir {
	berthtest.Must(t, os.Mkdir(userHome, 0o755))
	t.Cleanup(func() { os.RemoveAll(userHome) })
	d := (&berthtest.Machine{T: t, Env: []string{"HOME=" + userHome, "PATH=" + folder + ":/usr/bin:/bin", "BROWSER=./browser"}}).In(userHome)
	d.Write("agent-up.json", `{"name": "shop", "applications": [
		{"name": "web", "command": "busybox httpd -f -p 127.0.0.1:{{PORT}}", "ports": [{"variable": "PORT"}]}]}`)
	d.Write("index.html", "installed")
	d.Write("browser", "#!/bin/sh\necho \"$1\" >link\n")
	d.Output(d.Program("chown", "-R", nobody, "."))
	asUser := func(args ...string) string {
		return d.Output(d.Program("setpriv", append([]string{"--reuid", nobody, "--regid", nobody, "--clear-groups"}, args...)...))
	}

	wantEqual(t, "the version", asUser("berth", "--version"), "berth version "+testRelease+"\n")
	defer asUser("berth", "down")
	web := parseJSON[apps.Workspace](t, asUser("berth", "up", "--json")).Applications[0]
	wantAll(t, d.Output(d.Program("cat", fmt.Sprintf("/proc/%d/status", *web.PID))), "Uid:\t"+nobody)

	// Chromium comes first, since the link is good for only 30 seconds.
	tab := dashboardTab{Tab: browsertest.Start(t, ""), t: t}
	tab.Open(web.AllocatedPorts[0].URL)
	tab.shows("body", "installed")
	defer asUser("berth", "serve", "stop")
	asUser("script", "--quiet", "--return", "--command", "berth ui", os.DevNull)
	berthtest.Eventually(t, "the browser gets a link", func() bool { return d.Read("link") != "" })
	tab.Open(strings.TrimSpace(d.Read("link")))
	tab.shows(".roster .state", "Running")
	tab.shows(".chip", "web")
	return d
}
