package launch

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/berth/berth/apps/dnslabel"
	"github.com/berth/berth/apps/manifest"
)

// loopbackPort matches "localhost:5432", and "Host=localhost;Port=5432".
var loopbackPort = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[^\w.-])(?:localhost|127\.0\.0\.1|\[::1\])(?::|[; ]\s*port=)(\d+)\b`)
})

// Strays finds the values that point at a declared port's default number on this
// machine. berth never puts an app there, so whatever answers is another stack's.
// It names variables, never their values, which may hold passwords.
func Strays(root string, m *manifest.Manifest) (strays []manifest.Problem) {
	for i := range m.Apps {
		app := &m.Apps[i]
		declared, _ := readDeclared(root, app, nil) // A launch reports that.
		for _, name := range slices.Sorted(maps.Keys(declared)) {
			strays = appendStrays(strays, m, app, name, declared[name])
		}
		strays = appendStrays(strays, m, app, "the command", strings.Join(app.Command, " "))
	}
	return strays
}

func appendStrays(strays []manifest.Problem, m *manifest.Manifest, app *manifest.App, where, value string) []manifest.Problem {
	if !strings.ContainsAny(value, ":=") {
		return strays
	}
	seen := map[int]bool{}
	for _, match := range loopbackPort().FindAllStringSubmatch(value, -1) {
		number, _ := strconv.Atoi(match[1])
		if seen[number] || len(strays) == manifest.MaxProblems {
			continue
		}
		seen[number] = true
		owner, port := defaultOwner(m, app, number)
		if owner == nil || owner == app && app.Kind == manifest.Container {
			continue
		}
		strays = append(strays, manifest.Problem{
			Line:    app.Line,
			Key:     app.Key,
			Message: fmt.Sprintf("%.200s of %s points at localhost:%d, but %s runs on a port of this workspace's own", where, app.Name, number, owner.Name),
			Hint:    strayFix(app, owner, port),
		})
	}
	return strays
}

// defaultOwner finds the port whose default is number, preferring the app's own.
func defaultOwner(m *manifest.Manifest, app *manifest.App, number int) (owner *manifest.App, port manifest.Port) {
	for i := range m.Apps {
		for _, p := range m.Apps[i].Ports {
			if p.DefaultPort == number && number != 0 && (owner == nil || &m.Apps[i] == app) {
				owner, port = &m.Apps[i], p
			}
		}
	}
	return owner, port
}

func strayFix(app, owner *manifest.App, port manifest.Port) string {
	host := "localhost"
	if app.Kind == manifest.Container {
		if owner.Kind == manifest.Container {
			return fmt.Sprintf("containers reach each other by name: write %s:%d", dnslabel.Of(owner.Name, dnslabel.Max), port.DefaultPort)
		}
		host = "host.agent-up"
	}
	if port.Variable == "" {
		return fmt.Sprintf(`give that port a "variable", and write %s:{{VARIABLE}}`, host)
	}
	return fmt.Sprintf("write %s:{{%s}}", host, port.Variable)
}
