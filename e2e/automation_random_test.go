package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/repos"
)

// workLedger does random work in a repository, and remembers all of it.
type workLedger struct {
	*rand.Rand
	doors     []gitDoor
	origin    *berthtest.Dir
	worktrees []*berthtest.Dir
	// lines are the edits, each a text of its own; commits are all that were ever on a branch.
	lines, commits []string
}

func TestAutomationAndMergesAtRandomLoseNothing(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			m := berthtest.New(t)
			l := &workLedger{Rand: rand.New(rand.NewPCG(seed, 1)), doors: []gitDoor{{Machine: m}, agentDoor(m)}}
			d := l.doors[0].repository()
			l.origin, l.worktrees = addOrigin(d), []*berthtest.Dir{d, d.Worktree("one"), d.Worktree("two")}
			d.OK("repos", "allow", "merge-all")
			for step := range 40 {
				l.step(t, step)
				l.check(t)
			}
		})
	}
}

func (l *workLedger) edit(d *berthtest.Dir, files ...string) {
	file, line := files[l.IntN(len(files))], fmt.Sprintf("line %d.", len(l.lines))
	l.lines = append(l.lines, line)
	d.Write(file, d.Read(file)+line+"\n")
}

func (l *workLedger) step(t *testing.T, step int) {
	main, d, fresh := l.worktrees[0], l.worktrees[l.IntN(len(l.worktrees))], fmt.Sprint("new-", step)
	switch l.IntN(5) {
	case 0:
		l.edit(d, "a.txt", "b.txt", fresh, ".env")
	case 1:
		l.edit(d, "a.txt", fresh)
		d.Git("add", "--all")
	case 2, 3:
		l.edit(d, "a.txt", fresh, fresh, fresh)
		d.Commit()
	default:
		pushElsewhere(l.origin, fresh+"-theirs", "")
		l.call(t, main, "pull", nil)
	}
	l.commits = append(l.commits, strings.Fields(main.Git("rev-list", "--branches"))...)
	switch branches := strings.Fields(localBranches(main)); l.IntN(8) {
	case 0, 1:
		l.call(t, d, "merge-branch", gitArgs{"branch": branches[l.IntN(len(branches))], "squash": l.IntN(3) == 0})
	case 2:
		l.call(t, d, "run-automation", gitArgs{"action": "commit-and-push"})
	case 3, 4:
		l.call(t, main, "commit", gitArgs{"summary": fresh})
		l.call(t, d, "run-automation", gitArgs{"action": []string{"merge-branches", "merge-worktrees"}[l.IntN(2)]})
	case 5:
		l.call(t, main, "remove_worktree", gitArgs{"workspaceId": d.Path})
	default:
		l.worktrees = append(l.worktrees, main.Worktree(fresh))
	}
	l.worktrees = slices.DeleteFunc(l.worktrees, func(d *berthtest.Dir) bool { return !pathExists(d.Path) })
}

// call lets a gate refuse, and nothing else go wrong.
func (l *workLedger) call(t *testing.T, d *berthtest.Dir, name string, args gitArgs) {
	reply := l.doors[l.IntN(2)].try(d, name, args)
	t.Logf("%s %v: %.300s %v", name, args, reply.Data, reply.Error)
	if reply.Error != nil && reply.Error.Code != command.Conflict && reply.Error.Code != command.PreconditionFailed {
		t.Fatalf("%s failed", name)
	}
	if name == "run-automation" && reply.Error == nil {
		for branch, verdict := range verdictsOf(parseJSON[repos.Run](t, string(reply.Data))) {
			if verdict == "failed" {
				t.Fatalf("%s failed", branch)
			}
		}
	}
}

func (l *workLedger) check(t *testing.T) {
	main := l.worktrees[0]
	history := main.Git("log", "--branches", "--patch", "--format=%H")
	folders := []string{"--recursive", "--no-filename", "--exclude-dir=.git", "--regexp=^line ", "--regexp=^<<<<<<<"}
	for _, d := range l.worktrees {
		folders = append(folders, d.Path)
	}
	if _, err := os.Stat(main.Home + "/trash"); err == nil {
		folders = append(folders, main.Home+"/trash")
	}
	kept := history + berthtest.Capture(main.Program("grep", folders...)).Stdout
	for _, work := range slices.Concat(l.lines, l.commits) {
		if !strings.Contains(kept, work) {
			t.Fatalf("%q is lost", work)
		}
	}
	if strings.Contains(kept, "<<<<<<<") {
		t.Fatal("a conflict was left behind")
	}
}
