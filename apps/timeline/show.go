package timeline

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

// longestDetails keeps an event to a line or two. JSON has the rest.
const longestDetails = 120

// ShowPage goes by time and not by id: a command is recorded when it ends, and
// reads best before what it caused.
func ShowPage(v *command.View, page Page) {
	if len(page.Events) == 0 {
		v.Say("No events.")
		return
	}
	slices.SortStableFunc(page.Events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	v.Table("TIME", "WHO", "WHAT", "DETAILS")
	for _, e := range page.Events {
		v.Row(e.when(), e.who(), e.what(), e.details())
	}
}

// ShowEvent shows an event as it is followed.
func ShowEvent(v *command.View, e Event) {
	who, gap := e.who(), command.Plain.Of("  ")
	who.Value = fmt.Sprintf("%-10s", who.Value)
	line := []command.Text{e.when(), gap, who, gap, e.what()}
	if details := e.details(); details.Value != "" {
		line = append(line, gap, details)
	}
	v.Line(line...)
}

func (e Event) when() command.Text { return command.Faint.Of(e.Time.Local().Format(time.Stamp)) }

// who never shows the source that a page claims, which could be "operator".
func (e Event) who() command.Text {
	name := e.Application
	switch e.Kind {
	case db.CommandEvent:
		name = e.Source
	case db.AuditEvent:
		name = "browser"
	}
	if e.Workspace != "" {
		name = e.Workspace + "/" + name
	}
	return command.Label.Of(oneLine(name))
}

func (e Event) what() command.Text {
	if e.Kind != db.StateEvent {
		switch text := oneLine(e.Action); e.Outcome {
		case "", "ok", "success":
			return command.Plain.Of(text)
		default:
			return command.Caution.Of(text + ": " + oneLine(e.Outcome))
		}
	}
	switch state := supervisor.State(e.Action); {
	case state == supervisor.Starting && e.Outcome != "ok":
		return command.Bad.Of("Restarting")
	case e.Outcome != "ok":
		return command.Bad.Of(e.Action)
	case state == supervisor.Running, state == supervisor.Completed:
		return command.Good.Of(e.Action)
	}
	return command.Plain.Of(e.Action)
}

func (e Event) details() command.Text {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(e.Details, &members) // Details are always an object.
	if e.Kind == db.StateEvent {
		var problem string
		_ = json.Unmarshal(members["error"], &problem) // Most have none.
		return command.Plain.Of(oneLine(problem))
	}
	if e.WorkspaceID != "" {
		delete(members, "workspaceId")
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		pairs = append(pairs, name+"="+string(members[name]))
	}
	return command.Faint.Of(command.Clip(oneLine(strings.Join(pairs, " ")), longestDetails))
}

// oneLine keeps a page's text from posing as a row of its own.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
