package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/berth/berth/apps"
)

const (
	sourceFiles = 60
	// origin is the bare repository that the stand-in for GitHub serves as acme/shop.
	origin = "remotes/acme/shop.git"
)

func (s *state) git(dir string, args ...string) {
	s.run("git", append([]string{"-C", dir}, args...)...)
}

func (s *state) initRepository(name string, flags ...string) string {
	s.git(s.dir, append([]string{"init", "--quiet", "--initial-branch=main", "--template=", name}, flags...)...)
	return s.path(name)
}

// history is a stream for git fast-import, which makes thousands of commits in a moment.
type history struct {
	*inventor
	stream strings.Builder
}

// commit begins a commit on a branch. parent, if given, is a revision.
func (h *history) commit(branch, parent string) {
	message := h.sentence()
	fmt.Fprintf(&h.stream, "commit refs/heads/%s\ncommitter bench <bench@example.invalid> %d +0000\ndata %d\n%s\n",
		branch, time.Now().Unix(), len(message), message)
	if parent != "" {
		fmt.Fprintf(&h.stream, "from %s\n", parent)
	}
}

func (h *history) add(path, content string) {
	fmt.Fprintf(&h.stream, "M 644 inline %s\ndata %d\n%s\n", path, len(content), content)
}

func (h *history) addNote() { h.add("notes/"+h.name()+".md", h.file()) }

func sourceFile(i int) string { return fmt.Sprintf("src/%d/%d.txt", i/10, i) }

func (h *history) addSources() {
	for i := range sourceFiles {
		h.commit("main", "")
		h.add(sourceFile(i), h.file())
	}
}

func (s *state) record(repository string, write func(*history)) {
	h := &history{inventor: s.inventor}
	write(h)
	cmd := s.command("git", "-C", repository, "fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(h.stream.String())
	output(cmd)
}

// makeRepository gives each branch a commit of its own, and origin a tenth of the branches.
func (s *state) makeRepository() string {
	repository := s.initRepository("src/shop")
	s.record(repository, func(h *history) {
		h.addSources()
		h.add("agent-up.json", s.manifest())
		for range 200*s.scale - 1 {
			branch := oneOf(h.inventor, "", "fix/", "feature/") + h.name()
			s.branches = append(s.branches, branch)
			h.commit(branch, "refs/heads/main")
			h.addNote()
		}
	})
	s.git(repository, "reset", "--quiet", "--hard")
	s.git(repository, "config", "gc.auto", "0") // It would go on beside the calls that are timed.
	s.git(repository, append([]string{"push", "--quiet", s.initRepository(origin, "--bare"), "main"}, s.branches[:20*s.scale]...)...)
	s.git(repository, "remote", "add", "origin", s.hub.URL+"/acme/shop.git")
	s.git(repository, "fetch", "--quiet", s.path(origin), "refs/heads/*:refs/remotes/origin/*")
	s.git(repository, "branch", "--quiet", "--set-upstream-to=origin/"+s.branches[0], s.branches[0])
	s.git(repository, "pack-refs", "--all")
	s.do("trust_repository", arguments{"path": repository})
	return repository
}

func (s *state) addWorktrees(repository string) {
	var dirs []string
	for _, branch := range s.branches[:10*s.scale] { // Git cannot add two at once.
		dir := repository + ".worktrees/" + strings.ReplaceAll(branch, "/", "-")
		s.git(repository, "worktree", "add", "--quiet", dir, branch)
		dirs = append(dirs, dir)
	}
	s.workspaces = make([]apps.Workspace, len(dirs))
	for i, dir := range dirs {
		s.workspaces[i] = s.describe(dir)
	}
	s.edit()
}

// edit changes three files of the worktree in focus.
func (s *state) edit() {
	for i := range 3 {
		check(os.WriteFile(s.focus()+"/"+sourceFile(i*17), []byte(s.file()), 0o644))
	}
}

// advanceOrigin gives the branch in focus a commit to fetch.
func (s *state) advanceOrigin() {
	s.record(s.path(origin), func(h *history) {
		h.commit(s.branches[0], "refs/heads/"+s.branches[0]+"^0")
		h.addNote()
	})
}

// resetToUpstream leaves the worktree in focus with nothing to push or pull.
func (s *state) resetToUpstream() { s.git(s.focus(), "reset", "--quiet", "--hard", "@{upstream}") }
