package apps

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/command"
)

const (
	// watchInterval is how often a follower looks for changes.
	watchInterval = 100 * time.Millisecond
	// askedAtOnce is how many supervisors a list waits for at a time.
	askedAtOnce = 8
)

// Change is a workspace as a change left it.
type Change struct {
	Workspace
	Removed bool `json:"removed,omitempty"`
}

func (s *Service) statusCommand() *command.Command {
	return command.New(command.Spec{
		Name: "get_workspace_status", Shell: "apps status", TopLevel: true,
		Summary:  "Show a workspace's apps, with their states and URLs",
		Examples: []string{"berth status", "berth status -w shop-fix-login --json"},
		Risk:     command.Read, Audience: command.Anyone, Toolset: command.Orchestration,
		Routes: []command.Route{
			{Method: http.MethodGet, Path: workspaceRoute},
			{Method: http.MethodGet, Path: workspaceRoute + "/applications", Member: "applications"},
		},
	}, s.statusOf, Show)
}

// statusOf returns the workspace that a call is about.
func (s *Service) statusOf(ctx context.Context, call *command.Call, target Target) (Workspace, error) {
	place, err := s.Locate(ctx, call, target)
	if err != nil {
		return Workspace{}, err
	}
	return s.Status(ctx, place)
}

func (s *Service) listCommand() *command.Command {
	list := command.New(command.Spec{
		Name: "list_workspaces", Shell: "apps list",
		Summary:  "List the workspaces on this machine",
		Examples: []string{"berth apps list", "berth apps list --follow --json"},
		Risk:     command.Read, Audience: command.Anyone, Toolset: command.Orchestration,
		Routes: []command.Route{
			{Method: http.MethodGet, Path: "/api/workspaces"},
			{Method: http.MethodGet, Path: "/api/workspaces/events", Follow: true},
		},
	}, func(ctx context.Context, _ *command.Call, _ struct{}) ([]Workspace, error) { return s.List(ctx) }, showWorkspaces)
	return command.WithFollow(list, s.followChanges, func(v *command.View, change Change) {
		if change.Removed {
			change.State = "Removed"
		}
		showHeading(v, change.Workspace)
	})
}

// List returns every workspace that berth has met, by name.
func (s *Service) List(ctx context.Context) ([]Workspace, error) {
	stored, err := s.store.Workspaces(ctx)
	if err != nil {
		return nil, err
	}
	all := make([]Workspace, len(stored))
	var questions errgroup.Group
	questions.SetLimit(askedAtOnce)
	for i, w := range stored {
		questions.Go(func() (err error) {
			all[i], err = s.Status(ctx, Place{w.ID, w.Path})
			return err
		})
	}
	return all, questions.Wait()
}

// followChanges emits every workspace, and then each one that changes.
func (s *Service) followChanges(ctx context.Context, _ *command.Call, _ struct{}, emit func(Change) error) error {
	var (
		seen string
		told map[string]Workspace
	)
	for {
		mark, err := s.changeMark(ctx)
		if err == nil && mark != seen {
			seen = mark
			told, err = s.emitChanges(ctx, told, emit)
		}
		if err != nil {
			return err
		}
		if err := pause(ctx, watchInterval); err != nil {
			return err
		}
	}
}

// changeMark differs after anything has happened. It wakes no supervisor, yet
// sees one die, which leaves no event.
func (s *Service) changeMark(ctx context.Context) (string, error) {
	lastEvent, err := s.store.LastChangeID(ctx)
	if err != nil {
		return "", err
	}
	stored, err := s.store.Workspaces(ctx)
	mark := fmt.Append(nil, lastEvent)
	for _, w := range stored {
		mark = fmt.Append(mark, w.ID, s.Supervisor(w.ID).Running())
	}
	return string(mark), err
}

func (s *Service) emitChanges(ctx context.Context, before map[string]Workspace, emit func(Change) error) (map[string]Workspace, error) {
	all, err := s.List(ctx)
	if err != nil {
		return nil, err
	}
	var changes []Change
	now := make(map[string]Workspace, len(all))
	for _, w := range all {
		if now[w.ID] = w; !reflect.DeepEqual(w, before[w.ID]) {
			changes = append(changes, Change{Workspace: w})
		}
	}
	for id, w := range before {
		if _, kept := now[id]; !kept {
			changes = append(changes, Change{Workspace: w, Removed: true})
		}
	}
	for _, change := range changes {
		if err := emit(change); err != nil {
			return nil, err
		}
	}
	return now, nil
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
