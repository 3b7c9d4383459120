package e2e_test

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
	"github.com/berth/berth/hosts"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/repos"
)

func testLoginShells(t *testing.T, lab sshLab) {
	d := lab.operator(t)
	const name = "-o'neil \"x\" $(touch made) `touch made` \\' $HOME *; größe!"
	for _, shell := range []string{"sh", "bash", "zsh", "fish"} {
		passHost(d, shell)
		d.OK("hosts", "clone", shell, labSource, "~/my apps/"+name, "--branch", "topic/a'b$c")
		wantClone(t, shell, "my apps/"+name)
		wantAll(t, lab.Read("home/"+shell+"/my apps/"+name+"/.git/HEAD"), "refs/heads/topic/a'b$c")
		wantEqual(t, "nothing else was run", isAbsent(shell, "made"), true)
	}
}

func testFailedClones(t *testing.T, lab sshLab) {
	d := lab.operator(t)
	passHost(d, "asker")
	account := homeOf("asker")
	lab.Write("home/asker/full/mine", "work")
	lab.Write("home/asker/file", "work")
	berthtest.Must(t, os.Mkdir(account+"/empty", 0o777))
	berthtest.Must(t, os.Symlink("nowhere", account+"/dangling"))
	lab.Write("home/asker/askpass", "#!/bin/sh\ntouch ~/asked\n")
	lab.Write("home/asker/.gitconfig", "[http]\nsslVerify = false\n[core]\naskPass = "+account+"/askpass\n")
	listing := func() []string {
		paths, _ := filepath.Glob(account + "/*")
		below, _ := filepath.Glob(account + "/*/*")
		return append(paths, below...)
	}
	before := listing()

	for _, existing := range []string{"~/full", "~/file", "~/empty", account + "/dangling"} {
		d.Fails(command.Conflict, "hosts", "clone", "asker", labSource, existing)
	}
	private := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer private.Close()
	for said, args := range map[string][]string{
		"not exported":        {"git://127.0.0.1/none.git", "~/new/deep/w"},
		"nobranch not found":  {labSource, "~/new/w", "--branch", "nobranch"},
		"prompts disabled":    {private.URL + "/w.git", "~/w"},
		"verification failed": {"ssh://" + labJump + "/w.git", "~/w"},
		"Permission denied":   {labSource, "/run/lab/w"},
	} {
		wantAll(t, string(d.Fails(command.CommandFailed, append([]string{"hosts", "clone", "asker"}, args...)...).Details), said)
	}
	wantEqual(t, "the account's files", listing(), before)
	wantAvailable(d, true)
}

func testUnfitAccounts(t *testing.T, lab sshLab) {
	d := lab.operator(t)
	lab.Write("home/gitless/.bashrc", "PATH=~/bin\n")
	lab.Write("home/gitless/bin/sh", "#!/bin/sh\nexec /bin/sh \"$@\"\n")
	for user, refusal := range map[string]string{"gitless": "has no git", "barred": "did not run"} {
		d.OK("hosts", "add", user, user+"@"+labServer, "--identity", labDir+"/plain")
		wantAll(t, d.Fails(command.PreconditionFailed, "hosts", "test", user).Message, refusal)
	}
}

func wantNothingLeft(t *testing.T, user string) {
	t.Helper()
	berthtest.Eventually(t, "no process of "+user+" is left", func() bool { return len(processesOf(user)) == 0 })
	wantEqual(t, "the clone is absent", isAbsent(user, "partial"), true)
}

func testHangingSource(t *testing.T, lab sshLab) {
	d := lab.operator(t)
	passHost(d, "hang")
	// Over https git has a child, which is the one that hangs.
	var connections atomic.Int32
	source := "https://" + serveTCP(t, func(conn net.Conn) {
		connections.Add(1)
		neverAnswer(conn)
	}) + "/w.git"

	for i, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		clone := d.Command("hosts", "clone", "hang", source, "~/partial/w")
		berthtest.Must(t, clone.Start())
		berthtest.Eventually(t, "git has connected", func() bool { return int(connections.Load()) > i })
		wantEqual(t, "the clone is absent", isAbsent("hang", "partial/w/.git"), false)
		berthtest.Must(t, clone.Process.Signal(signal))
		if clone.Wait() == nil {
			t.Error("the clone succeeded")
		}
		wantNothingLeft(t, "hang")
	}
	wantAvailable(d, true)

	d.OK("hosts", "remove", "hang")
	passHost(d, "hang", "--timeout", hangSeconds)
	wantAll(t, d.Fails(command.Timeout, "hosts", "clone", "hang", source, "~/partial/w").Message, "did not finish")
	wantEqual(t, "the clone is absent", isAbsent("hang", "partial"), true)
	wantNothingLeft(t, "hang")
	wantAvailable(d, false)
}

// hangSeconds is long enough for a loaded machine to log in.
const hangSeconds = "6"

func testStubbornGit(t *testing.T, lab sshLab) {
	d := lab.operator(t)
	lab.Write("home/stubborn/.bashrc", "PATH=~/bin:$PATH\n")
	lab.Write("home/stubborn/bin/git", "#!/bin/sh\n[ $1 = clone ] || exit 0\ntrap '' TERM\ntouch ~/partial/pack\nsleep 300 & sleep 300\n")
	passHost(d, "stubborn", "--timeout", hangSeconds)
	failure := d.Fails(command.Timeout, "hosts", "clone", "stubborn", labSource, "~/partial")
	wantEqual(t, "the hint", failure.Hint, "")
	wantNothingLeft(t, "stubborn")
}

func testHangingServer(t *testing.T, lab sshLab) {
	d := lab.operator(t)
	d.Write(".ssh/config", "Host piped\n  ProxyCommand sleep 300 & sleep 300\n")
	for name, address := range map[string]string{"direct": serveTCP(t, neverAnswer), "piped": "piped"} {
		d.OK("hosts", "add", name, address, "--timeout", "1")
		d.Fails(command.Timeout, "hosts", "test", name)
	}
}

// testImpatientCaller calls in this process, since MCP's own patience is 44 seconds.
func testImpatientCaller(t *testing.T, lab sshLab) {
	d := lab.operator(t)
	host := passHost(d, "sh", "--known-hosts", ".ssh/known_hosts", "--ssh-config", os.DevNull)
	var connections atomic.Int32
	release := make(chan struct{})
	slow := serveTCP(t, func(conn net.Conn) {
		connections.Add(1)
		select {
		case <-release:
		case <-t.Context().Done():
		}
		daemon := lab.Program("git", "daemon", "--inetd", "--export-all", "--base-path="+labDir)
		socket, _ := conn.(*net.TCPConn).File()
		defer socket.Close()
		daemon.Stdin, daemon.Stdout, daemon.Stderr = socket, socket, io.Discard
		_ = daemon.Run() // The clone's outcome tells.
	})
	store := db.New(home.Dir(d.Home).Database())
	defer store.Close()
	registry := command.NewRegistry(store, nil)
	registry.Add(hosts.New(store, repos.New(home.Dir(d.Home), store, nil)).Commands()...)
	var slots atomic.Int32
	clone := func(patience time.Duration, progress func(string)) (json.RawMessage, *command.Error) {
		caller := command.Caller{Remote: true, Patience: patience, OnProgress: progress}
		caller.Admit = func(context.Context) (func(), error) {
			slots.Add(1)
			return func() { slots.Add(-1) }, nil
		}
		return registry.Invoke(t.Context(), caller, "clone-to-ssh", []byte(cloneArgs(host, "git://"+slow+"/shop.git", "~/slow")))
	}

	for range 2 {
		if _, failure := clone(50*time.Millisecond, nil); failure == nil || failure.Code != command.Timeout || !failure.Retryable {
			t.Fatalf("want a retryable timeout, got %+v", failure)
		}
		berthtest.Eventually(t, "only the clone holds a slot", func() bool { return connections.Load() == 1 && slots.Load() == 1 })
	}
	proceed := sync.OnceFunc(func() { close(release) })
	if data, failure := clone(0, func(string) { proceed() }); failure != nil || connections.Load() != 1 {
		t.Errorf("after %d connections the repeated call gave %s, %+v", connections.Load(), data, failure)
	}
	berthtest.Eventually(t, "the slots are free", func() bool { return slots.Load() == 0 })
	wantEqual(t, "the successes on record", strings.Count(d.OK("--json", "apps", "events", "--all"), `"action":"clone-to-ssh","outcome":"ok"`), 2)
	if _, failure := clone(0, nil); failure == nil || failure.Code != command.Conflict {
		t.Errorf("want a conflict once the clone has ended, got %+v", failure)
	}
}
