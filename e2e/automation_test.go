package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/repos"
)

// verdictsOf sums up a run as BRANCH:STATUS.
func verdictsOf(run repos.Run) map[string]string {
	verdicts := map[string]string{}
	for _, outcome := range run.Results {
		verdicts[outcome.Branch] = outcome.Status
	}
	return verdicts
}

func localBranches(d *berthtest.Dir) string {
	return strings.Join(strings.Fields(d.Git("branch", "--format=%(refname:short)")), " ")
}

func TestAutomationCommitsAndPushes(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		d, run := door.repository(), gitArgs{"action": "commit-and-push"}
		d.Write("a.txt", "changed\n")
		door.fails(command.InvalidArguments, d, "run-automation", gitArgs{"action": "force-push"})
		wantAll(t, door.fails(command.PreconditionFailed, d, "run-automation", run), "no remote")
		origin := addOrigin(d)
		before := gitState(d)
		wantAll(t, door.ok(d, "run-automation", gitArgs{"action": "commit-and-push", "dryRun": true}), "would commit and push: Update a.txt")
		wantEqual(t, "the worktree", gitState(d), before)
		done := gitData[repos.Run](door, d, "run-automation", run)
		wantEqual(t, "the remote", origin.Git("log", "-1", "--format=%H %s"), done.Results[0].SHA+" Update a.txt")
		wantAll(t, door.fails(command.PreconditionFailed, d, "run-automation", run), "nothing to commit")

		pushElsewhere(origin, "theirs", "")
		d.Write("ours", "")
		wantAll(t, door.fails(command.Conflict, d, "run-automation", run), "is kept", d.Git("rev-parse", "HEAD"))
		wantEqual(t, "the unpushed commit", filesOfHead(d), "ours|")
	})
}

func TestAutomationMergesBranches(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		d, run := door.repository(), gitArgs{"action": "merge-branches"}
		origin := addOrigin(d)
		d.Git("branch", "empty")
		d.Git("push", "--quiet", "--set-upstream", "origin", "empty")
		d.Git("branch", "--quiet", "--track", "first", "origin/empty")
		d.Git("switch", "--quiet", "first")
		first := commitFiles(d, "a.txt", "first\n")
		d.Git("switch", "--quiet", "main")
		branchWith(d, "second", "a.txt", "second\n")
		branchWith(d, "third", "c.txt", "third\n")
		rebasing := d.Worktree("rebasing")
		commitFiles(rebasing, "a.txt", "rebasing\n")
		berthtest.Capture(rebasing.Program("git", "rebase", "second"))
		want := map[string]string{"empty": "up-to-date", "first": "merged", "second": "skipped", "third": "merged"}

		before := gitState(d)
		wantEqual(t, "the dry run", verdictsOf(gitData[repos.Run](door, d, "run-automation", gitArgs{"action": "merge-branches", "dryRun": true})), want)
		if door.server != nil {
			wantAll(t, door.fails(command.Forbidden, d, "run-automation", run), "berth repos allow merge-all")
			d.OK("repos", "allow", "merge-all")
		}
		wantEqual(t, "the worktree", gitState(d), before)
		d.Write("dirty", "")
		door.fails(command.PreconditionFailed, d, "run-automation", run)
		berthtest.Must(t, os.Remove(filepath.Join(d.Path, "dirty")))

		origin.Write("hooks/pre-receive", "#!/bin/sh\ntest -e open\n")
		wantAll(t, door.fails(command.CommandFailed, d, "run-automation", run), "nothing was removed", first)
		wantEqual(t, "the branches", localBranches(d), "empty first main rebasing second third")
		origin.Write("open", "")
		wantAll(t, door.ok(rebasing, "run-automation", run), first)
		wantEqual(t, "the branches", localBranches(d), "main rebasing second")
		wantEqual(t, "the remote", origin.Git("show", "main:a.txt", "main:c.txt"), "first\nthird")
		if door.server != nil {
			d.OK("repos", "allow", "merge-all", "--revoke")
			door.fails(command.Forbidden, d, "run-automation", run)
		}
	})
}

func TestAutomationDeletesManyBranchesButNotOneThatMoved(t *testing.T) {
	t.Parallel()
	door := gitDoor{Machine: berthtest.New(t)}
	d := door.repository()
	addOrigin(d)
	d.Output(d.Program("sh", "-c", `seq -f 'create refs/heads/old/%g HEAD' 300 | git update-ref --stdin`))
	d.Git("branch", "odd=name")
	branchWith(d, "new", "c.txt", "")
	d.Write(".git/hooks/pre-push", "#!/bin/sh\ngit branch --force old/99 $(git commit-tree -m later -p old/99 HEAD^{tree})\n")

	run := gitData[repos.Run](door, d, "run-automation", gitArgs{"action": "merge-branches"})
	wantEqual(t, "the branches", localBranches(d), "main old/99")
	wantEqual(t, "the results", len(run.Results), 302)
	for _, outcome := range run.Results {
		wantEqual(t, outcome.Branch+": "+outcome.Detail, strings.HasSuffix(outcome.Detail, "and removed"), outcome.Branch != "old/99")
	}
}

func TestAutomationMergesWorktrees(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		d := door.repository()
		commitFiles(d, "agent-up.json", stackOf(served("web")))
		origin := addOrigin(d)
		d.OK("repos", "allow", "merge-all")
		w := map[string]*berthtest.Dir{}
		for _, branch := range []string{"done", "dirty", "locked", "running", "resumed"} {
			w[branch] = d.Worktree(branch)
			commitFiles(w[branch], branch, "")
		}
		d.Git("worktree", "add", "--quiet", "--detach", door.Folder().Path)
		w["done"].Write(".env", "mine")
		w["dirty"].Write("unsaved", "")
		d.Git("worktree", "lock", w["locked"].Path)
		w["running"].Up()
		d.Write(".git/hooks/pre-push", "#!/bin/sh\necho later > '"+w["resumed"].Path+"/later'\n")

		run := gitData[repos.Run](door, w["done"], "run-automation", gitArgs{"action": "merge-worktrees"})
		wantEqual(t, "the run", verdictsOf(run), map[string]string{"": "skipped", "done": "merged", "dirty": "skipped", "locked": "skipped", "running": "skipped", "resumed": "merged"})
		wantEqual(t, "the branches", localBranches(d), "dirty locked main resumed running")
		wantEqual(t, "the remote", origin.Git("ls-tree", "--name-only", "main", "done", "dirty", "locked", "running"), "done")
		wantEqual(t, "work done during the push", w["resumed"].Read("later"), "later\n")
		for _, outcome := range run.Results {
			if outcome.Branch == "done" {
				wantEqual(t, "the trashed .env", door.In(outcome.Trash).Read(".env"), "mine")
			}
		}
	})
}

func TestAutomationTimersRunWithTheServer(t *testing.T) {
	t.Parallel()
	door := gitDoor{Machine: berthtest.New(t)}
	pushing, pulling, optedOut := door.repository(), door.repository(), door.repository()
	pushed := addOrigin(pushing)
	pushElsewhere(addOrigin(pulling), "theirs", "theirs")
	pushElsewhere(addOrigin(optedOut), "theirs", "theirs")
	pushing.Write("ours", "")
	pushing.OK("automation", "set", "autoPullEnabled", "true")
	pushing.OK("automation", "set", "--repo", "autoCommitPushEnabled", "true")
	optedOut.OK("automation", "set", "--repo", "autoPullEnabled", "false")

	store := db.New(home.Dir(door.Home).Database())
	defer store.Close()
	all, err := store.Repositories(t.Context(), "")
	berthtest.Must(t, err)
	for _, stored := range all {
		anHourAgo := time.Now().Add(-time.Hour).UnixMilli()
		berthtest.Must(t, store.SetClocks(t.Context(), stored.ID, db.Clocks{CommitPush: anHourAgo, Pull: anHourAgo}))
	}
	startServer(pushing)
	berthtest.Eventually(t, "both timers have run", func() bool { return pulling.Read("theirs") != "" && filesOfHead(pushed) == "ours|" })
	pushing.OK("serve", "stop")
	wantEqual(t, "what was pulled despite an override", optedOut.Read("theirs"), "")
	after, err := store.Repository(t.Context(), "", all[1].ID)
	berthtest.Must(t, err)
	wantEqual(t, "the clocks were reset", fmt.Sprint(after.Clocks.CommitPush, time.Since(time.UnixMilli(after.Clocks.Pull)) < time.Hour), "0 true")
}
