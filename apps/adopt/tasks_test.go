package adopt_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth/berth/apps/adopt"
	"github.com/berth/berth/apps/envfile"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/internal/berthtest"
)

// taskOf gives a function that runs, in any folder, a task of the manifest for root.
func taskOf(t *testing.T, root, name string) func(dir string, env ...string) error {
	isolated := slices.Concat(os.Environ(), berthtest.Isolation(filepath.Join(root, "state")))
	result, err := adopt.Draft(t.Context(), root, isolated, nil)
	berthtest.Must(t, err)
	m, _ := manifest.Parse(root, result.Text)
	args := m.Apps[slices.IndexFunc(m.Apps, func(app manifest.App) bool { return app.Name == name })].Command
	return func(dir string, env ...string) error {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir, cmd.Env = dir, slices.Concat(isolated, env)
		return cmd.Run()
	}
}

func TestATaskHandsOnAnyValue(t *testing.T) {
	const fallback = "{\"it's\": `id`}"
	root := newRoot(t)
	write(t, root, ".env", "GIVEN=1\n")
	write(t, root, "process-compose.yaml", "processes:\n  web:\n    command: serve\n    environment:\n      - |-\n        VALUE=${GIVEN:-"+fallback+"}\n")
	run := taskOf(t, root, "web-env")
	pieces := []string{"`", `"`, "'", `\`, "\n", "$(id)", "=", "#", " ", "n", "C:", "&", "%s", "é"}
	rapid.Check(t, func(rt *rapid.T) {
		given := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 5).Draw(rt, "pieces"), "")
		want := envfile.Var{Name: "VALUE", Value: given}
		if given == "" {
			want.Value = fallback
		}
		berthtest.Must(t, run(root, "GIVEN="+given))
		if got, err := envfile.Read(filepath.Join(root, ".berth/.env.web-env")); !slices.Equal(got, []envfile.Var{want}) {
			rt.Fatalf("%q gives %q, %v", given, got, err)
		}
	})
}

func TestANewCloneGetsEmptyEnvFilesButNoEmptyKey(t *testing.T) {
	berthtest.Need(t, "docker-compose")
	root, clone := newRoot(t), t.TempDir()
	envFiles := []string{"-n.vars", "my app/it's $(x).env"}
	for _, file := range append(envFiles, "envoy.key") {
		write(t, root, file, "A=1\n")
	}
	write(t, root, "compose.yaml", `
services:
  web: { image: box, env_file: [-n.vars, "my app/it's $$(x).env"], secrets: [key] }
secrets:
  key: { file: envoy.key }
`)
	berthtest.Must(t, taskOf(t, root, "copy-env")(clone))
	for _, file := range envFiles {
		_, err := os.Stat(filepath.Join(clone, file))
		berthtest.Must(t, err)
	}
	if _, err := os.Stat(filepath.Join(clone, "envoy.key")); err == nil {
		t.Error("the clone has an empty key")
	}
}
