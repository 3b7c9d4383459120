package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
)

func benchGit(b *bench) {
	b.env = append(b.env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	for i := range 50_000 {
		b.write(fmt.Sprintf("large/%d/%d/%d.txt", i/1000, i/25, i), "one line\n")
	}
	// Git reads every file that is no older than the index, to the second.
	time.Sleep(2 * time.Second)
	git := func(args ...string) { b.run("git", append([]string{"-C", b.path("large")}, args...)...) }
	git("init", "--quiet")
	git("add", "--all")
	git("-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "commit", "--quiet", "--message", "Add files")
	b.write("large/0/0/0.txt", "changed\n")
	b.write("large/new.txt", "")

	b.run(b.berth, "repos", "open", b.path("large"))
	b.run(b.berth, "serve", "--detach")
	server := decode[struct{ URL, Token string }](b.run(b.berth, "serve", "status", "--json"))
	overMCP := func() {
		const call = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get-status", "arguments": {}}}`
		request := must(http.NewRequest(http.MethodPost, server.URL+"/mcp", strings.NewReader(call)))
		request.Header = http.Header{"Authorization": {"Bearer " + server.Token}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		check(err)
		defer response.Body.Close()
		if reply := string(must(io.ReadAll(response.Body))); !strings.Contains(reply, `"changedFiles":2`) {
			panic(reply)
		}
	}

	agent := b.row("get-status on 50,000 files, over MCP", "ms", atMost(1.2, "git status"))
	shell := b.row("The same from the shell", "ms", atMost(1.2, "git status"))
	for range b.runs {
		agent.timeEach(subject, 5, overMCP)
		agent.timeEach("git status", 5, func() { git("status") })
		shell.timeEach(subject, 5, func() { b.run(b.berth, "-C", b.path("large"), "git", "status", "--json") })
		shell.timeEach("git status", 5, func() { git("status") })
	}
}
