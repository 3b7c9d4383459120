package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/berthtest"
)

const module = "github.com/berth/berth"

// mayImport lists what each top-level package may import of ours. What those
// may import, it may too.
var mayImport = map[string][]string{
	"main":       {"internal"},
	"internal":   {"cli", "doctor"},
	"doctor":     {"serve"},
	"cli":        {"serve", "profiles"},
	"serve":      {"proxy", "github", "hosts"},
	"profiles":   {"github", "hosts"},
	"github":     {"repos", "secret"},
	"hosts":      {"repos", "secret"},
	"repos":      {"apps"},
	"proxy":      {"apps"},
	"apps":       {"xvfb", "command", "daemon"},
	"secret":     {"command"},
	"command":    {"db", "redact"},
	"db":         {"migrations", "home"},
	"daemon":     {"home"},
	"xvfb":       {"home"},
	"redact":     {},
	"home":       {},
	"migrations": {},
}

// soleUser names the one package that may use each of these libraries.
var soleUser = map[string]string{
	"github.com/urfave/cli":       "cli",
	"github.com/mark3labs/mcp-go": "serve",
	"modernc.org/sqlite":          "db",
}

func reaches(from, to string) bool {
	return from == to || slices.ContainsFunc(mayImport[from], func(next string) bool { return reaches(next, to) })
}

func topLevel(path string) string {
	top, _, _ := strings.Cut(strings.TrimPrefix(path, module+"/"), "/")
	if path == module {
		return "main"
	}
	return top
}

func TestImportsRunOneWay(t *testing.T) {
	listing, err := exec.Command("go", "list", "-buildvcs=false", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".").Output()
	berthtest.Must(t, err)
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		if !strings.HasPrefix(paths[0], module) {
			continue
		}
		from := topLevel(paths[0])
		if _, known := mayImport[from]; !known {
			t.Errorf("%s has no place in the order of imports", paths[0])
		}
		for _, imported := range paths[1:] {
			allowed := imported != "C" && (!strings.HasPrefix(imported, module) || reaches(from, topLevel(imported)))
			for library, user := range soleUser {
				allowed = allowed && (from == user || !strings.HasPrefix(imported, library))
			}
			if !allowed {
				t.Errorf("%s may not import %s", paths[0], imported)
			}
		}
	}
}
