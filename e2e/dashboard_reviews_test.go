package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/browsertest"
	"github.com/berth/berth/internal/githubtest"
)

func TestDashboardDecidesReviews(t *testing.T) {
	t.Parallel()
	const token = "a-token-of-the-stand-in"
	forge := githubtest.Start(t.TempDir())
	t.Cleanup(forge.Close)
	forge.AddUser("robin", token)
	forge.Handle("issues/create", githubtest.Reply(http.StatusCreated, `{"number": 7}`))
	d := berthtest.New(t).Repository(stackOf(served("web")))
	d.Write("token", token)
	d.Git("remote", "add", "origin", forge.URL+"/acme/shop.git")
	d.OK("accounts", "add", "--endpoint", forge.Endpoint, "--token-file", "token")
	d.OK("functions", "add", "file_issue", "--operation", "issues/create")
	propose := func(title string) {
		d.Fails(command.ReviewRequired, "call", "invoke-api-function", fmt.Sprintf(`{"name": "file_issue", "arguments": {"title": %q}}`, title))
	}
	tab := openDashboard(t, d)
	forge.Take()

	propose("unwanted \u202etxet")
	tab.press(".attention a", "1 review")
	tab.shows(".request", `unwanted \u202etxet`)
	tab.press("button", "Reject")
	tab.shows(".decided", "Rejected")
	wantEqual(t, "requests after a rejection", len(forge.Take()), 0)

	propose("wanted " + markup + strings.Repeat(" and more", 1000))
	tab.shows(".review .request", markup)
	shown := browsertest.Eval[string](tab.Tab, `document.querySelector(".review .request").textContent`)
	tab.wantSound()
	tab.press("button", "Approve")
	tab.shows("dialog :focus", "Cancel")
	wantEqual(t, "the question, the address and the buttons are in view", browsertest.Eval[bool](tab.Tab, `[...document.querySelectorAll("dialog :is(h2, strong, button)")]
		.map((e) => e.getBoundingClientRect()).every((box) => box.top >= 0 && box.bottom <= innerHeight)`), true)
	tab.press("dialog button", "Send")
	tab.shows(".toast", "GitHub answered 201")
	tab.shows(".empty", "Nothing waits")
	tab.press(".decided summary", "Approved")
	tab.shows(".decided pre", `"number": 7`)
	tab.wantSound()

	sent := forge.Take()
	if last := sent[len(sent)-1]; !strings.HasPrefix(shown, "POST "+forge.Endpoint+"/repos/acme/shop/issues\n") || !strings.HasSuffix(shown, "\n\n"+last.Body) {
		t.Errorf("the page showed %s, and GitHub got %+v", shown, sent)
	}
}
