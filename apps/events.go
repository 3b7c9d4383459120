package apps

import (
	"context"
	"net/http"
	"slices"

	"github.com/berth/berth/apps/timeline"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

const (
	defaultEvents = 50
	mostEvents    = 1000
)

type eventsInput struct {
	Target
	Application string `json:"application,omitempty" arg:"APP" complete:"apps" jsonschema:"only this application's events"`
	Kind        string `json:"kind,omitempty" flag:"kind" choices:"state,command,audit" jsonschema:"only state, command or audit events"`
	Limit       *int   `json:"limit,omitempty" flag:"limit,n" range:"0,1000" jsonschema:"how many events; 50 by default"`
	After       *int64 `json:"after,omitempty" flag:"after" jsonschema:"the cursor of an earlier result: only what came later"`
	Before      int64  `json:"before,omitempty" flag:"before" jsonschema:"only events older than this id"`
	All         bool   `json:"all,omitempty" flag:"all" only:"operator" jsonschema:"the events of every workspace, and the writes that concern none"`
}

func (s *Service) eventsCommand() *command.Command {
	events := command.New(command.Spec{
		Name: "list_events", Shell: "apps events",
		Summary:  "Show the newest starts, crashes, health changes, writes and browser events",
		Examples: []string{"berth apps events", "berth apps events web --kind audit -f", "berth apps events --all -n 200"},
		Risk:     command.Read, Audience: command.Anyone, Toolset: command.Orchestration,
		Routes: []command.Route{
			{Method: http.MethodGet, Path: workspaceRoute + "/events"},
			{Method: http.MethodGet, Path: workspaceRoute + "/events/stream", Follow: true},
		},
	}, s.events, timeline.ShowPage)
	return command.WithFollow(events, s.followEvents, timeline.ShowEvent)
}

func (s *Service) events(ctx context.Context, call *command.Call, in eventsInput) (timeline.Page, error) {
	filter, err := s.eventFilter(ctx, call, in)
	if err != nil {
		return timeline.Page{}, err
	}
	return timeline.Read(ctx, s.store, filter)
}

func (s *Service) followEvents(ctx context.Context, call *command.Call, in eventsInput, emit func(timeline.Event) error) error {
	filter, err := s.eventFilter(ctx, call, in)
	for err == nil {
		var page timeline.Page
		if page, err = timeline.Read(ctx, s.store, filter); err != nil {
			break
		}
		for _, event := range page.Events {
			if err := emit(event); err != nil {
				return err
			}
		}
		filter.After, filter.NewestFirst, filter.Limit = page.Cursor, false, mostEvents
		if !page.Truncated {
			err = pause(ctx, watchInterval)
		}
	}
	return err
}

func (s *Service) eventFilter(ctx context.Context, call *command.Call, in eventsInput) (db.EventFilter, error) {
	filter := db.EventFilter{Application: in.Application, Kind: in.Kind, Before: in.Before, NewestFirst: true, Limit: defaultEvents}
	if !slices.Contains([]string{"", db.StateEvent, db.CommandEvent, db.AuditEvent}, in.Kind) {
		return filter, command.Errorf(command.InvalidArguments, `argument "kind" must be state, command or audit`)
	}
	if in.Limit != nil {
		filter.Limit = *in.Limit
	}
	if in.After != nil {
		filter.After, filter.NewestFirst = *in.After, false
	}
	if in.All {
		return filter, nil
	}
	place, err := s.Locate(ctx, call, in.Target)
	if err != nil {
		return filter, err
	}
	filter.WorkspaceID = place.ID
	s.Supervisor(place.ID).Save(ctx)
	if in.Application == "" {
		return filter, nil
	}
	w, err := s.Status(ctx, place)
	if err == nil {
		filter.Application, err = appNamed(in.Application, w.names())
	}
	return filter, err
}
