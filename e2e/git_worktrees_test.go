package e2e_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/repos"
)

func TestGitFromBranchNameToTrashOverMCP(t *testing.T) {
	t.Parallel()
	m := berthtest.New(t)
	d := m.Repository(stackOf(served("web", `"environmentFiles": [".env"]`)))
	commitFiles(d, ".gitignore", ".env\n")
	d.Write(".env", "GREETING=hello\n")
	origin, bridge := addOrigin(d), openBridge(d)
	call := func(name string, args gitArgs) string {
		t.Helper()
		encoded, _ := json.Marshal(args)
		return bridge.call(name, string(encoded)).text()
	}
	id := parseJSON[repos.Status](t, call("get-status", gitArgs{})).Repository.ID
	wantAll(t, bridge.ask(toolCall("create_worktree", `{"branch": "x"}`)).Result.text(), "invalid_arguments", "repositoryId")

	made := parseJSON[apps.Workspace](t, call("create_worktree", gitArgs{"repositoryId": id, "branch": "fix/login", "start": true}))
	w := m.In(made.WorktreePath)
	wantEqual(t, "the stack", string(made.State)+" "+made.Branch+" "+w.Get("web", "/env/GREETING"), "Running fix/login hello")
	w.Write(".env", "GREETING=edited\n")
	w.Write("login.txt", "fixed\n")
	sha := parseJSON[repos.Committed](t, call("commit", gitArgs{"path": w.Path, "summary": "Fix the login"})).SHA
	call("push", gitArgs{"path": w.Path})
	call("merge-branch", gitArgs{"repositoryId": id, "branch": "fix/login"})
	removed := parseJSON[repos.RemovedWorktree](t, call("remove_worktree", gitArgs{"workspaceId": made.ID}))

	wantEqual(t, "where the commit is", []string{origin.Git("rev-parse", "fix/login"), d.Git("rev-parse", "main"), d.Git("rev-parse", "fix/login")}, []string{sha, sha, sha})
	wantEqual(t, "the trashed .env", m.In(removed.Trash).Read(".env"), "GREETING=edited\n")
	wantEqual(t, "the folder is left", pathExists(filepath.Dir(w.Path)), false)
	wantPortsFree(t, made.Applications[0])
	wantEqual(t, "the leases", d.OK("ports", "list", "--json"), "[]\n")
}

func TestGitCreatesWorktrees(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		d := door.repository()
		origin := addOrigin(d)
		manifest := stackOf(served("web", `"environmentFiles": ["conf/.env"]`))
		commitFiles(d, "shop/agent-up.json", manifest)
		branchWith(d, "careless", ".gitignore", "")
		d.Write("shop/conf/.env", "A=1\n")
		d.Write("shop/data.sqlite3", "")
		d.Write(".git/hooks/post-checkout", "#!/bin/sh\necho \"$1 $3\" > hook.sqlite3\n")
		shop := door.In(filepath.Join(d.Path, "shop"))

		made := gitData[apps.Workspace](door, shop, "create_worktree", gitArgs{"branch": "topic"})
		w := door.In(made.WorktreePath)
		wantEqual(t, "the workspace", w.Path, d.Path+".worktrees/topic/shop")
		wantEqual(t, "its files", w.Read("conf/.env")+w.Read("../hook.sqlite3")+w.Git("status", "--short"), "A=1\n0000000000000000000000000000000000000000 1\n")
		wantEqual(t, "another ignored file is copied", pathExists(w.Path, "data.sqlite3"), false)
		wantAll(t, door.fails(command.Conflict, d, "create_worktree", gitArgs{"branch": "topic"}), ".worktrees/topic")
		door.fails(command.Conflict, d, "create_worktree", gitArgs{"branch": "careless", "startPoint": "main"})

		made = gitData[apps.Workspace](door, shop, "create_worktree", gitArgs{"branch": "careless"})
		wantAll(t, made.Warnings[0].Message, "does not ignore shop/conf/.env")
		wantEqual(t, "an env file that would be committed is copied", pathExists(made.WorktreePath, "conf/.env"), false)

		origin.Git("branch", "theirs", "main")
		door.ok(d, "fetch", nil)
		made = gitData[apps.Workspace](door, d, "create_worktree", gitArgs{"branch": "theirs"})
		wantEqual(t, "the upstream", door.In(made.WorktreePath).Git("rev-parse", "--abbrev-ref", "@{upstream}"), "origin/theirs")
		door.ok(d, "remove_worktree", gitArgs{"workspaceId": made.Name})

		if door.server != nil {
			door.fails(command.UntrustedRepository, shop, "create_worktree", gitArgs{"branch": "early", "start": true})
			wantEqual(t, "a refused start made a branch", d.Git("branch", "--list", "early"), "")
		}
		d.Write(".git/info/attributes", "a.txt filter=broken\n")
		d.Git("config", "filter.broken.smudge", "false")
		d.Git("config", "filter.broken.required", "true")
		door.fails(command.CommandFailed, d, "create_worktree", gitArgs{"branch": "broken"})
		wantEqual(t, "what a failed checkout left", d.Git("branch", "--list", "broken")+d.Git("worktree", "prune", "--dry-run"), "")
	})
}

func TestGitRemovingAWorktreeLosesNothing(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, door gitDoor) {
		d, library := door.repository(), door.repository()
		d.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.Path, "lib")
		d.Commit()
		w := d.Worktree("topic")
		w.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "update", "--init")
		lib := door.In(filepath.Join(w.Path, "lib"))
		refused := func(path, why string) {
			t.Helper()
			wantAll(t, door.fails(command.PreconditionFailed, d, "remove_worktree", gitArgs{"workspaceId": path}), why)
		}
		refused(d.Path, "main worktree")
		refused(lib.Path, "not in a linked worktree")
		w.Git("config", "diff.ignoreSubmodules", "all")
		lib.Write("a.txt", "edited\n")
		refused(w.Path, "uncommitted changes: lib")
		wantAll(t, door.fails(command.PreconditionFailed, w, "commit", gitArgs{"summary": "x"}), "inside other repositories")
		w.Git("config", "--unset", "diff.ignoreSubmodules")
		lib.Commit()
		w.Git("init", "--quiet", "nested")
		door.ok(w, "commit", gitArgs{"summary": "Move lib"})
		wantEqual(t, "the commit", filesOfHead(w), "lib|")
		berthtest.Must(t, os.RemoveAll(filepath.Join(w.Path, "nested")))
		refused(w.Path, "no remote has: lib")
		lib.Git("push", "--quiet", "origin", "HEAD:refs/heads/moved")
		w.Git("worktree", "lock", w.Path)
		refused(w.Path, "locked")
		w.Git("worktree", "unlock", w.Path)
		w.Git("switch", "--quiet", "--detach")
		commitFiles(w, "stray", "")
		refused(w.Path, "on no branch")
		w.Git("switch", "--quiet", "topic")

		w.Write("data/db.sqlite3", "rows")
		lib.Write(".env", "lib's")
		w.Git("update-index", "--skip-worktree", "b.txt")
		w.Write("b.txt", "unseen")
		trash := door.In(gitData[repos.RemovedWorktree](door, d, "remove_worktree", gitArgs{"workspaceId": w.Path}).Trash)
		wantEqual(t, "the trash", trash.Read("data/db.sqlite3")+trash.Read("lib/.env")+trash.Read("b.txt"), "rowslib'sunseen")
		wantEqual(t, "the submodule's repository is kept", pathExists(trash.Path, ".git-modules/lib/HEAD"), true)
		wantEqual(t, "the branch", d.Git("branch", "--list", "topic"), "topic")
	})
}

func TestGitTrashOnAnotherFilesystem(t *testing.T) {
	t.Parallel()
	state, err := os.MkdirTemp("/dev/shm", "berth") //nolint:usetesting // It must be on another filesystem.
	if err != nil {
		berthtest.Lacks(t, "/dev/shm")
	}
	t.Cleanup(func() { os.RemoveAll(state) })
	door := gitDoor{Machine: berthtest.NewAt(t, state)}
	d, bin := door.repository(), door.In(filepath.Join(state, "trash"))
	bin.Write("20200101T000000Z-old/cache/file", "")
	berthtest.Must(t, os.Chmod(filepath.Join(bin.Path, "20200101T000000Z-old/cache"), 0o500))
	w := d.Worktree("topic")
	w.Write(".env", "mine")
	berthtest.Must(t, syscall.Mkfifo(filepath.Join(w.Path, "pipe.sqlite3"), 0o600))
	berthtest.Must(t, os.Symlink("nowhere", filepath.Join(w.Path, "link.sqlite3")))

	trash := door.In(berthtest.JSON[repos.RemovedWorktree](w, "worktrees", "remove").Trash)
	wantEqual(t, "the trashed .env", trash.Read(".env"), "mine")
	wantEqual(t, "the pipe, the link, the worktree and the old trash exist",
		[]bool{pathExists(trash.Path, "pipe.sqlite3"), pathExists(trash.Path, "link.sqlite3"), pathExists(w.Path), pathExists(bin.Path, "20200101T000000Z-old")},
		[]bool{true, true, false, false})
}

func TestGitRemovesNoWorktreeForAFolderInIt(t *testing.T) {
	t.Parallel()
	door := gitDoor{Machine: berthtest.New(t)}
	d := door.repository()
	commitFiles(d, "docs/index.md", "")
	w := d.Worktree("topic")
	door.fails(command.NotFound, w, "remove_worktree", gitArgs{"workspaceId": "docs"})
	door.ok(door.In(w.Path+"/docs"), "remove_worktree", nil)
}

func TestGitCreatesAWorktreeWhereOneWasDeleted(t *testing.T) {
	t.Parallel()
	door := gitDoor{Machine: berthtest.New(t)}
	d := door.repository()
	berthtest.Must(t, os.RemoveAll(gitData[apps.Workspace](door, d, "create_worktree", gitArgs{"branch": "fix/a"}).WorktreePath))
	wantAll(t, door.fails(command.PreconditionFailed, d, "create_worktree", gitArgs{"branch": "fix/a"}), "git worktree prune")
	wantAll(t, door.ok(d, "create_worktree", gitArgs{"branch": "fix-a"}), ".worktrees/fix-a-2")
}
