package e2e_test

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/github"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/githubtest"
)

// These have no shape, so only their values can keep them out of sight.
const mariaToken, mariaSpare, omarToken = "m4r1a0first0value", "m4r1a0second0value", "0m4r0only0value"

// hubLab is a repository whose origin is on a stand-in for GitHub.
type hubLab struct {
	*berthtest.Dir
	hub *githubtest.Server
	// remotes has the stand-in's bare repositories, and vault the tokens' files.
	remotes, vault *berthtest.Dir
}

func startHub(m *berthtest.Machine, remotes string) *githubtest.Server {
	hub := githubtest.Start(remotes)
	hub.AddUser("maria", mariaToken, mariaSpare)
	hub.AddUser("omar", omarToken)
	m.T.Cleanup(func() {
		hub.Close()
		for _, fault := range hub.Faults() {
			m.T.Error(fault)
		}
	})
	return hub
}

// newHubLab has no account yet.
func newHubLab(t *testing.T) hubLab {
	t.Parallel()
	m := berthtest.New(t)
	m.Env = append(m.Env, "DBUS_SESSION_BUS_ADDRESS=unix:path="+filepath.Join(m.Home, "no-bus"))
	lab := hubLab{Dir: m.Repository(stackOf(served("web"))), remotes: m.Folder(), vault: m.Folder()}
	lab.hub = startHub(m, lab.remotes.Path)
	lab.Git("remote", "add", "origin", lab.hub.URL+"/acme/shop.git")
	return lab
}

// signedIn has maria's account, and the functions prs, which reads, and issue, which writes.
func signedIn(t *testing.T) hubLab {
	lab := newHubLab(t)
	lab.addAccount(lab.hub, "maria", mariaToken)
	lab.OK("functions", "add", "prs", "--operation", "pulls/list", "--set", "state=open")
	lab.OK("functions", "add", "issue", "--operation", "issues/create")
	return lab
}

func (lab hubLab) addAccount(hub *githubtest.Server, file, token string) {
	lab.T.Helper()
	lab.vault.Write(file, token+"\n")
	lab.OK("accounts", "add", "--endpoint", hub.Endpoint, "--token-file", filepath.Join(lab.vault.Path, file))
	hub.Take()
}

// sent returns the one request since the last look.
func (lab hubLab) sent() githubtest.Request {
	lab.T.Helper()
	requests := lab.hub.Take()
	if len(requests) != 1 {
		lab.T.Fatalf("want one request, got %+v", requests)
	}
	return requests[0]
}

func (lab hubLab) wantNoneSent() {
	lab.T.Helper()
	if requests := lab.hub.Take(); len(requests) > 0 {
		lab.T.Fatalf("these were sent: %+v", requests)
	}
}

// propose has an agent ask for an issue, and returns the review's id.
func (lab hubLab) propose(arguments string) string {
	lab.T.Helper()
	return reviewOf(lab.T, lab.Fails(command.ReviewRequired, "call", "github_api_issue", arguments))
}

func reviewOf(t testing.TB, failure berthtest.Failure) string {
	return parseJSON[struct{ ReviewID string }](t, string(failure.Details)).ReviewID
}

func (lab hubLab) outcome(id string) github.Outcome {
	lab.T.Helper()
	return berthtest.JSON[github.Outcome](lab.Dir, "call", "get-review", `{"reviewId": "`+id+`"}`)
}

func (lab hubLab) approve(id string) (screen string, succeeded bool) {
	lab.T.Helper()
	return atTerminal(lab.Folder(), "reviews approve "+id, "Send it?", "y\r")
}

// wantUnapprovable checks that an approval fails before it asks.
func (lab hubLab) wantUnapprovable(id, reason string) {
	lab.T.Helper()
	if screen, succeeded := atTerminal(lab.Folder(), "reviews approve "+id); succeeded || !strings.Contains(screen, reason) {
		lab.T.Errorf("want %q in:\n%s", reason, screen)
	}
}

// edit changes the database behind berth's back.
func (lab hubLab) edit(statement string, args ...any) {
	lab.T.Helper()
	pool, err := sql.Open("sqlite", "file:"+filepath.Join(lab.Home, "berth.db")+"?_busy_timeout=20000")
	berthtest.Must(lab.T, err)
	defer pool.Close()
	_, err = pool.ExecContext(lab.T.Context(), statement, args...)
	berthtest.Must(lab.T, err)
}
