package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/metrics"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/dockertest"
)

// metered is an entry that runs testapp, with its metrics at path.
func metered(name, path string) string {
	return fmt.Sprintf(`{"name": %q, "command": "testapp", "environmentFiles": [".env"], "ports": [{"variable": "PORT", "metrics": %q}]}`, name, path)
}

// valuesOf gives the values of each series of an app.
func valuesOf(d *berthtest.Dir, app string, args ...string) map[string][]float64 {
	d.T.Helper()
	values := map[string][]float64{}
	for _, series := range berthtest.JSON[metrics.Report](d, append([]string{"apps", "metrics", app}, args...)...).Series {
		for _, point := range series.Points {
			values[series.Key] = append(values[series.Key], point.Value)
		}
	}
	return values
}

func TestMetricsOutliveRestarts(t *testing.T) {
	t.Parallel()
	const secret = "correct-horse-battery"
	d := berthtest.New(t).Workspace(stackOf(metered("json", "/file/stats.json"), metered("text", "/file/stats.txt")))
	d.Write(".env", "API_TOKEN="+secret)
	d.Write("stats.json", `{"uptime": 9, "metrics": {"queue": {"depth": 1}, "ratio": NaN}}`)
	d.Write("stats.txt", "# TYPE heap_bytes gauge\nheap_bytes 2048\nlost +Inf\ncalls{by=\""+secret+"\"} 3\n")
	wantAll(t, d.OK("apps", "metrics"), "No metrics")
	w := d.Up()
	// Nobody has asked for this one.
	berthtest.Eventually(t, "a sample is stored", func() bool {
		files, _ := filepath.Glob(filepath.Join(d.Home, "metrics", "*", "*"))
		return len(files) == 2
	})
	wantEqual(t, "published as text", valuesOf(d, "TEXT", "--grep", "^[^b]"), map[string][]float64{"heap_bytes": {2048}, `calls{by="[redacted]"}`: {3}})

	d.Write("stats.json", `{"queue": {"depth": 8}}`)
	d.OK("apps", "restart", "json")
	wantAll(t, d.OK("apps", "metrics"), "CPU", "Memory", "2 KiB", "queue.depth", "▁", "█")
	wantAll(t, d.OK("apps", "diagnose"), "nothing is wrong")
	d.OK("down")
	wantEqual(t, "depths", slices.Compact(valuesOf(d, "json")["queue.depth"]), []float64{1, 8})
	wantEqual(t, "the last depth", valuesOf(d, "json", "-n", "1")["queue.depth"], []float64{8})
	d.Fails(command.NotFound, "apps", "metrics", "nothing")

	routed := parseJSON[metrics.Report](t, startServer(d).want(200, "GET /api/workspaces/"+w.ID+"/applications/json/metrics", ""))
	wantEqual(t, "by its route", routed, berthtest.JSON[metrics.Report](d, "apps", "metrics", "json"))
	wantEqual(t, "card", routed.Summary[2], metrics.Card{Label: "queue.depth", Value: "8", Hint: "last known; peak 8"})
	d.OK("apps", "remove")
	left, err := os.ReadDir(filepath.Join(d.Home, "metrics"))
	berthtest.Must(t, err)
	wantEqual(t, "histories left", len(left), 0)
}

func TestBadMetricsEndpointsHarmNothingAndAreNamed(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(
		metered("hangs", "/hang"), metered("garbage", "/file/page.html"), metered("huge", "/file/huge"),
		metered("moved", "/file/index.html"), metered("missing", "/metrics"), metered("good", "/file/good"),
		`{"name": "closed", "command": "testapp", "ports": [{"variable": "PORT"}, {"variable": "ADMIN", "metrics": "/metrics"}]}`))
	for name, content := range map[string]string{".env": "", "page.html": "<!doctype html>", "huge": "", "good": "jobs 1"} {
		d.Write(name, content)
	}
	berthtest.Must(t, os.Truncate(filepath.Join(d.Path, "huge"), 100<<20))
	d.Up()
	wantAll(t, d.OK("apps", "diagnose"), "6 problems",
		"hangs: its metrics endpoint /hang did not answer within 3s",
		"garbage: its metrics endpoint /file/page.html sent neither",
		"huge: its metrics endpoint /file/huge sent more than 1 MiB",
		"moved: its metrics endpoint /file/index.html answered 301",
		"missing: its metrics endpoint /metrics answered 404",
		"closed: its metrics endpoint /metrics cannot be reached")
	wantEqual(t, "state", d.Status().State, apps.Running)
	wantEqual(t, "jobs", valuesOf(d, "good")["jobs"][0], 1)
	if valuesOf(d, "hangs")[metrics.MemoryKey] == nil {
		t.Error("an app whose endpoint hangs has no memory series")
	}
	d.OK("down")
	wantAll(t, d.OK("apps", "diagnose"), "nothing is wrong")
}

func TestAHangingEndpointSparesTheAppsOtherOne(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(stackOf(`{"name": "web", "command": ["sh", "-c", "PORT=$ADMIN testapp & exec testapp"],
		"ports": [{"variable": "PORT", "metrics": "/hang"}, {"variable": "ADMIN", "metrics": "/file/good"}]}`))
	d.Write("good", "jobs 1")
	d.Up()
	berthtest.Eventually(t, "the second endpoint is read", func() bool { return valuesOf(d, "web")["ADMIN.jobs"] != nil })
	wantAll(t, d.OK("apps", "diagnose"), "1 problem", "/hang did not answer")
}

// hungry has a grandchild that uses some CPU, and then holds 32 MB.
const hungry = `["sh", "-c", "sh -c 'big=$(yes | head -c 32000000); echo full; sleep 999; echo $big' & wait"], "readyLog": "^full$"`

func wantHungry(t *testing.T, d *berthtest.Dir) {
	t.Helper()
	d.Up()
	values := valuesOf(d, "hungry")
	if len(values) != 2 || values[metrics.MemoryKey][0] < 30e6 || values[metrics.CPUKey][0] <= 0 {
		t.Errorf("got %v", values)
	}
}

func TestUsageCoversTheWholeTree(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("other systems compress idle memory")
	}
	wantHungry(t, berthtest.New(t).Workspace(stackOf(`{"name": "hungry", "command": `+hungry+`}`)))
}

func testContainerUsage(t *testing.T, _ *dockertest.Engine, m *berthtest.Machine) {
	entry := `{"name": "hungry", "image": "box", "stopTimeout": 1, "command": ` + strings.Replace(hungry, "sh -c", "trap exit TERM; sh -c", 1) + `}`
	wantHungry(t, m.Workspace(`{"name": "shop", "services": [`+entry+`]}`))
}
