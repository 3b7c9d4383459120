package supervisor

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// UpCommand is the command that starts one app. It is safe to paste, whatever the name.
func UpCommand(app string) string {
	word, _ := syntax.Quote(app, syntax.LangBash) // Only a NUL fails, and no name has one.
	if strings.HasPrefix(app, "-") {
		word = "-- " + word
	}
	return "berth up " + word
}

// nameInHint is for an app without autostart, which a bare berth up passes over.
// Hints are written where that is not known.
func (a *Application) nameInHint() {
	if named := UpCommand(a.Name); !strings.Contains(a.Hint, named) {
		a.Hint = strings.Replace(a.Hint, "berth up", named, 1)
	}
}
