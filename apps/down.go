package apps

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

type downInput struct {
	Target
	Applications []string `json:"applications,omitempty" arg:"APP" complete:"apps" jsonschema:"stop only these"`
}

func (s *Service) downCommand() *command.Command {
	return command.New(command.Spec{
		Name: "stop_workspace", Shell: "apps down", TopLevel: true,
		Summary:     "Stop a workspace's apps",
		Description: "Returns when every process is gone. Ports, logs and volumes are kept. Safe to repeat.",
		Examples:    []string{"berth down", "berth down worker"},
		Risk:        command.Write, Audience: command.Anyone, Toolset: command.Orchestration, Urgent: true,
		Routes: []command.Route{
			{Method: http.MethodPost, Path: workspaceRoute + "/stop"},
			{Method: http.MethodPost, Path: applicationsRoute + "/stop"},
		},
	}, s.down, Show)
}

func (s *Service) downAllCommand() *command.Command {
	return command.New(command.Spec{
		Name: "stop_all_workspaces", Shell: "apps down --all", TopLevel: true,
		Summary:  "Stop the apps of every workspace",
		Examples: []string{"berth down --all"},
		Risk:     command.Write,
	}, s.downAll, func(v *command.View, stopped []Workspace) {
		for _, w := range stopped {
			showHeading(v, w)
			showWarnings(v, w.Warnings)
		}
		if len(stopped) == 0 {
			v.Say("Nothing was running.")
		}
	})
}

func (s *Service) down(ctx context.Context, call *command.Call, in downInput) (Workspace, error) {
	place, err := s.Locate(ctx, call, in.Target)
	if err != nil {
		return Workspace{}, err
	}
	if len(in.Applications) > 0 {
		w, err := s.statusKnowing(ctx, place, in.Applications)
		if err != nil {
			return w, err
		}
		if in.Applications, err = appsNamed(in.Applications, w.names()); err != nil {
			return w, err
		}
	}
	waiting, cancel := call.Waiting(ctx)
	defer cancel()
	defer s.reportStops(waiting, call, place.ID)()
	w, err := s.stop(waiting, place, in.Applications)
	return w, s.interrupted(ctx, place, err, "the stop goes on; run the command again to wait for it")
}

func (s *Service) stop(ctx context.Context, place Place, apps []string) (Workspace, error) {
	snapshot, err := s.Supervisor(place.ID).Down(ctx, apps)
	switch {
	case errors.Is(err, db.ErrNotFound), err == nil && len(snapshot.Applications) == 0: // It was never started.
		return s.Status(ctx, place)
	case err != nil:
		return Workspace{}, err
	case snapshot.Culprit != nil:
		return Workspace{}, command.Errorf(command.CommandFailed, "%s", blame(*snapshot.Culprit)).WithHint("end it by hand, then run berth down")
	}
	w := workspaceOf(snapshot)
	if s.Supervisor(place.ID).Unswept() {
		w.Warnings = []Warning{{"the Docker engine did not answer, and may still hold its containers", "run berth down again once it does"}}
	}
	return w, nil
}

// downAll returns the workspaces that were not stopped already.
func (s *Service) downAll(ctx context.Context, call *command.Call, _ struct{}) ([]Workspace, error) {
	all, err := s.List(ctx)
	if err != nil {
		return nil, err
	}
	stopped := make([]Workspace, len(all))
	var running []string
	var stops errgroup.Group
	for i, before := range all {
		if before.State != Stopped {
			running = append(running, before.ID)
		}
		stops.Go(func() error {
			after, err := s.stop(ctx, Place{before.ID, before.WorktreePath}, nil)
			if before.State != Stopped || s.Supervisor(before.ID).Unswept() {
				stopped[i] = after
			}
			return err
		})
	}
	defer s.reportStops(ctx, call, running...)()
	err = stops.Wait()
	return slices.DeleteFunc(stopped, func(w Workspace) bool { return w.ID == "" }), err
}
