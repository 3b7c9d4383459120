package berthtest

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Machine is one user's berth: a state folder and an environment.
type Machine struct {
	T testing.TB
	// Home is the state folder.
	Home string
	// Env is given to every command. A later entry overrides an earlier one.
	Env []string
}

// New makes a machine. When the test ends it stops all that runs there, and
// fails the test if a process is left or a daemon has crashed.
func New(t testing.TB) *Machine { return NewAt(t, filepath.Join(t.TempDir(), "state")) }

// NewAt is New with the state folder in a given place.
func NewAt(t testing.TB, home string) *Machine {
	m := &Machine{T: t, Home: home, Env: append(os.Environ(), Isolation(home)...)}
	t.Cleanup(m.shutDown)
	return m
}

// Isolation is the environment that keeps a test from the developer's own
// berth, Docker engine and git settings.
func Isolation(home string) []string {
	return []string{
		"BERTH_HOME=" + home, "GORACE=atexit_sleep_ms=0",
		"DOCKER_HOST=unix://" + filepath.Join(filepath.Dir(home), "no-docker.sock"),
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.invalid",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.invalid",
	}
}

// In returns a shell in an existing folder.
func (m *Machine) In(path string) *Dir { return &Dir{Machine: m, Path: path} }

// Folder returns a shell in a new, empty folder.
func (m *Machine) Folder() *Dir {
	path, err := filepath.EvalSymlinks(m.T.TempDir())
	Must(m.T, err)
	return m.In(path)
}

// Workspace returns a shell in a new folder with this agent-up.json.
func (m *Machine) Workspace(manifest string) *Dir {
	d := m.Folder()
	d.Write("agent-up.json", manifest)
	return d
}

// Repository is Workspace, with the manifest committed on the branch main.
func (m *Machine) Repository(manifest string) *Dir {
	d := m.Workspace(manifest)
	d.Git("init", "--quiet", "--initial-branch=main")
	d.Commit()
	return d
}

// Processes lists the living processes that this machine's commands led to, by
// the state folder in their environment. It needs /proc.
func (m *Machine) Processes() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if slices.Contains(procList(pid, "environ"), "BERTH_HOME="+m.Home) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// CommandLine is a process's arguments, joined by spaces. It is empty once the
// process has exited.
func CommandLine(pid int) string { return strings.Join(procList(pid, "cmdline"), " ") }

func procList(pid int, file string) []string {
	data, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), file))
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })
}

func (m *Machine) shutDown() {
	if _, err := os.Stat(m.Home); err != nil {
		return
	}
	for _, args := range [][]string{{"serve", "stop"}, {"down", "--all"}} {
		if result := m.In("/").Run(args...); result.Status != 0 && !m.T.Failed() {
			m.T.Errorf("berth %v: %s", args, result.Stderr)
		}
	}
	var left []int
	defer func() {
		for _, pid := range left {
			m.T.Errorf("process %d is left: %s", pid, CommandLine(pid))
		}
	}()
	Eventually(m.T, "every process is gone", func() bool {
		left = m.Processes()
		return len(left) == 0
	})
	logs, _ := filepath.Glob(filepath.Join(m.Home, "run", "*", "stderr.log"))
	for _, path := range logs {
		if log, _ := os.ReadFile(path); bytes.Contains(log, []byte("DATA RACE")) || bytes.Contains(log, []byte("panic")) {
			m.T.Errorf("%s:\n%s", path, log)
		}
	}
}
