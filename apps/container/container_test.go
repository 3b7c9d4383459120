package container_test

import (
	"errors"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/apps/container"
	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/dockertest"
	"github.com/berth/berth/internal/netns"
)

func TestMain(m *testing.M) {
	berthtest.SeedProperties()
	m.Run()
}

func find(t *testing.T, env []string, state home.Dir, root string) *container.Engine {
	t.Helper()
	engine, err := container.Find(append(os.Environ(), env...), state, db.Workspace{ID: "id", Name: "shop", Path: root}, (*exec.Cmd).Run)
	berthtest.Must(t, err)
	return engine
}

// task makes a container that runs a command and exits.
func task(t *testing.T, engine *container.Engine, app manifest.App, variables []string, args ...string) *container.Container {
	t.Helper()
	app.Once = true
	image, err := engine.Image(t.Context(), app.Image)
	berthtest.Must(t, err)
	berthtest.Must(t, engine.EnsureNetwork(t.Context()))
	c, err := engine.Create(container.Spec{App: &app, Image: image, Plan: launch.Plan{Own: variables, Command: args}})
	berthtest.Must(t, err)
	return c
}

func attach(c *container.Container) *exec.Cmd {
	client := c.Attach()
	cmd := exec.Command(client.Args[0], client.Args[1:]...)
	cmd.Env = client.Env
	return cmd
}

func outputOf(t *testing.T, c *container.Container) string {
	t.Helper()
	output, err := attach(c).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	berthtest.Must(t, c.Remove(t.Context(), 0))
	return string(output)
}

func wantExplained(t *testing.T, err error, phrase string) {
	t.Helper()
	if explained, ok := errors.AsType[*command.Error](err); !ok || !strings.Contains(explained.Message, phrase) || explained.Hint == "" {
		t.Errorf("got %#v (%v), want %q and a hint", err, err, phrase)
	}
}

func TestEngine(t *testing.T) {
	t.Parallel()
	if !netns.Enter(t) {
		return
	}
	docker := dockertest.Start(t)
	docker.Busybox(t, "box")
	docker.Busybox(t, "keeper", "VOLUME /declared /named/")
	box := manifest.App{Name: "box", Image: "box"}
	fresh := func(t *testing.T) *container.Engine { return find(t, docker.Env(), home.Dir(t.Name()), t.TempDir()) }

	t.Run("variables arrive unchanged and do not steer the client", func(t *testing.T) {
		want := map[string]string{
			"DOCKER_HOST": "unix:///run/nowhere.sock", "HOME": "/elsewhere", "EMPTY": "", "PADDED": `  "a" #b $c = `,
			"PEM": "one\ntwo\n", "CR": "a\r", "LONG": strings.Repeat("x", 70_000),
		}
		var variables []string
		script, wanted := "", ""
		for _, name := range slices.Sorted(maps.Keys(want)) {
			variables = append(variables, name+"="+want[name])
			script, wanted = script+`printf '[%s]' "${`+name+`-unset}";`, wanted+"["+want[name]+"]"
		}
		if got := outputOf(t, task(t, fresh(t), box, variables, "sh", "-c", script)); got != wanted {
			t.Errorf("got %.300q, want %.300q", got, wanted)
		}
		_, err := fresh(t).Create(container.Spec{App: &box, Plan: launch.Plan{Own: []string{"DOCKER_HOST=a\nb"}}})
		wantExplained(t, err, "DOCKER_HOST")
	})

	for _, folder := range []string{`café, "bar"`, `a:b, "é"`} {
		t.Run("data outlives containers under "+folder, func(t *testing.T) {
			root := filepath.Join(t.TempDir(), folder)
			engine := find(t, docker.Env(), home.Dir(t.Name()), root)
			app := manifest.App{Name: `Café: db, "1"`, Image: "keeper", Volumes: []manifest.Volume{
				{Name: "my données", Target: "/named"}, {Target: "/anony, mous"},
				{HostPath: "./out, put", Target: "/bound"}, {HostPath: ".", Target: "/root", Options: "ro"},
			}}
			const script = `for d in /named /declared "/anony, mous" /bound; do echo -n x >>"$d/f"; cat "$d/f"; done; ! touch /root/f 2>/dev/null`
			outputOf(t, task(t, engine, app, nil, "sh", "-c", script))
			if got := outputOf(t, task(t, engine, app, nil, "sh", "-c", script)); got != "xxxxxxxx" {
				t.Errorf("the second run read %q", got)
			}
			_, err := os.Stat(filepath.Join(root, "out, put", "f"))
			berthtest.Must(t, err)
			if removed, err := engine.RemoveVolumes(t.Context()); err != nil || len(removed) != 3 {
				t.Errorf("removed %q: %v", removed, err)
			}
			if left := docker.Docker(t, "volume", "ls", "-q"); len(left) > 0 {
				t.Errorf("volumes leaked: %q", left)
			}
		})
	}

	t.Run("the same workspace of another state folder is left alone", func(t *testing.T) {
		app := manifest.App{Name: "db", Image: "box", Volumes: []manifest.Volume{{Name: "data", Target: "/data"}}}
		ours, theirs := find(t, docker.Env(), "ours", "/shop"), find(t, docker.Env(), "theirs", "/shop")
		task(t, ours, app, nil, "true")
		kept := task(t, theirs, app, nil, "true")
		berthtest.Must(t, ours.Sweep(t.Context(), time.Second))
		_, err := ours.RemoveVolumes(t.Context())
		berthtest.Must(t, err)
		outputOf(t, kept)
		if volumes, err := theirs.Volumes(t.Context()); len(volumes) != 1 || !slices.Equal(volumes, docker.Docker(t, "volume", "ls", "-q")) {
			t.Errorf("their volumes are %q: %v", volumes, err)
		}
	})

	t.Run("failures are explained", func(t *testing.T) {
		engine := fresh(t)
		if _, err := engine.Image(t.Context(), "absent"); !errors.Is(err, container.ErrNoImage) {
			t.Errorf("a missing image gave %v", err)
		}
		_, err := engine.Image(t.Context(), "Not An Image")
		wantExplained(t, err, "image name")

		c := task(t, engine, box, nil, "absent")
		if attach(c).Run() == nil {
			t.Fatal("a missing program ran")
		}
		wantExplained(t, c.Fault(t.Context()), `cannot run "absent"`)

		c = task(t, engine, box, nil, "dd", "if=/dev/zero", "of=/dev/null", "bs=64M", "count=1")
		docker.Docker(t, "update", "--memory=16m", "--memory-swap=16m", docker.Docker(t, "ps", "-lq")[0])
		if attach(c).Run() == nil {
			t.Fatal("64 MB fitted in 16")
		}
		wantExplained(t, c.Fault(t.Context()), "out of memory")
	})
}

func TestUnreachableEngine(t *testing.T) {
	t.Parallel()
	_, err := container.Find([]string{"PATH=" + t.TempDir()}, "", db.Workspace{}, nil)
	wantExplained(t, err, "not in PATH")

	berthtest.Need(t, "docker")
	dir := t.TempDir()
	env := []string{"DOCKER_HOST=unix://" + filepath.Join(dir, "s"), "DOCKER_CONFIG=" + dir, "DOCKER_CONTEXT="}
	err = find(t, env, "", "").Ping(t.Context())
	if wantExplained(t, err, "not running"); !errors.Is(err, container.ErrNoEngine) {
		t.Errorf("%v is not ErrNoEngine", err)
	}

	listener, err := net.Listen("unix", filepath.Join(dir, "s"))
	berthtest.Must(t, err)
	defer listener.Close()
	berthtest.Must(t, os.Chmod(filepath.Join(dir, "s"), 0))
	engine, err := container.Find(append(os.Environ(), env...), "", db.Workspace{}, func(cmd *exec.Cmd) error {
		if os.Geteuid() == 0 {
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}
		return cmd.Run()
	})
	berthtest.Must(t, err)
	wantExplained(t, engine.Ping(t.Context()), "permission denied on")
}

func TestClientKeepsNoCredential(t *testing.T) {
	env := []string{"DOCKER_AUTH_CONFIG={}", "DOCKER_HOST=unix:///s", "DOCKER_PASSWORD=p", "DOCKER_HUB_TOKEN=t", "API_KEY=k", "HOME=/h"}
	got := container.Open(container.Client{Env: env}, "", db.Workspace{}, nil).Client().Env
	if want := []string{"DOCKER_HOST=unix:///s", "HOME=/h"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
