package main

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"github.com/berth/berth/apps"
)

// mcpClient calls the server over one kept connection. It does not parse
// replies, so that the time is the server's.
type mcpClient struct {
	URL, Token string
	reply      bytes.Buffer
}

func (b *bench) mcp() *mcpClient {
	b.run(b.berth, "serve", "--detach")
	return decode[*mcpClient](b.run(b.berth, "serve", "status", "--json"))
}

// request returns the work of one request, whose result must have the wanted text.
func (c *mcpClient) request(method, params, wanted string) func() {
	message := fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": %q, "params": %s}`, method, params)
	return func() {
		request := must(http.NewRequest(http.MethodPost, c.URL+"/mcp", strings.NewReader(message)))
		request.Header = http.Header{"Authorization": {"Bearer " + c.Token}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		check(err)
		defer response.Body.Close()
		c.reply.Reset()
		must(c.reply.ReadFrom(response.Body))
		if !bytes.Contains(c.reply.Bytes(), []byte(wanted)) {
			panic(c.reply.String())
		}
	}
}

func (c *mcpClient) tool(name, arguments, wanted string) func() {
	return c.request("tools/call", fmt.Sprintf(`{"name": %q, "arguments": %s}`, name, arguments), wanted)
}

func benchMCP(b *bench) {
	dir := b.workspace("shop", b.server("web", 0, ""), b.server("api", 0, ""), b.server("worker", 0, ""))
	git := b.gitIn(dir)
	git("init", "--quiet")
	git("add", "--all")
	git("commit", "--quiet", "--message", "Add files")
	id, client := decode[apps.Workspace](b.run(b.berth, "-C", dir, "up", "--json")).ID, b.mcp()

	status := b.row("get_workspace_status over MCP, of three apps in a repository", "ms", atMost(3, "ping"))
	for range b.runs {
		status.timeEach(subject, 300, client.tool("get_workspace_status", fmt.Sprintf(`{"workspaceId": %q}`, id), `"state":"Running"`))
		status.timeEach("ping", 300, client.request("ping", "{}", `"result":{}`))
	}
}
