package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/dockertest"
	"github.com/berth/berth/internal/netns"
)

// webContainer serves its variable GREETING, and leaves a file when it is stopped gracefully.
const webContainer = `{
	"name": "Café web", "image": "box", "volumes": ["data:/data", "./out:/out"],
	"command": ["sh", "-c", "trap 'touch /out/graceful; exit' TERM; echo $GREETING >/tmp/index.html; httpd -p 80 -h /tmp; sleep 999 & wait"],
	"environment": {"GREETING": "hello", "DOCKER_HOST": "unix:///run/meant-for-the-container.sock"},
	"ports": [{"variable": "WEB_PORT", "defaultPort": 80}, {"defaultPort": 53, "protocol": "udp"}]
}`

const webContainerStack = `{"name": "shop", "services": [` + webContainer + `]}`

// dockerMachine is a machine on the engine, which must be left as it was found.
func dockerMachine(t *testing.T, docker *dockertest.Engine) *berthtest.Machine {
	t.Cleanup(func() {
		if left := containersAndNetworks(t, docker); len(left) > 0 {
			t.Errorf("left on the engine: %v", left)
		}
	})
	m := berthtest.New(t)
	m.Env = append(m.Env, docker.Env()...)
	return m
}

func containersAndNetworks(t *testing.T, docker *dockertest.Engine) []string {
	return append(docker.Docker(t, "ps", "--all", "--quiet"), docker.Docker(t, "network", "ls", "--quiet", "--filter=type=custom")...)
}

func TestPostgresContainers(t *testing.T) {
	t.Parallel()
	if !netns.Enter(t) {
		return
	}
	berthtest.Need(t, "psql")
	docker := dockertest.Start(t)
	docker.Postgres(t, "postgres")
	const password, key = "correct-horse-battery", "second-line-of-a-key"
	m := dockerMachine(t, docker)
	first := m.Repository(`{"name": "shop", "services": [{
		"name": "db", "image": "postgres", "database": true, "environmentFiles": [".env"],
		"ports": [{"variable": "DB_PORT", "defaultPort": 5432, "protocol": "tcp"}]
	}]}`)
	first.Write(".env", "POSTGRES_USER=shop\nPOSTGRES_PASSWORD="+password+"\nTLS_KEY=\"first\n"+key+"\"\n")
	first.Commit()
	second := first.Worktree("fix")

	// Most runs of the client are too brief for a look at the process table.
	client, err := exec.LookPath("docker")
	berthtest.Must(t, err)
	spy := m.Folder()
	spy.Write("docker", fmt.Sprintf("#!/bin/sh\necho \"$@\" >>'%s/calls'\nexec '%s' \"$@\"\n", spy.Path, client))
	m.Env = append(m.Env, "PATH="+spy.Path+":"+os.Getenv("PATH"))

	// It makes one attempt, so it fails unless up has waited for PostgreSQL.
	upAndQuery := func(d *berthtest.Dir, sql string) string {
		port := portsOf(d.Up())[0]
		psql := d.Program("psql", "-XAtq", "-h", "127.0.0.1", "-p", strconv.Itoa(port), "-U", "shop", "-c", sql, "postgres")
		psql.Env = append(os.Environ(), "PGPASSWORD="+password)
		return strings.TrimSpace(d.Output(psql))
	}
	upAndQuery(first, "CREATE TABLE t AS SELECT 'first'")
	upAndQuery(second, "CREATE TABLE t AS SELECT 'second'")

	seen := []byte(spy.Read("calls"))
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		line, _ := os.ReadFile(file)
		seen = append(seen, line...)
	}
	commandLines := string(seen)
	wantAll(t, commandLines, "create ", "postgres: ")
	if strings.Contains(commandLines, password) || strings.Contains(commandLines, key) {
		t.Errorf("a secret is in a command line:\n%q", commandLines)
	}

	first.OK("down", "--all")
	for d, want := range map[*berthtest.Dir]string{first: "first", second: "second"} {
		if got := upAndQuery(d, "TABLE t"); got != want {
			t.Errorf("the %s worktree has %q", want, got)
		}
	}
}

func TestContainers(t *testing.T) {
	t.Parallel()
	if !netns.Enter(t) {
		return
	}
	docker := dockertest.Start(t)
	docker.Busybox(t, "box")
	for _, test := range []struct {
		name string
		run  func(*testing.T, *dockertest.Engine, *berthtest.Machine)
	}{
		{"network", testContainerNetwork},
		{"failures", testContainerFailures},
		{"killed supervisor", testContainersOfKilledSupervisor},
		{"remove", testContainerVolumesOnRemove},
		{"usage", testContainerUsage},
		{"pull", testImagePull},
		{"lost engine", testLostEngine},
	} {
		t.Run(test.name, func(sub *testing.T) { test.run(sub, docker, dockerMachine(sub, docker)) })
	}
}

func testContainerNetwork(t *testing.T, docker *dockertest.Engine, m *berthtest.Machine) {
	d := m.Workspace(`{"name": "shop", "services": [` + webContainer + `, {
		"name": "client", "image": "box", "once": true, "dependsOn": ["Café web"],
		"command": ["sh", "-ec", "cat; grep host.agent-up /etc/hosts; wget -qO- http://cafe-web/"]
	}]}`)
	ports := d.Up().Applications[0].AllocatedPorts
	wantAll(t, d.OK("logs", "client"), "hello", "host.agent-up")
	wantAll(t, d.Get("Café web", "/"), "hello")
	published := docker.Docker(t, "port", docker.Docker(t, "ps", "--quiet")[0])
	wantAll(t, strings.Join(published, " "),
		fmt.Sprint("80/tcp -> 127.0.0.1:", ports[0].AllocatedPort), fmt.Sprint("53/udp -> 127.0.0.1:", ports[1].AllocatedPort))

	other := m.Workspace(`{"name": "other", "services": [{"name": "client", "image": "box", "once": true, "command": "nslookup -timeout=1 -retry=1 cafe-web"}]}`)
	wantAll(t, other.Fails(command.StartFailed, "up").Message, "status 1")

	d.OK("down")
	_, err := os.Stat(filepath.Join(d.Path, "out", "graceful"))
	berthtest.Must(t, err)
}

func testContainerFailures(t *testing.T, docker *dockertest.Engine, m *berthtest.Machine) {
	d := m.Workspace(`{"name": "shop", "services": [` + webContainer + `,
		{"name": "crash", "image": "box", "command": ["sh", "-c", "echo last words; exit 3"], "ports": [{"defaultPort": 80}]},
		{"name": "typo", "image": "box", "command": "htpd"},
		{"name": "deaf", "image": "box", "command": "cat", "ports": [{"defaultPort": 80}], "readyTimeout": 2, "stopTimeout": 0.1}
	]}`)
	crash := d.Fails(command.StartFailed, "up", "crash")
	wantAll(t, crash.Message+string(crash.Details), "status 3", "last words")
	wantAll(t, d.Fails(command.StartFailed, "up", "typo").Message, `cannot run "htpd"`)
	wantAll(t, d.Fails(command.StartFailed, "up", "deaf").Message, "was not ready")

	d.Up("Café web")
	signalOwn(d, *d.App("Café web").PID, syscall.SIGKILL)
	wantAll(t, d.Await("Café web", supervisor.Failed).Error, "docker client")
	if left := docker.Docker(t, "ps", "--all", "--quiet"); len(left) > 0 {
		t.Errorf("a container outlived its client: %v", left)
	}
}

func testContainersOfKilledSupervisor(t *testing.T, docker *dockertest.Engine, m *berthtest.Machine) {
	stranger := docker.Docker(t, "run", "--detach", "box", "sleep", "999")[0]
	defer docker.Docker(t, "rm", "--force", stranger)
	running := func() []string {
		ids := docker.Docker(t, "ps", "--quiet", "--no-trunc")
		if !slices.Contains(ids, stranger) {
			t.Fatal("a stranger's container was stopped")
		}
		return slices.DeleteFunc(ids, func(id string) bool { return id == stranger })
	}
	d := m.Workspace(webContainerStack)
	kill := func() {
		signalOwn(d, d.Supervisor(), syscall.SIGKILL)
		d.Await("Café web", supervisor.Failed)
	}

	port, before := d.Up().Applications[0].AllocatedPorts[0], running()
	kill()
	if now := d.Up().Applications[0].AllocatedPorts[0]; now != port {
		t.Errorf("the port moved from %v to %v", port, now)
	}
	if after := running(); len(after) != 1 || slices.Equal(before, after) {
		t.Errorf("%v became %v", before, after)
	}
	kill()
	if d.OK("down"); len(running()) > 0 {
		t.Error("down left a container")
	}

	d.Up()
	berthtest.Must(t, os.RemoveAll(m.Home))
	berthtest.Eventually(t, "the stack has gone with its state folder", func() bool { return len(m.Processes()) == 0 })
}

func testContainerVolumesOnRemove(t *testing.T, docker *dockertest.Engine, m *berthtest.Machine) {
	d, before := m.Workspace(webContainerStack), docker.Docker(t, "volume", "ls", "--quiet")
	d.Up()
	kept := berthtest.JSON[apps.Removed](d, "apps", "remove").KeptVolumes
	if len(kept) != 1 || !slices.Contains(docker.Docker(t, "volume", "ls", "--quiet"), kept[0]) {
		t.Fatalf("kept %v", kept)
	}
	d.Up()
	if removed := berthtest.JSON[apps.Removed](d, "apps", "remove", "--volumes").RemovedVolumes; !slices.Equal(removed, kept) {
		t.Errorf("removed %v, want %v", removed, kept)
	}
	if after := docker.Docker(t, "volume", "ls", "--quiet"); !slices.Equal(after, before) {
		t.Errorf("the engine's volumes were %v, and are %v", before, after)
	}
}

func testImagePull(t *testing.T, _ *dockertest.Engine, m *berthtest.Machine) {
	const readyTimeout = 12
	release := make(chan struct{})
	d := m.Workspace(fmt.Sprintf(`{"name": "shop", "services": [
		{"name": "pulled", "image": %q, "command": "true", "once": true, "readyTimeout": %d},
		{"name": "absent", "image": "%[1]s-absent", "autostart": false}
	]}`, dockertest.Registry(t, release), readyTimeout))
	wantAll(t, d.Fails(command.StartFailed, "up", "absent").Message, "box-absent", "cannot be pulled")

	results := make(chan berthtest.Result)
	go func() { results <- d.Run("up") }()
	berthtest.Eventually(t, "the pull shows in the log", func() bool { return strings.Contains(d.OK("logs", "pulled"), "Pulling from") })
	d.OK("down")
	if result := <-results; result.Status == 0 {
		t.Errorf("a cancelled up succeeded: %+v", result)
	}

	time.AfterFunc((readyTimeout+1)*time.Second, func() { close(release) })
	if app := d.Up().Applications[0]; app.State != supervisor.Completed {
		t.Errorf("got %+v", app)
	}
}

func testLostEngine(t *testing.T, docker *dockertest.Engine, m *berthtest.Machine) {
	d := m.Workspace(webContainerStack)
	d.Up()
	signalOwn(d, d.Supervisor(), syscall.SIGKILL)
	docker.Stop()
	d.OK("down")
	wantAll(t, d.Run("down", "--all").Stderr, "the Docker engine did not answer")
	docker.Resume(t)
	d.OK("down")
	if left := containersAndNetworks(t, docker); len(left) > 0 {
		t.Errorf("once the engine was back, down left %v", left)
	}

	d.Up()
	docker.Stop()
	wantAll(t, d.Await("Café web", supervisor.Failed).Error, "engine is not running")
	docker.Resume(t)
	d.Up()
}

func TestContainerWithoutDocker(t *testing.T) {
	t.Parallel()
	explained := func(t *testing.T, cause string, env ...string) {
		m := berthtest.New(t)
		m.Env = append(m.Env, env...)
		d := m.Workspace(webContainerStack)
		wantAll(t, d.OK("apps", "diagnose"), cause)
		if failure := d.Fails(command.StartFailed, "up"); !strings.Contains(failure.Message, cause) || failure.Hint == "" {
			t.Errorf("got %+v", failure)
		}
		if problems := berthtest.JSON[apps.Diagnosis](d, "apps", "diagnose").Problems; len(problems) != 1 || problems[0].Hint == "" {
			t.Errorf("got %+v", problems)
		}
	}
	t.Run("no client", func(t *testing.T) { explained(t, "docker client is not in PATH", "PATH="+t.TempDir()) })
	t.Run("no engine", func(t *testing.T) {
		berthtest.Need(t, "docker")
		explained(t, "Docker engine is not running")
	})
}
