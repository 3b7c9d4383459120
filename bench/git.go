package main

import (
	"fmt"
	"os"
	"time"
)

// gitIn returns git in a folder, and keeps the user's settings from it and from berth.
func (b *bench) gitIn(dir string) func(args ...string) {
	b.env = append(b.env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	return func(args ...string) {
		b.run("git", append([]string{"-C", dir, "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"}, args...)...)
	}
}

func benchGit(b *bench) {
	for i := range 50_000 {
		b.write(fmt.Sprintf("large/%d/%d/%d.txt", i/1000, i/25, i), "one line\n")
	}
	// Git reads every file that is no older than the index, to the second.
	time.Sleep(2 * time.Second)
	git := b.gitIn(b.path("large"))
	git("init", "--quiet")
	git("add", "--all")
	git("commit", "--quiet", "--message", "Add files")
	b.write("large/0/0/0.txt", "changed\n")
	b.write("large/new.txt", "")

	b.run(b.berth, "repos", "open", b.path("large"))
	overMCP := b.serve().tool("get-status", "{}", `"changedFiles":2`)

	agent := b.row("get-status on 50,000 files, over MCP", "ms", atMost(1.2, "git status"))
	shell := b.row("The same from the shell", "ms", atMost(1.2, "git status"))
	for range b.runs {
		agent.timeEach(subject, 5, overMCP)
		agent.timeEach("git status", 5, func() { git("status") })
		shell.timeEach(subject, 5, func() { b.run(b.berth, "-C", b.path("large"), "git", "status", "--json") })
		shell.timeEach("git status", 5, func() { git("status") })
	}
}
