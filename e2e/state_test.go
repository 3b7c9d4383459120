package e2e_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/netns"
	"github.com/berth/berth/migrations"
)

// buildNextRelease builds berth with one more migration.
func buildNextRelease(t *testing.T, scratch *berthtest.Dir) string {
	t.Helper()
	released, err := fs.Glob(migrations.Files, "*.sql")
	berthtest.Must(t, err)
	root, err := filepath.Abs("..")
	berthtest.Must(t, err)
	scratch.Write("next.sql", "-- +goose Up\nALTER TABLE applications ADD COLUMN note TEXT NOT NULL DEFAULT '';\nCREATE TABLE extra (id INTEGER);\n")
	added := filepath.Join(root, "migrations", fmt.Sprintf("%05d_next.sql", len(released)+1))
	scratch.Write("overlay.json", fmt.Sprintf(`{"Replace": {%q: %q}}`, added, filepath.Join(scratch.Path, "next.sql")))
	next := filepath.Join(scratch.Path, "berth")
	scratch.Output(scratch.In(root).Program("go", "build", "-buildvcs=false", "-overlay", filepath.Join(scratch.Path, "overlay.json"), "-o", next, "."))
	return next
}

func TestANewerBerthShowsAndStopsAnOlderStack(t *testing.T) {
	t.Parallel()
	m := berthtest.New(t)
	next := buildNextRelease(t, m.Folder())
	d := m.Workspace(stackOf(served("web"), served("api")))
	started := d.Up()

	var listed []apps.Workspace
	berthtest.Must(t, json.Unmarshal([]byte(d.Output(d.Program(next, "apps", "list", "--json"))), &listed))
	wantEqual(t, "the stack", listed, []apps.Workspace{started})
	wantAll(t, d.Fails(command.PreconditionFailed, "apps", "list").Message, "newer berth")

	wantAll(t, d.Output(d.Program(next, "apps", "restart", "api")), "Running")
	wantAll(t, d.Output(d.Program(next, "down")), "Stopped")
	wantEqual(t, "processes", d.Processes(), nil)
	wantAll(t, d.Output(d.Program(next, "status", "--json")), `"generation":2`)
	berthtest.Must(t, os.RemoveAll(m.Home)) // The older berth could not tidy up.
}

func TestAFullDiskStopsNoAppAndNoStop(t *testing.T) {
	t.Parallel()
	if !netns.Enter(t) {
		return
	}
	disk := t.TempDir()
	m := berthtest.NewAt(t, filepath.Join(disk, "state"))
	d := m.Workspace(stackOf(served("web"), served("api", `"restart": "always"`)))
	d.Output(d.Program("mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk))
	defer func() { d.Output(d.Program("umount", "--lazy", disk)) }()
	started := d.Up()
	filler := filepath.Join(disk, "filler")
	if os.WriteFile(filler, make([]byte, 4<<20), 0o600) == nil {
		t.Fatal("the disk is not full")
	}

	for range 100 { // Far more than a pipe holds.
		d.Get("web", fmt.Sprintf("/say/%04000d", 0))
	}
	d.Get("api", "/exit/1")
	berthtest.Eventually(t, "api has restarted", func() bool { return d.App("api").Generation == 2 && d.Status().State == apps.Running })
	wantEqual(t, "pid", d.Get("web", "/pid"), strconv.Itoa(*started.Applications[0].PID))
	wantAll(t, d.OK("down"), "Stopped")
	wantEqual(t, "processes", d.Processes(), nil)
	wantAll(t, d.OK("down"), "Stopped")

	berthtest.Must(t, os.Remove(filler))
	wantEqual(t, "state", d.Status().State, apps.Stopped)
	wantEqual(t, "ports", portsOf(d.Up()), portsOf(started))
	d.OK("down")
	database, err := sql.Open("sqlite", filepath.Join(m.Home, "berth.db"))
	berthtest.Must(t, err)
	defer database.Close()
	var verdict string
	berthtest.Must(t, database.QueryRow("PRAGMA integrity_check").Scan(&verdict))
	wantEqual(t, "integrity", verdict, "ok")
}
