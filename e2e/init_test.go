package e2e_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/browsertest"
	"github.com/berth/berth/internal/dockertest"
	"github.com/berth/berth/internal/netns"
)

// envSecret is in a .env that git ignores, and has what a shell or sed could mangle.
const envSecret = `hunter2 $HOME & 'a' \1`

// initToBrowser takes a project from berth init to its page, in two worktrees at
// once. The second has only what git brings. Each shows its own branch.txt, and then want.
func initToBrowser(t *testing.T, m *berthtest.Machine, files map[string]string, want string) {
	first := m.Folder()
	first.Git("init", "--initial-branch=main")
	first.Write(".gitignore", "node_modules\n.env\n/released\n")
	first.Write("branch.txt", "on main")
	for name, text := range files {
		first.Write(name, text)
	}
	wantAll(t, first.OK("init"), "berth open web")
	if text := first.Read(manifest.FileName); strings.Contains(text, "hunter2") {
		t.Errorf("the manifest has a secret:\n%s", text)
	}
	first.Commit()
	worktrees := map[string]*berthtest.Dir{"main": first, "fix": first.Worktree("fix")}
	worktrees["fix"].Write("branch.txt", "on fix")
	worktrees["fix"].Commit()

	var starts sync.WaitGroup
	for name, d := range worktrees {
		starts.Go(func() {
			if up := d.Run("up"); up.Status != 0 || strings.Contains(up.Stderr, "warning") {
				t.Errorf("up on %s: %+v", name, up)
			}
		})
	}
	if starts.Wait(); t.Failed() {
		return
	}
	browser := browsertest.Start(t, "")
	for name, d := range worktrees {
		browser.Open(strings.TrimSpace(d.OK("open", "web", "--print")))
		browser.Await(showing("on " + name + want))
		wantEqual(t, "what git sees", d.Git("status", "--porcelain"), "")

		before := d.Status().Applications
		for i, app := range d.Up().Applications {
			wantEqual(t, "after a second up, the generation of "+app.Name, app.Generation, before[i].Generation)
		}
	}
}

func TestInitOfAViteProject(t *testing.T) {
	t.Parallel()
	berthtest.Need(t, "npm")
	m := berthtest.New(t)
	m.Env = append(m.Env, "npm_config_offline=true", "npm_config_update_notifier=false", "npm_config_cache="+t.TempDir())
	initToBrowser(t, m, map[string]string{
		"package.json": fmt.Sprintf(`{"scripts": {"dev": "vite --port 3000"}, "devDependencies": {"vite": %q}}`, "file:"+nodeFile(t, "node_modules/vite")),
		"index.html":   `<!doctype html><body><script type="module" src="/main.js"></script>`,
		"main.js":      `import branch from "./branch.txt?raw"; document.body.textContent = branch + " " + import.meta.env.VITE_GREETING;`,
		".env":         "VITE_GREETING=hello\n",
	}, " hello")
}

func TestInitOfAProcfileProject(t *testing.T) {
	t.Parallel()
	berthtest.Need(t, "node")
	initToBrowser(t, berthtest.New(t), map[string]string{
		"Procfile": "release: cp branch.txt released\nweb: node web.mjs\napi: FILE=released node api.mjs --port ${PORT:-9100}\n",
		".env":     "\ufeffAPI_URL=http://127.0.0.1:9100/?key=hunter2\r\nSECRET=`" + envSecret + "`\r\n",
		"web.mjs": `import http from "node:http";
			http.createServer(async (_, reply) => reply.end(await (await fetch(process.env.API_URL)).text() + " " + process.env.SECRET))
				.listen(process.env.PORT, "127.0.0.1");`,
		"api.mjs": `import http from "node:http"; import fs from "node:fs";
			http.createServer((request, reply) => reply.end(fs.readFileSync(process.env.FILE) + " " + request.url)).listen(process.argv[3], "127.0.0.1");`,
	}, " /?key=hunter2 "+envSecret)
}

func TestRailsIsToldTheHostOfTheLink(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(served("web")))
	d.Up()
	domain := strings.TrimSpace(d.OK("apps", "exec", "web", "--", "printenv", "RAILS_DEVELOPMENT_HOSTS"))
	wantAll(t, d.OK("open", "--print"), "http://web"+domain+":")
}

func TestInitOfAComposeProject(t *testing.T) {
	t.Parallel()
	if !netns.Enter(t) {
		return
	}
	berthtest.Need(t, "docker-compose")
	docker := dockertest.Start(t)
	docker.Busybox(t, "box")
	initToBrowser(t, dockerMachine(t, docker), map[string]string{
		"Dockerfile": "FROM box\nCOPY branch.txt /site/\n",
		".env":       "STORE_PASSWORD=\"" + strings.ReplaceAll(envSecret, "$", `\$`) + "\"\n",
		"compose.yaml": `
services:
  web:
    build: .
    working_dir: /site
    command: sh -c '(cat branch.txt; wget -qO- $$STORE_URL) >index.html && exec httpd -f -p 80'
    ports: ["8080:80"]
    stop_grace_period: 1ms
    environment:
      STORE_URL: http://shop-store:8000/
    depends_on:
      store: { condition: service_healthy }
  store:
    image: ${STORE_IMAGE:-box}
    container_name: shop-store
    command: [httpd, -f, -p, "8000", -h, /data]
    stop_grace_period: 1ms
    volumes: ["data:/data"]
    healthcheck: { test: [CMD, wget, -q, "http://localhost:8000/"] }
    depends_on:
      seed: { condition: service_completed_successfully }
  seed:
    image: box
    command: [sh, -c, 'printf " %s" "$$PASSWORD" >/data/index.html']
    environment:
      PASSWORD: ${STORE_PASSWORD}
    volumes: ["data:/data"]
volumes:
  data:
`,
	}, " "+envSecret)
}
