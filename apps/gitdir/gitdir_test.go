package gitdir_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/apps/gitdir"
	"github.com/berth/berth/internal/berthtest"
)

const layouts = `
git init -q -b main main; git -C main commit -q --allow-empty -m one; mkdir -p main/deep/er
git -C main worktree add -q -b fix/é "../with space"
git -C main worktree add -q --detach ../detached
git -C main worktree add -q ../relative
echo "gitdir: ../main/.git/worktrees/relative" > relative/.git
echo ../../../../relative/.git > main/.git/worktrees/relative/gitdir
git -C main tag -a -m tag main-tag; git -C main pack-refs --all
git -C relative commit -q --allow-empty -m "after packing"
git init -q -b unborn main/nested
git clone -q --bare main bare.git; git -C bare.git worktree add -q ../of-bare main
git clone -q --separate-git-dir store main separate
git -C main -c protocol.file.allow=always submodule -q add ../bare.git module
git init -q --object-format=sha256 long; git -C long commit -q --allow-empty -m one
mkdir copied borrowed; cp detached/.git copied; ln -s ../main/.git borrowed/.git
mkdir -p forged/.git; echo ../../main/.git > forged/.git/commondir; cp main/.git/HEAD forged/.git
echo "$PWD/forged/.git" > forged/.git/gitdir
`

func TestAgreesWithGit(t *testing.T) {
	machine := berthtest.New(t)
	top := machine.Folder()
	top.Output(top.Program("sh", "-ec", layouts))

	for _, test := range []struct {
		folder, repository string
		acknowledged       bool
	}{
		{"main/deep/er", "main", true},
		{"with space", "main", true},
		{"detached", "main", true},
		{"relative", "main", true},
		{"main/nested", "main/nested", true},
		{"of-bare", "bare.git", true},
		{"long", "long", true},
		{"separate", "separate", false},
		{"main/module", "main/module", false},
		{"copied", "main", false},
		{"borrowed", "borrowed", false},
		{"forged", "main", false},
	} {
		dir := machine.In(filepath.Join(top.Path, test.folder))
		paths := strings.Split(dir.Git("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"), "\n")
		want := gitdir.Checkout{Root: paths[0], Dir: paths[1], Common: paths[2], Acknowledged: test.acknowledged}
		got, found := gitdir.Find(dir.Path)
		if !found || got != want || got.Repository() != filepath.Join(top.Path, test.repository) {
			t.Errorf("%s: got %+v of %s, want %+v", test.folder, got, got.Repository(), want)
		}
		wantCommit := strings.TrimSpace(berthtest.Capture(dir.Program("git", "rev-parse", "-q", "--verify", "HEAD")).Stdout)
		if branch, commit := got.Head(); branch != dir.Git("branch", "--show-current") || commit != wantCommit {
			t.Errorf("%s: got %q at %q, want it at %q", test.folder, branch, commit, wantCommit)
		}
	}
}

func TestHeadShowsNoOtherFile(t *testing.T) {
	dir := t.TempDir()
	berthtest.Must(t, os.Mkdir(filepath.Join(dir, ".git"), 0o700))
	berthtest.Must(t, os.WriteFile(filepath.Join(dir, "key"), []byte(strings.Repeat("ab", 20)), 0o600))
	for _, head := range []string{"ref: ../key", "ref: refs/heads/.invalid", "some text", ""} {
		berthtest.Must(t, os.WriteFile(filepath.Join(dir, ".git", "HEAD"), []byte(head), 0o600))
		checkout, _ := gitdir.Find(dir)
		if branch, commit := checkout.Head(); branch != "" || commit != "" {
			t.Errorf("%q gives %q at %q", head, branch, commit)
		}
	}
}
