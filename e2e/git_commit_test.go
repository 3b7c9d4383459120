package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/repos"
)

func filesOfHead(d *berthtest.Dir) string {
	return strings.ReplaceAll(d.Git("show", "--format=", "--name-only", "--no-renames", "-z"), "\x00", "|")
}

func TestGitTakesAwkwardFileNames(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		d := door.repository()
		names := []string{"*.txt", "-rf", ":!a.txt", "line\nbreak", "two words", "é/ü.txt"}
		for _, name := range names {
			d.Write(name, "new\n")
		}
		d.Write(".env", "ignored")
		d.Write("a.txt", "changed\n")
		d.Git("mv", "b.txt", "c.txt")
		status := gitData[repos.Status](door, d, "get-status", nil)
		var listed []string
		for _, file := range status.Files {
			listed = append(listed, file.OldPath+file.Path)
		}
		wantEqual(t, "the files", listed, append([]string{"a.txt", "b.txtc.txt"}, names...))
		wantAll(t, gitData[repos.Diff](door, d, "get-diff", nil).Patch, "+changed", "+++ b/é/ü.txt", "+++ b/-rf")
		if patch := gitData[repos.Diff](door, d, "get-diff", gitArgs{"files": []string{"*.txt"}}).Patch; strings.Contains(patch, "changed") {
			t.Errorf("a name was taken for a pattern:\n%s", patch)
		}
		wantAll(t, door.ok(d, "get-diff", gitArgs{"staged": true}), "rename to c.txt")

		door.ok(d, "commit", gitArgs{"summary": "--amend", "description": "# kept", "files": names})
		wantEqual(t, "the commit", filesOfHead(d), strings.Join(names, "|")+"|")
		wantEqual(t, "its message", d.Git("log", "-1", "--format=%B"), "--amend\n\n# kept")
		door.ok(d, "commit", gitArgs{"summary": "Rename", "files": []string{"c.txt"}})
		wantEqual(t, "the rename", filesOfHead(d), "b.txt|c.txt|")
		door.fails(command.PreconditionFailed, d, "commit", gitArgs{"summary": "x", "files": []string{".env"}})
		door.fails(command.InvalidArguments, d, "commit", gitArgs{"summary": "x", "files": []string{"../x"}})
		door.fails(command.InvalidArguments, d, "commit", gitArgs{"summary": " "})
		sha := gitData[repos.Committed](door, d, "commit", gitArgs{"summary": "The rest"}).SHA
		wantEqual(t, "the last commit", sha+filesOfHead(d), d.Git("rev-parse", "HEAD")+"a.txt|")
		door.fails(command.PreconditionFailed, d, "commit", gitArgs{"summary": "Nothing"})
	})
}

func TestGitIgnoresAnAmbientRepository(t *testing.T) {
	t.Parallel()
	door := gitDoor{Machine: berthtest.New(t)}
	d, other := door.repository(), door.repository()
	before := gitState(other)
	d.Write("new", "")
	commit := d.Command("git", "commit", "-m", "Here")
	commit.Env = append(slices.Clip(commit.Env), "GIT_DIR="+other.Path+"/.git", "GIT_INDEX_FILE="+other.Path+"/.git/index", "GIT_WORK_TREE="+other.Path)
	d.Output(commit)
	wantEqual(t, "the commit", filesOfHead(d), "new|")
	wantEqual(t, "the other repository", gitState(other), before)
}

func TestGitFailedCommitLeavesTheIndex(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		d := door.repository()
		d.Write("a.txt", "staged\n")
		d.Git("add", "a.txt")
		d.Write("a.txt", "staged, and more\n")
		d.Write("new.txt", "new\n")
		before := gitState(d)
		refused := func(code command.Code, args gitArgs, words ...string) {
			t.Helper()
			wantAll(t, door.fails(code, d, "commit", args), words...)
			wantEqual(t, "the worktree", gitState(d), before)
		}
		d.Write(".git/hooks/pre-commit", "#!/bin/sh\ngit diff --cached --name-only -- '*.txt'; echo lint found a fault; exit 1\n")
		refused(command.CommandFailed, gitArgs{"summary": "x"}, "the pre-commit hook", "lint found a fault", "new.txt")
		refused(command.CommandFailed, gitArgs{"summary": "x", "files": []string{"new.txt"}}, "lint found a fault")

		d.Write(".git/hooks/pre-commit", "#!/bin/sh\n")
		d.Git("config", "commit.gpgSign", "true")
		d.Git("config", "gpg.program", "false")
		refused(command.PreconditionFailed, gitArgs{"summary": "x"}, "signature")

		d.Write(".git/index.lock", "")
		refused(command.Conflict, gitArgs{"summary": "x"}, "index.lock")
		door.ok(d, "get-status", nil)
		wantAll(t, door.ok(d, "get-diff", nil), "+new")
		wantEqual(t, "a stranger's lock is kept", pathExists(d.Path, ".git/index.lock"), true)
	})
}

func TestGitReadsLeaveTheIndexAlone(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		d := door.repository()
		berthtest.Must(t, os.Remove(filepath.Join(d.Path, "a.txt")))
		d.Write("a.txt", "a\n")
		d.Write("notes", "DB_PASSWORD=tulip-4711-rose\n"+strings.Repeat("a long file\n", 50_000))
		for i := range 1001 {
			d.Write(fmt.Sprint("z/", i), "")
		}
		index := d.Read(".git/index")
		status, diff := gitData[repos.Status](door, d, "get-status", nil), gitData[repos.Diff](door, d, "get-diff", nil)
		wantEqual(t, "the status", fmt.Sprint(status.ChangedFiles, len(status.Files), status.Truncated), "1002 1000 true")
		wantEqual(t, "the patch", fmt.Sprint(diff.Truncated, diff.Redacted, strings.Contains(diff.Patch, "tulip"), strings.Contains(diff.Patch, "a.txt")), "true true false false")
		wantEqual(t, "the index is unchanged", d.Read(".git/index") == index, true)
	})
}

func TestGitRefusesWritesDuringAnOperation(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		d := door.repository()
		addOrigin(d)
		branchWith(d, "other", "a.txt", "theirs\n")
		commitFiles(d, "a.txt", "ours\n")
		d.OK("repos", "allow", "merge-all")
		writes := map[string]gitArgs{"commit": {"summary": "x"}}
		for _, operation := range []string{"merge", "cherry-pick", "rebase"} {
			if operation == "rebase" {
				writes = map[string]gitArgs{
					"commit": {"summary": "x"}, "fetch": nil, "pull": nil, "push": nil, "create-branch": {"name": "x"},
					"merge-branch": {"branch": "other"}, "create_worktree": {"branch": "x"}, "run-automation": {"action": "merge-branches"},
				}
			}
			berthtest.Capture(d.Program("git", operation, "other"))
			before := gitState(d)
			for name, args := range writes {
				wantAll(t, door.fails(command.PreconditionFailed, d, name, args), operation+" is under way")
			}
			wantEqual(t, "the operation", gitData[repos.Status](door, d, "get-status", nil).Operation, operation)
			wantEqual(t, "the worktree", gitState(d), before)
			d.Git(operation, "--abort")
		}
	})
}

func TestGitOnUnbornAndDetachedHeads(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		d := door.unborn()
		wantAll(t, door.ok(d, "get-status", nil), `"branch":"main"`, `"tipState":"Unborn"`, `"files":[]`, `"aheadBehind":null`)
		wantAll(t, door.ok(d, "list-branches", nil), "[]")
		d.Write("a.txt", "a\n")
		wantAll(t, door.ok(d, "get-diff", nil), "+a")
		needBranch := map[string]gitArgs{"push": nil, "pull": nil, "fetch": nil, "merge-branch": {"branch": "main"}, "run-automation": {"action": "commit-and-push"}}
		for name, args := range needBranch {
			door.fails(command.PreconditionFailed, d, name, args)
		}
		door.fails(command.PreconditionFailed, d, "create_worktree", gitArgs{"branch": "x"})
		d.Write(".git/hooks/commit-msg", "#!/bin/sh\ngrep -q First \"$1\"\n")
		wantAll(t, door.fails(command.CommandFailed, d, "commit", gitArgs{"summary": "x"}), "commit-msg")
		wantEqual(t, "the index", d.Git("ls-files"), "")
		door.ok(d, "commit", gitArgs{"summary": "First"})
		wantAll(t, door.fails(command.PreconditionFailed, d, "push", nil), "no remote")

		addOrigin(d)
		d.Git("switch", "--quiet", "--detach")
		d.Write("a.txt", "detached\n")
		wantAll(t, door.ok(d, "get-status", nil), `"tipState":"Detached"`)
		delete(needBranch, "fetch")
		for name, args := range needBranch {
			wantAll(t, door.fails(command.PreconditionFailed, d, name, args), "detached")
		}
		door.ok(d, "commit", gitArgs{"summary": "First on no branch"})
		wantAll(t, door.fails(command.PreconditionFailed, d, "create-branch", gitArgs{"name": "away", "startPoint": "main"}), "on no branch")
		wantAll(t, door.ok(d, "create-branch", gitArgs{"name": "saved"}), `"ref":"refs/heads/saved"`)
		door.fails(command.Conflict, d, "create-branch", gitArgs{"name": "main"})
		door.fails(command.Conflict, d, "create-branch", gitArgs{"name": "saved"})
		door.fails(command.InvalidArguments, d, "create-branch", gitArgs{"name": "--force"})
		door.fails(command.InvalidArguments, d, "create-branch", gitArgs{"name": "x", "startPoint": "--orphan"})
		door.fails(command.PreconditionFailed, d, "create-branch", gitArgs{"name": "x", "startPoint": "nowhere"})
		wantEqual(t, "the branch", d.Git("branch", "--show-current"), "saved")
	})
}

func TestGitTwentyCommitsAtOnceAllLand(t *testing.T) {
	t.Parallel()
	m := berthtest.New(t)
	doors := []gitDoor{{Machine: m}, agentDoor(m)}
	worktrees := []*berthtest.Dir{doors[0].repository()}
	for i := range 4 {
		worktrees = append(worktrees, worktrees[0].Worktree(fmt.Sprint("branch-", i)))
	}
	var commits sync.WaitGroup
	for i := range 20 {
		d, file := worktrees[i%5], fmt.Sprint("file-", i)
		d.Write(file, file)
		commits.Go(func() {
			if reply := doors[i%2].try(d, "commit", gitArgs{"summary": file, "files": []string{file}}); reply.Error != nil {
				t.Errorf("%s: %+v", file, reply.Error)
			}
		})
	}
	commits.Wait()
	for _, d := range worktrees {
		wantEqual(t, "the commits, and what is left", d.Git("rev-list", "--count", "HEAD")+d.Git("status", "--short"), "5")
	}
}

func TestGitSlowHookDelaysNoOtherWorktree(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		slow := door.repository()
		addOrigin(slow)
		quick := slow.Worktree("quick")
		slow.Write("a.txt", "slow\n")
		reached := heldHook(slow, "pre-push")
		done := make(chan gitReply, 1)
		go func() { done <- door.try(slow, "run-automation", gitArgs{"action": "commit-and-push"}) }()
		reached()
		wantAll(t, door.ok(slow, "get-status", nil), `"busy":{"commit":false,"sync":true}`)
		wantAll(t, door.ok(slow, "get-automation-status", nil), `"phase":"pushing"`)

		quick.Write("b.txt", "quick\n")
		door.ok(quick, "commit", gitArgs{"summary": "Quick"})
		for _, name := range []string{"push", "fetch", "pull"} {
			door.ok(quick, name, nil)
		}
		door.ok(slow, "create_worktree", gitArgs{"branch": "third"})
		releaseHook(slow)
		if reply := <-done; reply.Error != nil {
			t.Fatal(reply.Error)
		}
		wantAll(t, door.ok(slow, "get-automation-status", nil), `"phase":null`, `"mergeAll":null`)
	})
}

func TestGitCommitsNoIgnoredFileThatIsBeingUntracked(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		d := door.repository()
		d.Write(".env", "A=1\n")
		d.Git("add", "--force", ".env")
		d.Commit()
		d.Git("rm", "--quiet", "--cached", ".env")
		d.Write(".env", "A=private\n")
		wantAll(t, door.fails(command.PreconditionFailed, d, "commit", gitArgs{"summary": "x", "files": []string{".env"}}), `"files":[".env"]`)
		door.ok(d, "commit", gitArgs{"summary": "x"})
		wantEqual(t, "what is committed", d.Git("ls-tree", "HEAD", ".env"), "")
	})
}
