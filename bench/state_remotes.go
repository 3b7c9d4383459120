package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/command"
	"github.com/berth/berth/hosts"
	"github.com/berth/berth/internal/databasetest"
	"github.com/berth/berth/internal/githubtest"
)

func (s *state) startHub() {
	s.hub = githubtest.Start(s.path("remotes"))
	s.atClose(s.hub.Close)
	for _, login := range []string{"maria", "omar"} {
		token := fmt.Sprintf("%016x", s.Uint64())
		s.hub.AddUser(login, token)
		s.write(login+".token", token)
	}
	var pulls []string
	for number := range 10 {
		pulls = append(pulls, fmt.Sprintf(`{"number": %d, "title": %q, "body": %q}`, number+1, s.sentence(), s.lines(20, s.sentence)))
	}
	s.hub.Handle("pulls/list", githubtest.Reply(http.StatusOK, "["+strings.Join(pulls, ",")+"]"))
}

func (s *state) account(login string) arguments {
	return arguments{"endpoint": s.hub.Endpoint, "fromFile": s.path(login + ".token")}
}

// spareFunction is the one that is added and removed, since a profile has room for no more.
func spareFunction() arguments {
	return arguments{"name": "spare", "operation": "issues/list-for-repo"}
}

// addFunctions publishes prs, which reads, issue, which writes, and others picked from the catalog.
func (s *state) addFunctions() {
	s.do("add_account", s.account("maria"))
	s.do("use_account", arguments{"login": "maria"})
	s.do("allow_in_repository", arguments{"grant": "workflows"})
	fixed := []arguments{{"name": "prs", "operation": "pulls/list", "set": []string{"state=open"}}, {"name": "issue", "operation": "issues/create"}, spareFunction()}
	for _, function := range fixed {
		s.do("add_function", function)
	}
	for range 9 * s.scale {
		s.reviewID = s.propose()
	}
	type operation struct{ ID, Path string }
	operations := slices.DeleteFunc(decode[[]operation](s.do("search_operations", nil)), func(o operation) bool {
		return !strings.HasPrefix(o.Path, "/repos/{owner}/{repo}/")
	})
	for count := len(fixed); count < s.functions; {
		args := arguments{"name": s.inventor.name(), "operation": oneOf(s.inventor, operations...).ID, "description": s.sentence()}
		if r := s.through(shellDoor, s.find("add_function"), args, false); r.failure == nil { // A few operations cannot be functions.
			count++
		} else if r.failure.Code != command.InvalidArguments {
			r.must("add_function")
		}
	}
}

// propose has an agent ask for an issue, and returns the review's id.
func (s *state) propose() string {
	r := s.client.overREST("github_api_issue", arguments{"title": s.inventor.name(), "body": s.lines(5, s.sentence)})
	if r.failure == nil || r.failure.Code != command.ReviewRequired {
		panic(fmt.Sprintf("a write was not held for review: %s%v", r.data, r.failure))
	}
	return decode[struct{ ReviewID string }](toJSON(r.failure.Details)).ReviewID
}

// startGitDaemon serves docs.git and site.git under the URL that it returns. Agents cannot clone over plain HTTP.
func (s *state) startGitDaemon() string {
	for _, name := range []string{"docs", "site"} {
		s.record(s.initRepository("public/"+name+".git", "--bare"), (*history).addSources)
	}
	port := freePort()
	s.start(strings.TrimSpace(s.run("git", "--exec-path"))+"/git-daemon",
		"--export-all", "--listen=127.0.0.1", "--port="+strconv.Itoa(port), "--base-path="+s.path("public"))
	awaitPorts(port)
	return fmt.Sprintf("git://127.0.0.1:%d/", port)
}

// startSSHHost runs an sshd that takes one new key, saves it as "lab", and returns that host's id.
func (s *state) startSSHHost() string {
	for _, key := range []string{"host_key", "user_key"} {
		s.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
	}
	port := freePort()
	sshd := []string{must(exec.LookPath("sshd")), "-D", "-f", s.write("sshd_config", fmt.Sprintf(`
		ListenAddress 127.0.0.1:%d
		HostKey %[2]s/host_key
		AuthorizedKeysFile %[2]s/user_key.pub
		AuthenticationMethods publickey
		DisableForwarding yes
		PermitUserRC no
		SetEnv HOME=%[2]s/home
		StrictModes no
		PidFile none
	`, port, s.dir))}
	if os.Geteuid() == 0 { // As root it wants /run/sshd, and gets one of its own.
		sshd = append([]string{"unshare", "--mount", "sh", "-c", `mount -t tmpfs tmpfs /run && mkdir /run/sshd && exec "$@"`, "sh"}, sshd...)
	}
	s.start(sshd[0], sshd[1:]...)
	awaitPorts(port)
	s.do("add_ssh_host", arguments{
		"name": "lab", "address": fmt.Sprintf("%s@127.0.0.1:%d", must(user.Current()).Username, port), "identity": s.path("user_key"), "sshConfig": os.DevNull,
		"knownHosts": s.write("known_hosts", fmt.Sprintf("[127.0.0.1]:%d %s", port, must(os.ReadFile(s.path("host_key.pub"))))),
	})
	return decode[hosts.Host](s.do("test_ssh_host", arguments{"name": "lab"})).ID
}

// startAside starts a workspace of one app beside the worktrees, and returns its folder.
func (s *state) startAside(manifestPath, app string) string {
	dir := filepath.Dir(manifestPath)
	s.addOutput(s.describe(dir), app)
	s.addTimeline(decode[apps.Workspace](s.run(s.berth, "-C", dir, "up", "--json")).ID, app)
	return dir
}

func (s *state) startDesktop() string {
	const manifest = `{"name": "studio", "desktopApplications": [{"name": "form", "command": "zenity --entry --title Greeter --text Name"}]}`
	dir := s.startAside(s.write("studio/agent-up.json", manifest), "form")
	s.do("desktop_wait", arguments{"workspaceId": dir, "application": "form", "text": "Cancel"})
	return dir
}

func (s *state) startDatabase() string {
	server, installed := databasetest.Postgres(s.sentence())
	if !installed {
		panic("PostgreSQL is not installed; scripts/bench provides it")
	}
	check(os.Chmod(s.write("ledger/"+databasetest.ScriptName, server.Script), 0o755))
	dir := s.startAside(s.write("ledger/agent-up.json", server.Manifest), "db")
	s.run(s.berth, "-C", dir, "database", "query", "db", "--write",
		"CREATE TABLE orders AS SELECT id, md5(id::text) AS buyer, round(random()::numeric * 500, 2) AS total FROM generate_series(1, 5000) id")
	return dir
}
