package main

import (
	"bytes"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/berth/berth/internal/githubtest"
)

func benchGitHub(b *bench) {
	const token, functions = "a0bench0value", 64
	hub := githubtest.Start(b.dir)
	b.atClose(hub.Close)
	hub.AddUser("maria", token)

	dir := b.workspace("shop", b.server("web", 0, ""))
	git := b.gitIn(dir)
	git("init", "--quiet")
	git("remote", "add", "origin", hub.URL+"/acme/shop.git")
	b.run(b.berth, "accounts", "add", "--endpoint", hub.Endpoint, "--token-command", "sleep 0.05; cat '"+b.write("token", token)+"'")
	for i := range functions {
		b.run(b.berth, "-C", dir, "functions", "add", fmt.Sprint("prs", i), "--operation", "pulls/list", "--set", "state=open")
	}
	b.run(b.berth, "-C", dir, "up")

	bare := b.withoutCatalog()
	status := b.row("berth status, beside a build with an empty catalog", "ms", atMost(1.05, "no catalog"))
	for range b.runs {
		status.timeEach(subject, 30, func() { b.run(b.berth, "-C", dir, "status") })
		status.timeEach("no catalog", 30, func() { b.run(bare, "-C", dir, "status") })
	}

	var reply bytes.Buffer
	direct := func() {
		request := must(http.NewRequest(http.MethodGet, hub.Endpoint+"/repos/acme/shop/pulls?state=open", nil))
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		check(err)
		defer response.Body.Close()
		reply.Reset()
		must(reply.ReadFrom(response.Body))
	}
	overMCP := b.serve().tool("github_api_prs7", "{}", `"status":200`)
	pull := `{"number": 7, "title": "Fix the login form", "url": "https://git.example.org/acme/shop/pull/7", "body": "` + strings.Repeat("Some words. ", 74) + `"}`
	for _, kB := range []int{10, 100} {
		hub.Handle("pulls/list", githubtest.Reply(http.StatusOK, "["+strings.Repeat(pull+",", kB-1)+pull+"]"))
		both := b.row(fmt.Sprintf("A read function of 64 over MCP, with a token command and a %d kB reply", kB), "ms")
		added := b.row("What that adds to the direct request", "ms", atMost(5, subject))
		for turn := range b.runs {
			both.timeEach(subject, 100, overMCP)
			both.timeEach("direct", 100, direct)
			added.add(subject, both.samples[subject][turn]-both.samples["direct"][turn])
		}
	}
}

// withoutCatalog builds berth with an empty file in the catalog's place.
func (b *bench) withoutCatalog() string {
	catalog := filepath.Join(moduleRoot(), "github", "catalog", "operations.jsonl")
	overlay := fmt.Sprintf(`{"Replace": {%q: %q}}`, catalog, b.write("empty", ""))
	buildBerth(b.path("bare"), "-overlay", b.write("overlay.json", overlay))
	return b.path("bare")
}
