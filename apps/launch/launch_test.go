package launch_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/db"
	"github.com/berth/berth/internal/berthtest"
)

func newStack(t *testing.T, envFile string) (launch.Stack, *berthtest.Dir) {
	dir := berthtest.New(t).Workspace(`{"name": "shop",
		"applications": [{"name": "web", "command": "run {{DB}}", "environmentFiles": [".env"], "ports": [{"variable": "PORT"}]}],
		"services": [{"name": "db", "image": "pg", "command": "-p {{DB}}", "ports": [{"variable": "DB", "defaultPort": 5432}]}]}`)
	dir.Write(".env", envFile)
	m, report := manifest.Load(dir.Path)
	if m == nil {
		t.Fatal(report.Faults)
	}
	return launch.Stack{Workspace: db.Workspace{ID: "id", Path: dir.Path}, Manifest: m, Ports: ports.Table{"web": {10001}, "db": {10002}}}, dir
}

func plan(t *testing.T, stack launch.Stack, app int) launch.Plan {
	plan, err := stack.Plan(&stack.Manifest.Apps[app])
	berthtest.Must(t, err)
	return plan
}

func TestLayersOfTheEnvironment(t *testing.T) {
	stack, _ := newStack(t, "PORT=3000\nPYTHONUNBUFFERED=\nAGENT_UP_APPLICATION=other\nURL={{DB}} ${DB}\nAPI_TOKEN=long-enough-one\nDB_PASSWORD=postgres")
	stack.Inherited = []string{"GH_TOKEN=a", "GITHUB_TOKEN=b", "URL=shell", "KEPT=a=b"}
	web, container := plan(t, stack, 0), plan(t, stack, 1)
	for name, want := range map[string]string{
		"PORT": "10001", "DB": "10002", "PYTHONUNBUFFERED": "", "AGENT_UP_APPLICATION": "web", "URL": "10002 ${DB}",
		"GH_TOKEN": "", "GITHUB_TOKEN": "", "KEPT": "a=b", "PWD": stack.Workspace.Path,
	} {
		if got := launch.Getenv(web.Env, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if !slices.Equal(web.Secrets, []string{"long-enough-one"}) {
		t.Errorf("the secrets are %q", web.Secrets)
	}
	if web.Command[1] != "10002" || container.Command[1] != "5432" || launch.Getenv(container.Own, "KEPT") != "" {
		t.Errorf("got %q, and a container with %q and %q", web.Command, container.Command, container.Own)
	}
}

func TestTheFingerprintFollowsValuesAlone(t *testing.T) {
	stack, dir := newStack(t, "A=1\nB=2")
	first := plan(t, stack, 0).Fingerprint
	stack.Inherited = []string{"TERM=other"}
	for text, same := range map[string]bool{"# note\r\nB='2'\r\nA=1": true, "A=1\nB=3": false} {
		if dir.Write(".env", text); (plan(t, stack, 0).Fingerprint == first) != same {
			t.Errorf("%q: want the same fingerprint to be %v", text, same)
		}
	}
}

func TestALinkMadeAfterTheCheckIsNotFollowedOut(t *testing.T) {
	stack, dir := newStack(t, "")
	outside := dir.Folder()
	outside.Write("env", "A=1")
	path := filepath.Join(dir.Path, ".env")
	berthtest.Must(t, os.Remove(path))
	berthtest.Must(t, os.Symlink(filepath.Join(outside.Path, "env"), path))
	if _, err := stack.Plan(&stack.Manifest.Apps[0]); err == nil || !strings.Contains(err.Error(), "leads out of the workspace") {
		t.Errorf("got %v", err)
	}
}

func TestStrays(t *testing.T) {
	var many strings.Builder
	for i := range 2 * manifest.MaxProblems {
		fmt.Fprintf(&many, "A%d=localhost:5432\n", i)
	}
	for envFile, want := range map[string]int{
		"A=postgres://me:hunter2@localhost:5432/db":                1,
		"A=Host=127.0.0.1;Port=5432;Password=hunter2":              1,
		"A=[::1]:5432,localhost:5432":                              1,
		"A=localhost:54321 my.localhost:5432 localhost:{{DB}} a:1": 0,
		many.String(): manifest.MaxProblems,
	} {
		stack, dir := newStack(t, envFile)
		if strays := launch.Strays(dir.Path, stack.Manifest); len(strays) != want || strings.Contains(fmt.Sprint(strays), "hunter2") {
			t.Errorf("%.60s gives %d: %.300s", envFile, len(strays), fmt.Sprint(strays))
		}
	}
}

func TestLookPath(t *testing.T) {
	dir := berthtest.New(t).Folder()
	for _, name := range []string{"bin/both", "both", "local", "bin/folder/inner"} {
		dir.Write(name, "#!/bin/sh")
	}
	dir.Write("bin/local", "not a program")
	for name, want := range map[string]string{
		"both": dir.Path + "/bin/both", "./both": dir.Path + "/both", "local": dir.Path + "/local",
		"sh": "is not in PATH", "folder": "is not in PATH", "bin/local": "is not executable", "./none": "does not exist",
	} {
		if path, err := launch.LookPath(name, []string{"PATH=/bin", "PATH=bin"}, dir.Path); path != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gives %q, %v; want %s", name, path, err, want)
		}
	}
}
