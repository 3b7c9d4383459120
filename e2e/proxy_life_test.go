package e2e_test

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
	"github.com/berth/berth/home"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/dockertest"
	"github.com/berth/berth/internal/netns"
)

func TestSessionFollowsItsAppsLife(t *testing.T) {
	t.Parallel()
	for _, a := range accesses() {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			const name = `<b>it's $(web)`
			d := berthtest.New(t).Workspace(stackOf(mirrored(t, name, `"install": "./gate"`)))
			d.Write("gate", "#!/bin/sh\nwhile [ -e closed ]; do sleep 0.02; done\n")
			a.serve(d)
			d.Up()
			v := newVisitor(t, d, a)
			port := v.enter(name).AllocatedPort
			wantPage := func(parts ...string) page {
				t.Helper()
				got := v.want(503, "GET /")
				wantAll(t, html.UnescapeString(got.text), parts...)
				if strings.Contains(got.text, "<b>") {
					t.Error("the app's name became markup")
				}
				return got
			}

			v.want(502, "POST /crash", "Origin", v.origin)
			d.Await(name, supervisor.Failed)
			wantPage(name+" has crashed", "status 3", `berth logs -w shop "<b>it's \$(web)"`)
			d.OK("down")
			strangerOn(t, "127.0.0.1", port)
			wantPage("is stopped", "berth up -w shop")

			d.Write("closed", "")
			up := d.Command("up")
			berthtest.Must(t, up.Start())
			d.Await(name, supervisor.Starting)
			wantEqual(t, "Refresh", wantPage("is starting", "berth logs -f").Get("Refresh"), "1")
			berthtest.Must(t, os.Remove(d.Path+"/closed"))
			berthtest.Must(t, up.Wait())
			moved := portOf(d.App(name))
			wantEqual(t, "the port has moved", moved != port, true)
			wantEqual(t, "the listener", v.sees("GET /").Listener, fmt.Sprint("127.0.0.1:", moved))

			d.OK("apps", "restart", name)
			v.sees("POST /", "Origin", v.origin)
			_, open := v.socket()
			d.OK("serve", "stop")
			open.expectEnd()
			a.serve(d)
			later := newVisitor(t, d, a)
			later.client.Jar, later.origin = v.client.Jar, v.origin
			later.sees("GET /")

			d.OK("apps", "remove")
			d.Up()
			later.want(401, "GET /")
		})
	}
}

func TestSessionEndsWithItsWorktree(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Repository(stackOf(mirrored(t, "web")))
	addOrigin(d)
	d.OK("repos", "allow", "merge-all")
	d.OK("serve", "--detach")
	visit := func(branch string) *visitor {
		w := d.Worktree(branch)
		commitFiles(w, branch, "")
		w.Up()
		v := newVisitor(t, w, access{})
		v.enter("web")
		w.OK("down")
		v.want(503, "GET /")
		return v
	}

	removed := visit("removed")
	d.OK("worktrees", "remove", removed.Path)
	removed.want(401, "GET /")

	merged := visit("merged")
	d.OK("automation", "run", "merge-worktrees")
	merged.want(401, "GET /")

	// This removal fails after the workspace is forgotten.
	halfway := visit("halfway")
	trash := home.Dir(d.Home).Trash()
	berthtest.Must(t, os.RemoveAll(trash))
	berthtest.Must(t, os.WriteFile(trash, nil, 0o600))
	if berthtest.Capture(d.Command("worktrees", "remove", halfway.Path)); !pathExists(halfway.Path) {
		t.Fatal("the removal did not fail")
	}
	halfway.want(401, "GET /")
}

func TestOnlyTheAppsOwnListenerIsReached(t *testing.T) {
	t.Parallel()
	program, err := mirrorProgram()
	berthtest.Must(t, err)
	entry := func(ports string) string {
		return fmt.Sprintf(`{"name": "web", "command": [%q, "[::1]:{{PORT}}", "127.0.0.1:{{ADMIN}}"], "ports": [%s]}`, program, ports)
	}
	v := visiting(t, access{}, entry(`{"variable": "PORT"}, {"variable": "ADMIN"}, {"variable": "UNUSED"}`))
	ports := v.App("web").AllocatedPorts
	strangerOn(t, "127.0.0.1", ports[0].AllocatedPort)
	strangerOn(t, "127.0.0.1", ports[2].AllocatedPort)
	wantAll(t, v.Fails(command.Unavailable, "tickets", "issue", "--port", fmt.Sprint(ports[2].AllocatedPort)).Message, "not listening")

	issued := v.enter("web")
	wantEqual(t, "the listener", "http://"+v.sees("GET /").Listener, issued.DirectURL)
	wantAll(t, issued.DirectURL, "[::1]")

	v.enter("--port", fmt.Sprint(ports[1].AllocatedPort))
	wantEqual(t, "the origin", v.origin, fmt.Sprint("http://web-admin.shop.localhost:", v.server.Port))
	v.sees("GET /")
	v.Write("agent-up.json", stackOf(entry(`{"variable": "PORT"}, {"variable": "ADMIN", "protocol": "tcp"}`)))
	v.Up()
	wantAll(t, v.want(404, "GET /").text, "no longer has this port")
}

func TestProxyReachesAContainer(t *testing.T) {
	t.Parallel()
	if !netns.Enter(t) {
		return
	}
	docker := dockertest.Start(t)
	docker.Busybox(t, "box")
	d := dockerMachine(t, docker).Workspace(webContainerStack)
	d.Up()
	startServer(d)
	v := newVisitor(t, d, access{})
	v.enter("Café web")
	wantAll(t, v.origin, "//cafe-web.shop.localhost:")
	wantEqual(t, "the page", v.want(200, "GET /").text, "hello\n")
	d.OK("down")
	wantAll(t, v.want(503, "GET /").text, "is stopped")
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestLargeBodiesLeaveMemoryFlat(t *testing.T) {
	t.Parallel()
	const size, allowedKiB = 1 << 30, 32 << 10
	v := visiting(t, access{}, mirrored(t, "web"))
	v.enter("web")
	peakKiB := func() int {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", v.server.PID))
		berthtest.Must(t, err)
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		peak, err := strconv.Atoi(strings.Fields(rest)[0])
		berthtest.Must(t, err)
		return peak
	}
	before := peakKiB()

	upload := v.request("PUT /sink", io.LimitReader(zeros{}, size), "Origin", v.origin)
	wantEqual(t, "bytes uploaded", v.send(http.StatusOK, upload).text, fmt.Sprint(size))
	n, err := io.Copy(io.Discard, v.stream(v.request(fmt.Sprint("GET /source?n=", size), nil)))
	berthtest.Must(t, err)
	wantEqual(t, "bytes downloaded", n, size)
	growth := peakKiB() - before
	if t.Logf("the server's peak grew by %d KiB", growth); growth > allowedKiB {
		t.Fail()
	}
}
