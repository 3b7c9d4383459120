// Package timeline reads and shows what has happened: apps' changes of state,
// the writes of agents and of the operator, and pages' audit events.
package timeline

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/berth/berth/db"
)

// pageBytes leaves room for MCP, which sends a result twice, once escaped.
const pageBytes = 320 << 10

// Event is an event as users see it.
type Event struct {
	ID          int64           `json:"id"`
	Time        time.Time       `json:"time"`
	WorkspaceID string          `json:"workspaceId"`
	Application string          `json:"application"`
	Kind        string          `json:"kind"`
	Category    string          `json:"category,omitempty"`
	Source      string          `json:"source"`
	Action      string          `json:"action"`
	Outcome     string          `json:"outcome"`
	Details     json.RawMessage `json:"details"`
	// Workspace is the workspace's name, where events of several are listed.
	Workspace string `json:"workspace,omitempty"`
}

// Page is a run of events, by id.
type Page struct {
	WorkspaceID string  `json:"workspaceId"`
	Events      []Event `json:"events"`
	// Cursor is the id after which a reader goes on.
	Cursor int64 `json:"cursor"`
	// Truncated says that more events match: older ones if the newest were
	// asked for, and otherwise later ones.
	Truncated bool `json:"truncated"`
}

// Read returns the events that the filter picks. A Before of 0 sets no bound.
func Read(ctx context.Context, store *db.DB, filter db.EventFilter) (Page, error) {
	last, err := store.LastEventID(ctx)
	if err != nil {
		return Page{}, err
	}
	if filter.Before == 0 || filter.Before > last {
		filter.Before = last + 1 // What is recorded meanwhile lies after the cursor.
	}
	page := Page{WorkspaceID: filter.WorkspaceID, Events: []Event{}, Cursor: max(filter.Before-1, filter.After)}
	if page.Cursor == filter.After {
		return page, nil
	}
	wanted := filter.Limit
	filter.Limit++
	rows, err := store.Events(ctx, filter)
	if err != nil {
		return Page{}, err
	}
	size := 0
	for _, row := range rows {
		event := Event{
			ID: row.ID, Time: row.Time, WorkspaceID: row.WorkspaceID, Application: row.Application, Kind: row.Kind,
			Category: row.Category, Source: row.Source, Action: row.Action, Outcome: row.Outcome, Details: json.RawMessage(row.Details),
		}
		encoded, err := json.Marshal(event)
		if err != nil {
			return Page{}, err
		}
		if size += len(encoded); size > pageBytes || len(page.Events) == wanted {
			page.Truncated = true
			break
		}
		page.Events = append(page.Events, event)
	}
	if filter.NewestFirst {
		slices.Reverse(page.Events)
	} else if page.Truncated {
		page.Cursor = filter.After
		if n := len(page.Events); n > 0 {
			page.Cursor = page.Events[n-1].ID
		}
	}
	if filter.WorkspaceID == "" {
		err = nameWorkspaces(ctx, store, page.Events)
	}
	return page, err
}

func nameWorkspaces(ctx context.Context, store *db.DB, events []Event) error {
	all, err := store.Workspaces(ctx)
	for i := range events {
		if n := slices.IndexFunc(all, func(w db.Workspace) bool { return w.ID == events[i].WorkspaceID }); n >= 0 {
			events[i].Workspace = all[n].Name
		}
	}
	return err
}
