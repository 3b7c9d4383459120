package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/repos"
)

// laxTLS lets git talk to the test's own forge.
func laxTLS(m *berthtest.Machine) {
	m.Env = append(m.Env, "GIT_SSL_NO_VERIFY=1", "no_proxy=*", "NO_PROXY=*")
}

func wantEmptyFolder(d *berthtest.Dir) {
	d.T.Helper()
	if entries, err := os.ReadDir(d.Path); len(entries) > 0 || err != nil {
		d.T.Errorf("%s holds %v (%v)", d.Path, entries, err)
	}
}

func TestGitClones(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		source, d := door.repository(), door.Folder()
		branchWith(source, "next", "next.txt", "next")
		url, path := gitForge(t, gitBackend(t))+source.Path, filepath.Join(d.Path, "new/-a $(b)")
		door.fails(command.PreconditionFailed, d, "clone", gitArgs{"url": url, "path": path, "branch": "nowhere"})
		door.fails(command.CommandFailed, d, "clone", gitArgs{"url": url + "/nowhere", "path": path})
		door.fails(command.InvalidArguments, d, "clone", gitArgs{"url": "ext::true", "path": path})
		wantEmptyFolder(d)

		clone := gitData[repos.Repository](door, d, "clone", gitArgs{"url": url, "path": path, "branch": "next"})
		wantEqual(t, "the clone", clone.Path+door.In(path).Read("next.txt")+door.In(path).Git("status", "--short"), path+"next")
		berthtest.Must(t, os.Symlink("nowhere", filepath.Join(d.Path, "dangling")))
		for _, taken := range []string{path, door.Folder().Path, filepath.Join(d.Path, "dangling")} {
			door.fails(command.Conflict, d, "clone", gitArgs{"url": url, "path": taken})
		}

		batch := gitArgs{"urls": []string{url, url + "/nowhere"}, "mode": "sequential"}
		if door.server != nil {
			batch = gitArgs{"items": []gitArgs{{"url": url, "path": d.Path + "/b/1"}, {"url": url + "/nowhere", "path": d.Path + "/b/2"}}}
		}
		outcome := gitData[repos.Batch](door, d, "clone-batch", batch)
		wantEqual(t, "the batch", fmt.Sprint(outcome.Accepted, outcome.Results[0].OK, outcome.Results[1].OK), "2 true false")
		door.fails(command.Conflict, d, "clone-batch", batch)
	}, laxTLS)
}

func TestGitAgentClonesNowhereDangerous(t *testing.T) {
	t.Parallel()
	m := berthtest.New(t)
	user := m.Folder()
	user.Write("dotfiles/config/keep", "")
	berthtest.Must(t, os.Symlink("dotfiles/config", filepath.Join(user.Path, ".config")))
	berthtest.Must(t, os.Symlink(m.Home, filepath.Join(user.Path, "state")))
	laxTLS(m)
	m.Env = append(m.Env, "HOME="+user.Path)
	door := agentDoor(m)
	trusted, plain := door.repository(), door.repository()
	trusted.OK("repos", "trust")
	trusted.Git("init", "--quiet", "nested")
	url := gitForge(t, gitBackend(t)) + plain.Path
	for _, path := range []string{
		trusted.Path + "/x", trusted.Path + "/nested/x", trusted.Worktree("fix").Path + "/x", m.Home + "/x", "~/state/x",
		"~/.ssh", "~/.config/x/y", "~/dotfiles/config/x", "~/bin", plain.Path + "/.git/x", plain.Path + "/.husky", user.Path + "/new/.git",
		filepath.Dir(trusted.Path) + "/node_modules/debug", trusted.Path + ".worktrees",
	} {
		door.fails(command.Forbidden, user, "clone", gitArgs{"url": url, "path": path})
	}
	for _, local := range []string{plain.Path, "file://" + plain.Path, strings.Replace(url, "https", "http", 1)} {
		door.fails(command.InvalidArguments, user, "clone", gitArgs{"url": local, "path": "~/x"})
	}
	door.fails(command.InvalidArguments, user, "clone", gitArgs{"url": url, "path": "relative"})
	berthtest.Must(t, os.Symlink(filepath.Join(user.Path, ".config"), plain.Path+".worktrees"))
	door.fails(command.Forbidden, plain, "create_worktree", gitArgs{"branch": "x"})
	wantAll(t, door.fails(command.InvalidArguments, user, "clone-batch", gitArgs{"items": []gitArgs{{"url": url, "path": "~/x"}, {"url": url, "path": "~/x/y"}}}), "item 2")
	wantEqual(t, "a refused batch cloned", pathExists(user.Path, "x"), false)
}

func TestGitAgentCloneRunsNothingUntilTrusted(t *testing.T) {
	t.Parallel()
	m := berthtest.New(t)
	user := m.Folder()
	user.Write("gitconfig", "[core]\nhooksPath = hooks\nfsmonitor = hooks/monitor\n")
	source := m.Repository(stackOf(served("web")))
	for _, program := range []string{"post-checkout", "pre-commit", "post-index-change", "reference-transaction", "monitor"} {
		source.Write("hooks/"+program, "#!/bin/sh\necho "+program+" >> '"+user.Path+"/ran'\n")
	}
	source.Commit()

	// What the operator allowed at this path was for a repository that is gone.
	d := m.Repository(stackOf(served("web")))
	d.OK("repos", "trust")
	d.OK("repos", "allow", "merge-all")
	berthtest.Must(t, os.RemoveAll(d.Path))
	laxTLS(m)
	m.Env = append(m.Env, "GIT_CONFIG_GLOBAL="+user.Path+"/gitconfig")
	door := agentDoor(m)
	door.ok(user, "clone", gitArgs{"url": gitForge(t, gitBackend(t)) + source.Path, "path": d.Path})
	d.Write("new", "")
	for name, args := range map[string]gitArgs{"get-status": nil, "get-diff": nil, "commit": {"summary": "x"}, "create-branch": {"name": "x"}, "create_worktree": {"branch": "y"}} {
		door.ok(d, name, args)
	}
	door.fails(command.Forbidden, d, "run-automation", gitArgs{"action": "merge-branches"})
	for _, launched := range []*berthtest.Dir{d, m.In(d.Path + ".worktrees/y")} {
		wantAll(t, openBridge(launched).ask(toolCall("start_workspace", targetOf(launched))).Result.text(), "untrusted_repository")
	}
	wantEqual(t, "what ran", user.Read("ran"), "")

	d.OK("repos", "trust")
	wantAll(t, door.ok(d, "create_worktree", gitArgs{"branch": "z", "start": true}), `"state":"Running"`)
	wantAll(t, user.Read("ran"), "post-checkout")
}

func TestGitHangingRemoteEndsInTimeout(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		url := gitForge(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })) + "/w.git"
		d, parent := door.repository(), door.Folder()
		d.Git("remote", "add", "origin", url)
		d.Write(".git/hooks/pre-commit", "#!/bin/sh\ntrap '' TERM; sleep 300 & sleep 300\n")
		d.Write("new", "")
		before := gitState(d)
		d.OK("profile", "set", "gitTimeout", "2")
		replies := make(chan gitReply)
		for name, args := range map[string]gitArgs{"clone": {"url": url, "path": parent.Path + "/a/b"}, "fetch": nil, "commit": {"summary": "x"}} {
			go func() { replies <- door.try(d, name, args) }()
		}
		for range 3 {
			if reply := <-replies; reply.Error == nil || reply.Error.Code != command.Timeout || !reply.Error.Retryable {
				t.Errorf("want a timeout, got %+v", reply)
			}
		}
		berthtest.Eventually(t, "no child is left", func() bool {
			left := door.Processes()
			return len(left) == 0 || len(left) == 1 && door.server != nil && left[0] == door.server.PID
		})
		wantEmptyFolder(parent)
		wantEqual(t, "the worktree", gitState(d), before)
	}, laxTLS)
}

func TestGitRepeatedCloneJoinsTheFirst(t *testing.T) {
	t.Parallel()
	m := berthtest.New(t)
	laxTLS(m)
	door, backend := agentDoor(m), gitBackend(t)
	var clones atomic.Int32
	proceed := make(chan struct{})
	url := gitForge(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			clones.Add(1)
		}
		select {
		case <-proceed:
			backend.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})) + door.repository().Path
	path := m.Folder().Path + "/clone"
	first := make(chan gitReply, 1)
	go func() { first <- door.try(nil, "clone", gitArgs{"url": url, "path": path}) }()
	berthtest.Eventually(t, "the first clone is under way", func() bool { return clones.Load() == 1 })

	bridge := openBridge(m.Folder())
	bridge.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"clone","arguments":{"url":%q,"path":%q},"_meta":{"progressToken":1}}}`, url, path))
	for line := ""; !strings.Contains(line, "waiting for"); {
		var err error
		line, err = bridge.out.ReadString('\n')
		berthtest.Must(t, err)
	}
	close(proceed)
	wantEqual(t, "the second reply", bridge.next().Result.text(), string((<-first).Data))
	wantEqual(t, "the clones", clones.Load(), 1)
}

func TestGitCloneFollowsNoLinkThatCameMeanwhile(t *testing.T) {
	t.Parallel()
	m := berthtest.New(t)
	laxTLS(m)
	door, backend, d, elsewhere := agentDoor(m), gitBackend(t), m.Folder(), m.Folder()
	url := gitForge(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = os.Symlink(elsewhere.Path, filepath.Join(d.Path, "link")) // Only the first request makes it.
		backend.ServeHTTP(w, r)
	})) + door.repository().Path
	door.fails(command.Conflict, d, "clone", gitArgs{"url": url, "path": d.Path + "/link/x"})
	wantEmptyFolder(elsewhere)
}

func TestGitPasswordsReachNothing(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		url := gitForge(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, password, given := r.BasicAuth()
			if !given && r.URL.Path != "/open/info/refs" {
				w.Header().Set("WWW-Authenticate", "Basic")
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			http.Error(w, "we do not like "+password+"\nsee https://maria:tulip-one@forge.test\npassword=tulip-two", http.StatusForbidden)
		}))
		d := door.repository()
		wantAll(t, door.fails(command.PreconditionFailed, d, "clone", gitArgs{"url": url + "/w", "path": door.Folder().Path + "/x"}), "never prompts")
		said := door.fails(command.CommandFailed, d, "clone", gitArgs{"url": url + "/open", "path": door.Folder().Path + "/x"})
		withPassword := strings.Replace(url, "://", "://maria:tulip%2Fthree@", 1) + "/w"
		said += door.fails(command.InvalidArguments, d, "clone", gitArgs{"url": withPassword, "path": door.Folder().Path + "/x"})
		said += door.fails(command.InvalidArguments, d, "clone", gitArgs{"url": "maria:tulip@127.0.0.1:w.git", "path": door.Folder().Path + "/x"})
		d.Git("remote", "add", "origin", withPassword)
		d.Write("new", "")
		said += door.fails(command.CommandFailed, d, "fetch", nil) + door.fails(command.CommandFailed, d, "push", nil)
		said += door.fails(command.CommandFailed, d, "run-automation", gitArgs{"action": "commit-and-push"}) + door.ok(d, "get-status", nil)
		wantAll(t, said, "we do not like [redacted]")
		wantNowhere(d, "tulip", said)
	}, laxTLS)
}
