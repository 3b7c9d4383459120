package manifest_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/home"
	"github.com/berth/berth/internal/berthtest"
)

func TestMain(m *testing.M) {
	berthtest.SeedProperties()
	m.Run()
}

// nowhere is a root in which no path exists.
const nowhere = "/nonexistent"

// example is the manifest that the format's description opens with.
func example() string {
	_, text, _ := strings.Cut(manifest.Format, "```jsonc\n")
	text, _, _ = strings.Cut(text, "```")
	return text
}

// with is a manifest whose one entry has these further members, which override its own.
func with(section, members string) string {
	return fmt.Sprintf(`{"name": "shop", %q: [{"name": "a", "command": "run", "image": "i", %s}]}`, section, members)
}

func process(members string) string { return with("applications", members) }

func realTempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	berthtest.Must(t, err)
	return dir
}

func TestTheExampleHasNoProblem(t *testing.T) {
	root := realTempDir(t)
	berthtest.Must(t, os.Mkdir(filepath.Join(root, "web"), 0o700))
	if m, report := manifest.Parse(root, example()); m == nil || len(m.Apps) != 4 || report.Warnings != nil {
		t.Fatalf("got %+v, %v", m, report)
	}
}

func TestEntriesAreReadInFileOrderWithDefaults(t *testing.T) {
	m, report := manifest.Parse(nowhere, `{"name": "shop",
		"dotnet": [{"name": "Caf\u00e9", "path": "/", "sdk": 10.0, "run": {"project": "A B.csproj", "arguments": "-c 'x y'"}}],
		"desktopApplications": [{"name": "ui", "command": ["ui", 1.50], "install": " ", "path": null, "dependsOn": "CAFE\u0301", "window": {"width": 320}}],
		"docker": [{"name": "db", "image": "pg", "environment": {"N": 1e3, "ON": true}, "ports": [{"healthCheck": "up?a=1"}],
			"volumes": ["data:/d", "./conf:/c:ro", "/tmp"]}]}`)
	want := []manifest.App{
		{Name: "Café", Kind: manifest.Process, Line: 2, Key: "dotnet[0]", Dotnet: true, SDK: "10.0", Command: []string{"dotnet", "run", "--project", "A B.csproj", "-c", "x y"}},
		{Name: "ui", Kind: manifest.Desktop, Line: 3, Key: "desktopApplications[0]", Command: []string{"ui", "1.50"}, DependsOn: []string{"Café"}, Window: manifest.Window{Width: 320, Height: 800}},
		{
			Name: "db", Kind: manifest.Container, Line: 4, Key: "docker[0]", Image: "pg", Environment: map[string]string{"N": "1e3", "ON": "true"},
			Ports:   []manifest.Port{{Protocol: "http", HealthCheck: "/up?a=1"}},
			Volumes: []manifest.Volume{{Name: "data", Target: "/d"}, {HostPath: "./conf", Target: "/c", Options: "ro"}, {Target: "/tmp"}},
		},
	}
	for i := range want {
		app := &want[i]
		app.Path, app.Autostart, app.Restart, app.ReadyTimeout, app.StopTimeout = ".", true, manifest.RestartNo, 120*time.Second, 10*time.Second
	}
	if m == nil || !reflect.DeepEqual(m.Apps, want) {
		t.Fatalf("got %+v, %v\nwant %+v", m, report, want)
	}
}

// faulty maps manifests to their one fault.
var faulty = map[string]string{
	" \n":                        "agent-up.json: is empty",
	"null":                       ":1: must be an object",
	"{\n\"name\": \"a\"\n":       ":2: is not valid JSON",
	"{\n“name”: \"a\"}":          ":2: is not valid JSON at column 1",
	"{\"name\": \"a,\n\"b\": 1}": "a string runs past the end of its line",

	process(`"environment": {"A": "hunter2\d"}`):               "a string has a lone backslash",
	process(`"environment": {"A": hunter2}`):                   "a word is not in double quotes",
	process(`"environment": {"A=B": "1"}`):                     "environment.A=B: is not the name of a variable",
	process(`"environment": {"A": {}}`):                        "environment.A: must be a string, a number or a boolean",
	process(`"environment": {"A": "\u0000"}`):                  "cannot hold a NUL",
	process(`"name": " "`):                                     "name: cannot be empty",
	process(`"command": "# run"`):                              "names no program",
	process(`"command": ["run", null]`):                        "command[1]: cannot be null",
	process(`"command": "vite --port={{ PORT }}"`):             "has spaces in a placeholder",
	process(`"dependsOn": ["A"]`):                              "makes a cycle: a → a",
	process(`"once": "true"`):                                  "must be true or false",
	process(`"stopTimeout": 1e999`):                            "stopTimeout: must be from 0 to 86400",
	process(`"readyLog": "ready ("`):                           "missing closing )",
	process(`"path": "web/../.."`):                             "path: must be a path inside the workspace",
	process(`"environmentFiles": "/etc/environment"`):          "must be a path inside the workspace",
	process(`"ports": [{"defaultPort": 80.5}]`):                "must be a whole number",
	process(`"ports": [{"variable": "1A"}]`):                   "is not the name of a variable",
	process(`"ports": [{"variable": "A"}, {"variable": "A"}]`): "ports[1].variable: A already names another port",
	process(`"ports": [{"healthCheck": "//other/up"}]`):        "is not a path",
	with("services", `"image": "--privileged"`):                "is not the name of an image",
	with("services", `"volumes": ["C:\\data:/data"]`):          "is not a mount",
	with("services", `"volumes": ["~/data:/data"]`):            "is not expanded",
	with("desktopApplications", `"window": {"height": 239}`):   "must be from 240 to 2160",
}

func TestFaults(t *testing.T) {
	for text, want := range faulty {
		m, report := manifest.Parse(nowhere, text)
		if m != nil || len(report.Faults) != 1 || !strings.Contains(report.Faults[0].String(), want) || strings.Contains(fmt.Sprint(report), "hunter2") {
			t.Errorf("%s gives %v; want %q", text, report.Faults, want)
		}
	}
}

func TestLinksMayNotLeaveTheWorkspace(t *testing.T) {
	parent := realTempDir(t)
	root := filepath.Join(parent, "shop")
	berthtest.Must(t, os.MkdirAll(filepath.Join(root, "web"), 0o700))
	berthtest.Must(t, os.MkdirAll(filepath.Join(parent, "shop-other", "deep"), 0o700))
	for link, target := range map[string]string{"in": "web", "back": filepath.Join(root, "web"), "up": "..", "sibling": "../shop-other", "chain": "sibling"} {
		berthtest.Must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	for path, inside := range map[string]bool{"in": true, "back": true, "up/shop/web": true, "up": false, "sibling": false, "chain/deep": false} {
		for _, key := range []string{"path", "environmentFiles"} {
			if m, report := manifest.Parse(root, process(fmt.Sprintf("%q: %q", key, path))); (m != nil) != inside {
				t.Errorf("%s %q gives %v", key, path, report.Faults)
			}
		}
	}
}

func TestTheWayOfSavingMakesNoDifference(t *testing.T) {
	root := realTempDir(t)
	clean := strings.Replace(example(), "shop", "Café 😀", 1)
	reference, _ := manifest.Parse(root, clean)
	want, _ := json.Marshal(reference)
	key := regexp.MustCompile(`"[a-z]\w*":`)
	rapid.Check(t, func(t *rapid.T) {
		text := key.ReplaceAllStringFunc(clean, func(key string) string {
			comment := rapid.SampledFrom([]string{"", "\t", "/* \"a\": [ */", "// it's } \n"}).Draw(t, "comment")
			return comment + rapid.SampledFrom([]string{key, strings.ToUpper(key), strings.ToLower(key)}).Draw(t, "key")
		}) + "// the end"
		text = strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end"))
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		saved := rapid.SampledFrom([]string{text, "\ufeff" + text, little, big}).Draw(t, "encoding")
		if err := os.WriteFile(manifest.Path(root), []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		m, report := manifest.Load(root)
		if got, _ := json.Marshal(m); m == nil || !slices.Equal(got, want) {
			t.Fatalf("got %s, %v", got, report)
		}
	})
}

func TestASharedPortVariableReachesOnlyItsOwners(t *testing.T) {
	m := manifest.Manifest{Apps: []manifest.App{
		{Name: "a", Ports: []manifest.Port{{Variable: "PORT"}, {Variable: "ONLY"}}},
		{Name: "b", Ports: []manifest.Port{{}, {Variable: "PORT"}}},
		{Name: "c", Ports: []manifest.Port{{Variable: "PORT"}}},
	}}
	for app, index := range map[string]int{"a": 0, "b": 1, "c": 0, "other": -1, "": -1} {
		want := map[string]manifest.PortRef{"ONLY": {App: "a", Index: 1}}
		if index >= 0 {
			want["PORT"] = manifest.PortRef{App: app, Index: index}
		}
		if got := m.VisiblePorts(app); !maps.Equal(got, want) {
			t.Errorf("%q sees %v, want %v", app, got, want)
		}
	}
}

func TestExpandValue(t *testing.T) {
	for text, want := range map[string]string{
		"{{P}}:${P}:{{ P }}":      "7:7:7",
		`{"a":{"port":{{P}}}}`:    `{"a":{"port":7}}`,
		"$P ${HOME} {{.P}} {{P":   "$P ${HOME} {{.P}} {{P",
		"${OTHER:-${P}} {{{P}}}":  "${OTHER:-7} {7}",
		`{"a":{}}{{p}}{{P}}{{P}}`: `{"a":{}}{{p}}77`,
	} {
		if got := manifest.ExpandValue(text, map[string]int{"P": 7}); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestEachWorkspaceNamesItsOwnImage(t *testing.T) {
	m, report := manifest.Parse(nowhere, `{"name": "shop",
		"applications": [{"name": "build", "command": "docker build -t web:{{AGENT_UP_WORKSPACE_ID}} .", "once": true}],
		"services": [{"name": "web", "image": "web:{{AGENT_UP_WORKSPACE_ID}}"}]}`)
	if want := "web:" + home.Hash(nowhere); m == nil || report.Warnings != nil || m.Apps[0].Command[3] != want || m.Apps[1].Image != want {
		t.Fatalf("got %+v, %v", m, report)
	}
}

func TestAMissingPathIsAWarningUnlessATaskMayMakeIt(t *testing.T) {
	for once, want := range map[bool]int{false: 1, true: 0} {
		_, report := manifest.Parse(nowhere, fmt.Sprintf(`{"name": "shop", "applications": [{"name": "first", "command": "run", "once": %t},
			{"name": "web", "command": "run", "environmentFiles": ".env", "dependsOn": "first"}]}`, once))
		if len(report.Warnings) != want {
			t.Errorf("with once %t the warnings are %v", once, report.Warnings)
		}
	}
}
