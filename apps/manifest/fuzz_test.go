package manifest_test

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"github.com/berth/berth/apps/manifest"
)

func FuzzManifest(f *testing.F) {
	f.Add(example())
	f.Add(with("dotnet", `"run": {"project": "a.csproj", "arguments": "-c x"}, "sdk": 10.0, "NAME": "caf\u00e9"`))
	f.Add(with("docker", `"volumes": ["data:/d", "./conf:/c:ro"], "ports": [{"variable": "A", "healthCheck": "up?a=1"}]`))
	for text := range faulty {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, report := manifest.Parse(nowhere, text)
		if (m == nil) != (len(report.Faults) > 0) {
			t.Fatalf("got %+v with the faults %v", m, report.Faults)
		}
		for _, problem := range slices.Concat(report.Faults, report.Warnings) {
			if problem.Message == "" || problem.Line > 1+strings.Count(text, "\n") {
				t.Fatalf("%v is at no line of the text", problem)
			}
			if strings.HasPrefix(problem.Message, "is not valid JSON") && json.Valid([]byte(text)) {
				t.Fatalf("valid JSON gives %v", problem)
			}
		}
		checkValueStaysOutOfReport(t, text)
		if m != nil {
			checkLaunchable(t, m)
			checkAgainstPlainJSON(t, text, m)
		}
	})
}

func checkValueStaysOutOfReport(t *testing.T, rest string) {
	const secret = "hunter2"
	for _, opening := range []string{`"`, "'", ""} {
		_, report := manifest.Parse(nowhere, process(`"environment": {"A": `+opening+secret+rest+opening+`}`))
		if encoded, _ := json.Marshal(report); strings.Contains(string(encoded), secret) && !strings.Contains(rest, secret) {
			t.Fatalf("the report quotes a variable's value: %s", encoded)
		}
	}
}

func checkLaunchable(t *testing.T, m *manifest.Manifest) {
	for i, app := range m.Apps {
		if app.Name == "" || strings.HasPrefix(app.Image, "-") || app.Image == "" && (len(app.Command) == 0 || app.Command[0] == "") {
			t.Fatalf("%+v cannot be launched", app)
		}
		if slices.ContainsFunc(m.Apps[:i], func(other manifest.App) bool { return manifest.SameName(app.Name, other.Name) }) {
			t.Fatalf("two apps are named %q", app.Name)
		}
		for _, path := range append([]string{app.Path}, app.EnvironmentFiles...) {
			if !filepath.IsLocal(path) {
				t.Fatalf("%q is outside the workspace", path)
			}
		}
		passed := slices.Concat(app.Command, app.Install, []string{app.Name, app.Image})
		for name, value := range app.Environment {
			passed = append(passed, name, value)
		}
		if strings.Contains(strings.Join(passed, ""), "\x00") {
			t.Fatalf("%q cannot be passed to a program", passed)
		}
	}
	started := map[string]bool{}
	for range m.Apps {
		for _, app := range m.Apps {
			if !slices.ContainsFunc(app.DependsOn, func(name string) bool { return !started[name] }) {
				started[app.Name] = true
			}
		}
	}
	if len(started) != len(m.Apps) {
		t.Fatalf("only %v of %+v can ever start", started, m.Apps)
	}
}

// checkAgainstPlainJSON reads text again without its comments and extra commas.
func checkAgainstPlainJSON(t *testing.T, text string, m *manifest.Manifest) {
	plain, _ := hujson.Standardize([]byte(text + "\n"))
	if again, report := manifest.Parse(nowhere, string(plain)); !reflect.DeepEqual(again, m) {
		t.Fatalf("%s gives %+v, %v; want %+v", plain, again, report.Faults, m)
	}
	// With raw members, the last of a repeated key replaces the others.
	var root struct{ Name, Applications, DesktopApplications, Services, Docker, Dotnet json.RawMessage }
	if err := json.Unmarshal(plain, &root); err != nil {
		return // It nests deeper than encoding/json goes.
	}
	names := []json.RawMessage{root.Name}
	for _, section := range []json.RawMessage{root.Applications, root.DesktopApplications, root.Services, root.Docker, root.Dotnet} {
		var entries []struct{ Name json.RawMessage }
		_ = json.Unmarshal(section, &entries) // It may be absent.
		for _, entry := range entries {
			names = append(names, entry.Name)
		}
	}
	got, want := []string{m.Name}, make([]string, len(names))
	for i, name := range names {
		_ = json.Unmarshal(name, &want[i]) // One that is no string stays empty, and differs.
	}
	for _, app := range m.Apps {
		got = append(got, app.Name)
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Fatalf("the names are %q; encoding/json finds %q", got, want)
	}
}
