package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"unicode"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/github"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/githubtest"
)

func TestAWriteIsSentOnlyAsTheOperatorSawIt(t *testing.T) {
	lab := signedIn(t)
	const arguments = `{"title": "a\u001b[2J\r\u009b\u202eb", "labels": ["x"]}`
	agent, id := startServer(lab.Dir), lab.propose(arguments)
	wantAll(t, agent.want(200, "POST /mcp", toolCall("github_api_issue", arguments)), "review_required", id)
	wantAll(t, agent.want(422, "POST /api/v1/command/invoke-api-function", `{"name": "issue", "arguments": `+arguments+`}`), id)
	wantEqual(t, "a shell with no terminal", reviewOf(t, lab.Fails(command.ReviewRequired, "functions", "call", "issue", arguments)), id)
	agent.want(400, "POST /api/v1/command/github_api_issue", `{"title": "a", "confirm": true}`)
	agent.want(404, "POST /api/v1/command/approve_review", `{"reviewId": "`+id+`"}`)
	lab.Fails(command.Forbidden, "reviews", "approve", id)
	_, succeeded := atTerminal(lab.Folder(), "reviews approve "+id, "Send it?", "n\r")
	wantEqual(t, "a no approves", succeeded, false)
	wantEqual(t, "the reviews", len(berthtest.JSON[[]github.Review](lab.Dir, "reviews", "list")), 1)
	wantEqual(t, "the state", lab.outcome(id).State, db.ReviewPending)
	lab.wantNoneSent()

	shown := lab.OK("reviews", "show", id)
	if all := shown + lab.OK("reviews", "show", id, "--json"); strings.ContainsFunc(all, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		t.Errorf("it can drive a terminal: %q", all)
	}
	lab.hub.Handle("issues/create", githubtest.Reply(201, `{"number": 7}`))
	screen, _ := lab.approve(id)
	sent := lab.sent()
	wantAll(t, shown, "\n"+sent.Method+" "+sent.URL+"\n", "\n\n"+sent.Body+"\n\n")
	wantAll(t, strings.ReplaceAll(screen, "\r", ""), sent.Body, "approved")
	for _, name := range []string{"Accept", "Content-Type", "User-Agent"} {
		wantAll(t, shown, name+": "+sent.Header.Get(name)+"\n")
	}
	wantEqual(t, "the body", parseJSON[any](t, sent.Body), parseJSON[any](t, arguments))
	wantAll(t, agent.want(200, "POST /api/v1/command/get-review", `{"reviewId": "`+id+`"}`), `"state":"approved"`, `"status":201`, `"body":{"number":7}`)
	lab.wantUnapprovable(id, "not pending")

	_, succeeded = atTerminal(lab.Folder(), `functions call issue '{"title": "mine"}'`)
	wantEqual(t, "the operator's own write", succeeded && strings.Contains(lab.sent().Body, "mine"), true)
}

func TestTwoApprovalsSendOnce(t *testing.T) {
	lab := signedIn(t)
	id := lab.propose(`{"title": "a"}`)
	var keyboards []func()
	var approvals sync.WaitGroup
	var successes atomic.Int32
	for range 2 {
		d := lab.Folder()
		cmd := d.Program("script", "--quiet", "--flush", "--return", "--command", "berth reviews approve "+id, "screen")
		keyboard, err := cmd.StdinPipe()
		berthtest.Must(t, err)
		approvals.Go(func() {
			if cmd.Run() == nil {
				successes.Add(1)
			}
		})
		berthtest.Eventually(t, "it asks", func() bool { return strings.Contains(d.Read("screen"), "Send it?") })
		keyboards = append(keyboards, func() { fmt.Fprint(keyboard, "y\r") })
	}
	for _, agree := range keyboards {
		agree()
	}
	approvals.Wait()
	lab.sent()
	wantEqual(t, "the approvals that succeeded", successes.Load(), 1)
}

func TestAnInterruptedSendIsNeverRepeated(t *testing.T) {
	lab := signedIn(t)
	killed, dropped := lab.propose(`{"title": "a"}`), lab.propose(`{"title": "b"}`)
	lab.hub.Handle("issues/create", func(http.ResponseWriter, *http.Request) {
		wantAll(t, lab.Run("reviews", "status", killed).Stdout, "pending")
		for _, pid := range lab.Processes() {
			if berthtest.CommandLine(pid) == "berth reviews approve "+killed {
				signalOwn(lab.Dir, pid, syscall.SIGKILL)
			}
		}
	})
	lab.approve(killed)
	lab.hub.Handle("issues/create", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	lab.approve(dropped)
	for _, id := range []string{killed, dropped} {
		wantEqual(t, "the state", lab.outcome(id).State, db.ReviewUnknown)
		lab.wantUnapprovable(id, "unknown")
	}
	wantEqual(t, "the requests", len(lab.hub.Take()), 2)
}

func TestReviewsThatEndOtherwise(t *testing.T) {
	lab := signedIn(t)
	ids := map[string]string{}
	for _, title := range []string{"rejected", "expired", "failed", "edited", "orphan"} {
		ids[title] = lab.propose(`{"title": "` + title + `"}`)
	}
	lab.OK("reviews", "reject", ids["rejected"])
	lab.edit("UPDATE reviews SET expires_at = created_at WHERE id = ?", ids["expired"])
	lab.hub.Handle("issues/create", githubtest.Reply(410, `{"message": "Issues are disabled"}`))
	lab.approve(ids["failed"])
	lab.sent()
	wantAll(t, lab.outcome(ids["failed"]).Error, "Issues are disabled")
	for _, state := range []string{"rejected", "expired", "failed"} {
		wantEqual(t, "the state", string(lab.outcome(ids[state]).State), state)
		lab.wantUnapprovable(ids[state], state)
		lab.Fails(command.Conflict, "reviews", "reject", ids[state])
	}
	lab.edit("UPDATE reviews SET proposal = replace(proposal, 'shop/issues', 'other/issues') WHERE id = ?", ids["edited"])
	lab.wantUnapprovable(ids["edited"], "has changed")
	lab.OK("functions", "remove", "issue")
	lab.wantUnapprovable(ids["orphan"], "has been removed")
	lab.wantNoneSent()

	lab.OK("functions", "add", "issue", "--operation", "issues/create")
	agent := startServer(lab.Dir)
	for i := range db.MaxPendingReviews - 2 {
		agent.want(422, "POST /api/v1/command/github_api_issue", fmt.Sprintf(`{"title": "%d"}`, i))
	}
	lab.Fails(command.QueueFull, "call", "github_api_issue", `{"title": "one more"}`)
}

func TestAWorkflowIsReviewedUntilItIsGranted(t *testing.T) {
	lab := signedIn(t)
	lab.hub.Handle("actions/create-workflow-dispatch", githubtest.Reply(204, ""))
	trigger := []string{"call", "trigger-workflow", `{"workflowId": 12, "ref": "main", "inputs": {"target": "staging"}}`}
	id := reviewOf(t, lab.Fails(command.ReviewRequired, trigger...))
	lab.wantNoneSent()
	lab.approve(id)
	reviewed := lab.sent()
	wantEqual(t, "the empty reply", string(lab.outcome(id).Response.Body), "null")

	lab.OK("repos", "allow", "workflows")
	wantEqual(t, "the result", lab.OK(trigger...), `{"dispatched":true}`+"\n")
	wantEqual(t, "the request", lab.sent(), reviewed)
	wantEqual(t, "the workflow", reviewed.Params["workflow_id"], "12")
	lab.OK("functions", "add", "run", "--operation", "actions/create-workflow-dispatch")
	lab.Fails(command.ReviewRequired, "call", "github_api_run", `{"workflow_id": "12", "ref": "main"}`)
	lab.Git("remote", "set-url", "origin", lab.hub.URL+"/acme/other.git")
	lab.Fails(command.ReviewRequired, trigger...)
	lab.OK("repos", "allow", "workflows", "--revoke")
	lab.Git("remote", "set-url", "origin", lab.hub.URL+"/acme/shop.git")
	lab.Fails(command.ReviewRequired, trigger...)
	lab.wantNoneSent()
}
