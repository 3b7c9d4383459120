package e2e_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/repos"
)

func TestGitMergeLosesNothing(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		d := door.repository()
		branchWith(d, "clash", "a.txt", "theirs\n", "é \n.txt", "theirs\n")
		branchWith(d, "overlap", "b.txt", "theirs\n")
		branchWith(d, "env", ".gitignore", "", ".env", "theirs\n")
		branchWith(d, "plain", "c.txt", "c\n")
		branchWith(d, "small", "d.txt", "d\n")
		commitFiles(d, "a.txt", "ours\n", "é \n.txt", "ours\n")
		d.Write("b.txt", "uncommitted\n")
		d.Write(".env", "mine\n")
		refused := func(code command.Code, branch string, words ...string) {
			t.Helper()
			before := gitState(d)
			for _, squash := range []bool{false, true} {
				wantAll(t, door.fails(code, d, "merge-branch", gitArgs{"branch": branch, "squash": squash}), words...)
				wantEqual(t, "the worktree", gitState(d), before)
			}
		}
		refused(command.Conflict, "clash", `"files":["a.txt","é \n.txt"]`)
		refused(command.PreconditionFailed, "overlap", "b.txt")
		refused(command.PreconditionFailed, "env", ".env")
		refused(command.PreconditionFailed, "nowhere")
		d.Git("add", "b.txt")
		refused(command.PreconditionFailed, "plain", "staged")
		d.Git("reset", "--quiet")
		d.Write(".git/hooks/commit-msg", "#!/bin/sh\ngit add --update; echo no merges today; exit 1\n")
		refused(command.CommandFailed, "plain", "commit-msg", "no merges today")

		berthtest.Must(t, os.Remove(filepath.Join(d.Path, ".git/hooks/commit-msg")))
		wantAll(t, door.ok(d, "merge-branch", gitArgs{"branch": "refs/heads/plain"}), `"merged":"plain","squash":false`)
		wantAll(t, door.ok(d, "merge-branch", gitArgs{"branch": "plain"}), `"upToDate":true`)
		wantEqual(t, "the merge", d.Git("log", "-1", "--format=%s"), "Merge branch 'plain'")
		door.ok(d, "merge-branch", gitArgs{"branch": "small", "squash": true})
		wantEqual(t, "the squash", filesOfHead(d), "d.txt|")
		wantAll(t, door.ok(d, "merge-branch", gitArgs{"branch": "small", "squash": true}), `"upToDate":true`)
		wantEqual(t, "what is uncommitted", d.Git("status", "--short")+d.Read("b.txt")+d.Read(".env"), "M b.txtuncommitted\nmine\n")
	})
}

func TestGitPushAndPull(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		d := door.repository()
		origin := addOrigin(d)
		d.Git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*")
		theirs := pushElsewhere(origin, "a.txt", "theirs\n")
		commitFiles(d, "a.txt", "ours\n")
		wantAll(t, door.fails(command.Conflict, d, "push", nil), "rejected")
		wantEqual(t, "the remote", origin.Git("rev-parse", "main"), theirs)
		wantAll(t, door.ok(d, "fetch", nil), `"fetched":true`)
		wantAll(t, door.ok(d, "get-status", nil), `"aheadBehind":{"ahead":1,"behind":1}`)

		before := gitState(d)
		for _, rebase := range []string{"false", "true"} {
			d.Git("config", "pull.rebase", rebase)
			wantAll(t, door.fails(command.Conflict, d, "pull", nil), `"files":["a.txt"]`)
			wantEqual(t, "the worktree", gitState(d), before)
		}
		d.Git("reset", "--quiet", "--hard", "HEAD~")
		commitFiles(d, "c.txt", "c\n")
		d.Git("config", "pull.ff", "only")
		door.fails(command.PreconditionFailed, d, "pull", nil)
		d.Git("config", "--unset", "pull.ff")
		wantAll(t, door.ok(d, "pull", nil), `"pulled":true`)
		wantEqual(t, "the rebased commit's parent", d.Git("rev-parse", "HEAD~"), theirs)

		origin.Write("hooks/pre-receive", "#!/bin/sh\nif grep -q main; then echo main is protected; exit 1; fi\n")
		wantAll(t, door.fails(command.CommandFailed, d, "push", nil), "refused", "main is protected")
		door.ok(d, "create-branch", gitArgs{"name": "topic", "startPoint": "origin/main"})
		wantAll(t, door.fails(command.PreconditionFailed, d, "pull", nil), "no upstream")
		d.Git("branch", "--set-upstream-to=origin/main")
		sha := commitFiles(d, "topic.txt", "")
		wantAll(t, door.ok(d, "push", nil), `"pushed":true`)
		wantAll(t, door.ok(d, "list-branches", nil),
			`{"name":"topic","ref":"refs/heads/topic","type":0,"sha":"`+sha+`","upstream":"origin/topic"}`,
			`{"name":"origin/topic","ref":"refs/remotes/origin/topic","type":1,"sha":"`+sha+`","upstream":null}`)
		origin.Git("branch", "-D", "topic")
		door.fails(command.PreconditionFailed, d, "pull", nil)
	})
}

func TestGitPullsIntoAnEmptyClone(t *testing.T) {
	t.Parallel()
	door := gitDoor{Machine: berthtest.New(t)}
	source := door.unborn()
	d := door.In(berthtest.JSON[repos.Repository](door.Folder(), "repos", "clone", source.Path).Path)
	sha := commitFiles(source, "a.txt", "a\n")
	wantEqual(t, "the pull", gitData[repos.Pulled](door, d, "pull", nil).SHA+d.Read("a.txt"), sha+"a\n")
}

func TestGitRebasingPullSparesAFileThatWasOnceCommitted(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		d := door.repository()
		pushElsewhere(addOrigin(d), "a.txt", "theirs\n")
		d.Git("config", "pull.rebase", "true")
		d.Write(".env", "old")
		d.Git("add", "--force", ".env")
		d.Commit()
		d.Git("rm", "--quiet", "--cached", ".env")
		d.Commit()
		d.Write(".env", "edited")
		wantAll(t, door.fails(command.PreconditionFailed, d, "pull", nil), `"files":[".env"]`)
		wantEqual(t, "the ignored file", d.Read(".env"), "edited")
	})
}

func TestGitFetchPrunesOnlyRemoteBranches(t *testing.T) {
	t.Parallel()
	door := gitDoor{Machine: berthtest.New(t)}
	d := door.repository()
	addOrigin(d)
	d.Git("update-ref", "refs/remotes/origin/gone", "main")
	door.ok(d, "fetch", nil)
	wantEqual(t, "the branch that is gone", d.Git("branch", "--remotes", "--list", "origin/gone"), "")

	d.Git("config", "--add", "remote.origin.fetch", "+refs/tags/*:refs/tags/*")
	d.Git("config", "--add", "remote.origin.fetch", "+refs/pull/*/head:refs/remotes/pull/*")
	d.Git("tag", "unpushed")
	door.ok(d, "fetch", nil)
	wantEqual(t, "the tags", d.Git("tag"), "unpushed")
}
