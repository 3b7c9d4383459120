package apps

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
)

// Show lays out a workspace.
func Show(v *command.View, w Workspace) {
	showHeading(v, w)
	if len(w.Applications) > 0 {
		v.Table("APP", "STATE", "PID", "URL")
	}
	for _, app := range w.Applications {
		pid := "-"
		if app.PID != nil {
			pid = strconv.Itoa(*app.PID)
		}
		v.Row(command.Plain.Of(app.Name), stateText(app.State), command.Faint.Of(pid), command.Plain.Of(urlsOf(app)))
	}
	for _, app := range troubledApps(w.Applications) {
		v.Line(command.Bad.Of(blame(app)))
		showHint(v, app.Hint)
	}
	showWarnings(v, w.Warnings)
}

func showHeading(v *command.View, w Workspace) {
	v.Line(command.Strong.Of(w.Name), command.Plain.Of("  "), stateText(w.State), command.Faint.Of("  "+w.WorktreePath))
}

func showWorkspaces(v *command.View, all []Workspace) {
	if len(all) == 0 {
		v.Say("No workspaces yet. Run berth up in a folder that has an agent-up.json.")
		return
	}
	v.Table("NAME", "STATE", "APPS", "BRANCH", "PATH")
	for _, w := range all {
		up := 0
		for _, app := range w.Applications {
			if app.State.Up() {
				up++
			}
		}
		v.Row(command.Plain.Of(w.Name), stateText(w.State), command.Plain.Of(fmt.Sprintf("%d/%d", up, len(w.Applications))),
			command.Plain.Of(w.Branch), command.Faint.Of(w.WorktreePath))
	}
	for _, w := range all {
		showWarnings(v, w.Warnings)
	}
}

func showWarnings(v *command.View, warnings []Warning) {
	for _, warning := range warnings {
		v.Warn(warning.String())
	}
}

func showHint(v *command.View, hint string) {
	if hint != "" {
		v.Line(command.Faint.Of("  hint: "), command.Plain.Of(hint))
	}
}

func (w Warning) String() string {
	if w.Hint == "" {
		return w.Message
	}
	return w.Message + " (" + w.Hint + ")"
}

func urlsOf(app supervisor.Application) string {
	var urls []string
	for _, port := range app.AllocatedPorts {
		if port.URL != "" {
			urls = append(urls, port.URL)
		}
	}
	return strings.Join(urls, " ")
}

// stateText serves for workspaces and apps, whose states share most names.
func stateText[S ~string](state S) command.Text {
	tone := command.Caution
	switch supervisor.State(state) {
	case supervisor.Running, supervisor.Completed:
		tone = command.Good
	case supervisor.Failed:
		tone = command.Bad
	case supervisor.Stopped:
		tone = command.Faint
	}
	return tone.Of(string(state))
}
