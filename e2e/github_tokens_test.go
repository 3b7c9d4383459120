package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/githubtest"
	"github.com/berth/berth/internal/netns"
	"github.com/berth/berth/repos"
)

func TestAnEchoedTokenLeaksNowhere(t *testing.T) {
	lab := signedIn(t)
	other := startHub(lab.Machine, lab.remotes.Path)
	agent := startServer(lab.Dir)
	const echo = `{"id": 1, "login": "maria", "name": "` + mariaToken + `", "message": "saw ` + mariaToken + `", "` + mariaToken + `": "\u006d4r1a0first0value"}`
	var outputs []string
	for i, reply := range []http.HandlerFunc{
		githubtest.Reply(200, echo, "ETag", mariaToken, "Link", "<"+mariaToken+">"),
		githubtest.Reply(200, "["+strings.Repeat(echo+",", 5000)+"1]"),
		githubtest.Reply(500, echo, "Retry-After", mariaToken),
		githubtest.Reply(302, "", "Location", other.Endpoint+"/user"),
		githubtest.Reply(307, "", "Location", other.Endpoint+"/users/"+mariaToken),
		githubtest.Reply(302, "", "Location", "::"+mariaToken),
	} {
		for _, operation := range []string{"pulls/list", "issues/create", "users/get-authenticated", githubtest.Git} {
			lab.hub.Handle(operation, reply)
		}
		id := lab.propose(fmt.Sprintf(`{"title": "%d"}`, i))
		screen, _ := lab.approve(id)
		outputs = append(outputs, screen, agent.want(200, "POST /mcp", toolCall("github_api_prs", "{}")),
			fmt.Sprint(lab.Run("functions", "call", "prs"), lab.Run("reviews", "show", id, "--json"),
				lab.Run("accounts", "add", "--endpoint", lab.hub.Endpoint, "--token-file", lab.vault.Path+"/maria")))
	}
	wantAll(t, outputs[0], "saw [redacted]")
	wantAll(t, outputs[4], `"truncated":true`)
	wantNowhere(lab.Dir, mariaToken[1:], append(outputs, lab.OK("accounts", "list"), lab.OK("profile", "export"))...)
	followed := other.Take()
	wantEqual(t, "a redirect was followed", len(followed) > 0, true)
	wantNowhere(lab.Dir, mariaToken, fmt.Sprint(followed))
}

func TestGitGetsTheTokenAndNothingElseDoes(t *testing.T) {
	lab := newHubLab(t)
	lab.Env = append(lab.Env, "PLAIN_NAME="+mariaToken)
	lab.OK("accounts", "add", "--endpoint", lab.hub.Endpoint, "--token-env", "PLAIN_NAME")
	lab.Up()
	wantEqual(t, "the app's variable", lab.Get("web", "/env/PLAIN_NAME"), "")
	wantEqual(t, "the account", *berthtest.JSON[repos.Repository](lab.Dir, "repos", "open").AccountKey, lab.hub.Endpoint+"#1")

	lab.remotes.Git("init", "--quiet", "--bare", "--initial-branch=main", "acme/shop.git")
	lab.Git("config", "credential.helper", "store --file='"+lab.vault.Path+"/stored'")
	lab.vault.Write("stored", strings.Replace(lab.hub.URL, "://", "://omar:"+omarToken+"@", 1)+"\n")
	lab.Write(".git/hooks/pre-push", fmt.Sprintf("#!/bin/sh\n{ env; cat /proc/$PPID/environ /proc/$PPID/cmdline; cat <&7; echo url=$2 | git credential fill; } >'%s/seen' 2>&1\n", lab.vault.Path))
	wantAs := func(login string, args ...string) {
		t.Helper()
		lab.hub.Take()
		lab.OK(args...)
		requests := lab.hub.Take()
		wantEqual(t, args[1]+"'s user", requests[len(requests)-1].Login, login)
	}
	wantAs("maria", "git", "push")
	wantAll(t, lab.vault.Read("seen"), "BERTH_HOME=", "password="+omarToken)
	wantAs("maria", "git", "pull")
	clone := lab.Folder()
	wantAs("maria", "repos", "clone", lab.hub.URL+"/acme/shop.git", clone.Path+"/shop")
	wantNowhere(lab.Dir, mariaToken, lab.vault.Read("seen"), lab.vault.Read("stored"), lab.Read(".git/config"), clone.Read("shop/.git/config"))

	lab.addAccount(lab.hub, "omar", omarToken)
	lab.Fails(command.PreconditionFailed, "functions", "add", "prs", "--operation", "pulls/list")
	lab.OK("accounts", "use", "maria")
	lab.Git("config", "url."+lab.hub.URL+"/.insteadOf", "hub:")
	lab.Git("remote", "set-url", "origin", "hub:acme/shop.git")
	wantAs("maria", "git", "fetch")

	lab.hub.Handle(githubtest.Git, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "saw "+mariaToken+" "+strings.TrimPrefix(r.Header.Get("Authorization"), "Basic "), http.StatusForbidden)
	})
	wantAll(t, lab.Run("git", "fetch").Stderr, "saw [redacted] [redacted]")
	other := startHub(lab.Machine, lab.remotes.Path)
	lab.hub.Handle(githubtest.Git, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL+r.RequestURI, http.StatusFound)
	})
	lab.Fails(command.PreconditionFailed, "git", "fetch")
	lab.Git("remote", "set-url", "origin", other.URL+"/acme/shop.git")
	lab.Fails(command.PreconditionFailed, "git", "fetch")
	for _, request := range other.Take() {
		wantEqual(t, "what another host got", request.Header.Get("Authorization"), "")
	}
}

func TestATokenMayChangeButItsUserMayNot(t *testing.T) {
	lab := signedIn(t)
	lab.vault.Write("maria", omarToken)
	wantAll(t, lab.Fails(command.BindingChanged, "call", "github_api_prs").Message, "now that of omar")
	wantEqual(t, "the request", lab.sent().Operation, "users/get-authenticated")
	lab.vault.Write("maria", mariaSpare)
	lab.OK("call", "github_api_prs")
	wantEqual(t, "the requests", len(lab.hub.Take()), 2)
	lab.OK("call", "github_api_prs")
	lab.sent()
}

func TestATokenInTheKeyring(t *testing.T) {
	if !netns.Enter(t) {
		return
	}
	berthtest.Need(t, "dbus-daemon", "dbus-send", "gnome-keyring-daemon")
	berthtest.Must(t, os.Mkdir(labDir, 0o755))
	lab := newHubLab(t)
	add := func(token string) berthtest.Result {
		return feed(lab.Dir, token+"\n", "accounts", "add", "--endpoint", lab.hub.Endpoint)
	}
	wantAll(t, add(mariaToken).Stderr, "no keyring", "--token-env", "--token-file", "--token-command")
	startKeyring(lab.Dir)
	wantAll(t, add("wrong").Stderr, "Bad credentials")
	wantAll(t, add(mariaSpare).Stdout+add(mariaToken).Stdout, "Saved maria")
	wantEqual(t, "the entries", keyringEntries(lab.Dir), 1)
	lab.OK("functions", "add", "prs", "--operation", "pulls/list")
	wantNowhere(lab.Dir, mariaToken, lab.OK("call", "github_api_prs"))
	lab.OK("accounts", "remove", "maria")
	wantEqual(t, "the entries", keyringEntries(lab.Dir), 0)
}
