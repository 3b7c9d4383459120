package main

import (
	"fmt"

	"github.com/berth/berth/apps"
)

func benchMCP(b *bench) {
	dir := b.workspace("shop", b.server("web", 0, ""), b.server("api", 0, ""), b.server("worker", 0, ""))
	git := b.gitIn(dir)
	git("init", "--quiet")
	git("add", "--all")
	git("commit", "--quiet", "--message", "Add files")
	id, client := decode[apps.Workspace](b.run(b.berth, "-C", dir, "up", "--json")).ID, b.serve()

	status := b.row("get_workspace_status over MCP, of three apps in a repository", "ms", atMost(3, "ping"))
	for range b.runs {
		status.timeEach(subject, 300, client.tool("get_workspace_status", fmt.Sprintf(`{"workspaceId": %q}`, id), `"state":"Running"`))
		status.timeEach("ping", 300, client.request("ping", "{}", `"result":{}`))
	}
}
