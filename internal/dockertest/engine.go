// Package dockertest gives a test a Docker engine of its own, with images that
// are built from this machine's programs.
package dockertest

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/netns"
)

// Engine is a running dockerd.
type Engine struct {
	dir    string
	daemon *exec.Cmd
}

// Start needs a test that has called netns.Enter, so that the engine's bridges
// and mounts are the test's alone. It allows one engine for each such test.
func Start(t *testing.T) *Engine {
	t.Helper()
	if !netns.Inside(t) {
		t.Fatal("dockertest.Start needs netns.Enter")
	}
	berthtest.Need(t, "docker", "dockerd", "iptables")
	// In the namespace's own /run, socket paths are short and nothing needs deleting.
	e := &Engine{dir: "/run/dockertest"}
	berthtest.Must(t, os.Mkdir(e.dir, 0o755))
	// The engine reads the machine's settings from there, and writes a key.
	if _, err := os.Stat("/etc/docker"); err == nil {
		berthtest.Must(t, exec.Command("mount", "-t", "tmpfs", "tmpfs", "/etc/docker").Run())
	}
	t.Cleanup(func() {
		if e.Stop(); t.Failed() {
			log, _ := os.ReadFile(e.file("log"))
			t.Logf("dockerd's log ends:\n%s", log[max(0, len(log)-2000):])
		}
	})
	e.Resume(t)
	return e
}

// Env leads a docker client to the engine, and away from the user's settings.
func (e *Engine) Env() []string {
	return []string{"DOCKER_HOST=" + e.host(), "DOCKER_CONFIG=" + e.file("client"), "DOCKER_CONTEXT=", "DOCKER_TLS_VERIFY="}
}

func (e *Engine) host() string            { return "unix://" + e.file("docker.sock") }
func (e *Engine) file(name string) string { return filepath.Join(e.dir, name) }

// Resume starts the engine after Stop, and waits until it answers.
func (e *Engine) Resume(t *testing.T) {
	t.Helper()
	log, err := os.Create(e.file("log"))
	berthtest.Must(t, err)
	defer log.Close()
	e.daemon = exec.Command("dockerd", "--host", e.host(), "--data-root", e.file("data"),
		"--iptables=false", "--ip6tables=false", "--ip-forward=false", "--ip-masq=false", "--shutdown-timeout=1", "--log-level=warn")
	e.daemon.Env, e.daemon.Stdout, e.daemon.Stderr = []string{"PATH=" + os.Getenv("PATH")}, log, log
	berthtest.Must(t, e.daemon.Start())
	berthtest.Eventually(t, "dockerd answers", func() bool { return e.command("version").Run() == nil })
}

// Stop shuts the engine down, with its containers.
func (e *Engine) Stop() {
	_ = e.daemon.Process.Signal(syscall.SIGTERM) // It may have been stopped before.
	_ = e.daemon.Wait()
}

// Docker runs the client, and returns the words of its output.
func (e *Engine) Docker(t *testing.T, args ...string) []string {
	t.Helper()
	return e.feed(t, nil, args...)
}

func (e *Engine) feed(t *testing.T, stdin io.Reader, args ...string) []string {
	t.Helper()
	var stderr strings.Builder
	cmd := e.command(args...)
	cmd.Stdin, cmd.Stderr = stdin, &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("docker %q: %v\n%s", args, err, &stderr)
	}
	return strings.Fields(string(output))
}

func (e *Engine) command(args ...string) *exec.Cmd {
	cmd := exec.Command("docker", args...)
	cmd.Env = append(os.Environ(), e.Env()...)
	return cmd
}
