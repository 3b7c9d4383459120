package adopt_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/berth/berth/apps/adopt"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/internal/berthtest"
)

var update = flag.Bool("update", false, "rewrite the last section of each file in testdata")

// secret is in every value that must stay out of a manifest and its notes.
const secret = "hunter2"

func TestMain(m *testing.M) {
	berthtest.SeedProperties()
	m.Run()
}

func newRoot(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	berthtest.Must(t, err)
	return filepath.Join(dir, "shop")
}

func write(t *testing.T, root, name, text string) {
	path := filepath.Join(root, name)
	berthtest.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	berthtest.Must(t, os.WriteFile(path, []byte(text), 0o600))
}

// outcome is the manifest and the notes, or the error.
func outcome(t *testing.T, root string) string {
	env := slices.Concat(os.Environ(), berthtest.Isolation(filepath.Join(root, "state")), []string{"FROM_SHELL=" + secret})
	result, err := adopt.Draft(t.Context(), root, env, nil)
	if err != nil {
		return "error: " + err.Error() + "\n"
	}
	for _, note := range result.Notes {
		result.Text += "note: " + note + "\n"
	}
	return result.Text
}

// Each file of testdata is a project, and then what berth init makes of it.
func TestProjects(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	berthtest.Must(t, err)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			if strings.HasPrefix(filepath.Base(path), "compose") {
				berthtest.Need(t, "docker-compose")
			}
			archive, err := txtar.ParseFile(path)
			berthtest.Must(t, err)
			files, want := archive.Files[:len(archive.Files)-1], &archive.Files[len(archive.Files)-1]
			plain, windows := newRoot(t), newRoot(t)
			for _, file := range files {
				write(t, plain, file.Name, string(file.Data))
				write(t, windows, file.Name, "\ufeff"+strings.ReplaceAll(string(file.Data), "\n", "\r\n"))
			}
			got := outcome(t, plain)
			if *update {
				want.Data = []byte(got)
				berthtest.Must(t, os.WriteFile(path, txtar.Format(archive), 0o644))
			}
			if got != string(want.Data) || strings.Contains(got, secret) {
				t.Errorf("got:\n%s", got)
			}
			if other := outcome(t, windows); other != got {
				t.Errorf("with a BOM and CRLF:\n%s", other)
			}
		})
	}
}

func TestAnyCommandLineGivesAValidManifest(t *testing.T) {
	root := newRoot(t)
	write(t, root, "package.json", `{"scripts": {"dev": "vite", "loop": "npm run loop", "fixed": "PORT=4000 node a.js",
		"both": "concurrently npm:dev 'npm run fixed'", "piped": "vite | cat", "none": "# nothing"}}`)
	words := strings.Fields(`npm yarn run dev loop fixed both piped none -- vite next rails server manage.py runserver concurrently run-p exec env cd
		.. web && ; | & > 2>&1 # ' " \ $PORT ${PORT:-80} PORT=1 A=$B A= --port -p 3000 0:8000 --prefix -w $(a) * ~ '' é`)
	rapid.Check(t, func(rt *rapid.T) {
		line := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 6).Draw(rt, "words"), " ")
		write(t, root, "Procfile", "first: true\nweb: "+line+"\nrelease: "+line)
		result, err := adopt.Draft(t.Context(), root, nil, nil)
		if m, report := manifest.Parse(root, result.Text); m == nil {
			rt.Fatalf("%q gives %v, %v", line, err, report.Faults)
		}
	})
}
