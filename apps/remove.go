package apps

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"strings"

	"github.com/berth/berth/apps/container"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

type removeInput struct {
	Target
	volumesChoice
}

type volumesChoice struct {
	Volumes bool `json:"volumes,omitempty" flag:"volumes" jsonschema:"also delete the containers' volumes, with their data"`
}

// Removed is a workspace that berth has forgotten.
type Removed struct {
	WorkspaceID    string    `json:"workspaceId"`
	Name           string    `json:"name"`
	Path           string    `json:"path"`
	KeptVolumes    []string  `json:"keptVolumes"`
	RemovedVolumes []string  `json:"removedVolumes"`
	Warnings       []Warning `json:"warnings,omitempty"`
}

func (s *Service) removeCommand() *command.Command {
	return command.New(command.Spec{
		Name: "remove_workspace", Shell: "apps remove",
		Summary:     "Stop a workspace and forget it",
		Description: "Frees its ports and deletes its logs. Its folder is not touched.",
		Examples:    []string{"berth apps remove", "berth apps remove -w shop-fix-login --volumes"},
		Risk:        command.Destructive, Reloads: true,
	}, func(ctx context.Context, call *command.Call, in removeInput) (Removed, error) {
		place, err := s.locate(ctx, call, in.WorkspaceID)
		if err != nil {
			return Removed{}, err
		}
		return s.Remove(ctx, call, place, in.Volumes)
	}, showRemoved)
}

func (s *Service) pruneCommand() *command.Command {
	return command.New(command.Spec{
		Name: "prune_workspaces", Shell: "apps prune",
		Summary:  "Forget the workspaces whose folders are gone",
		Examples: []string{"berth apps prune --volumes"},
		Risk:     command.Destructive, Reloads: true,
	}, s.prune, func(v *command.View, pruned []Removed) {
		for _, removed := range pruned {
			showRemoved(v, removed)
		}
		if len(pruned) == 0 {
			v.Say("Every workspace still has its folder.")
		}
	})
}

func (s *Service) prune(ctx context.Context, call *command.Call, in volumesChoice) ([]Removed, error) {
	all, err := s.store.Workspaces(ctx)
	if err != nil {
		return nil, err
	}
	pruned := []Removed{}
	for _, w := range all {
		if _, err := os.Stat(w.Path); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		removed, err := s.Remove(ctx, call, Place{w.ID, w.Path}, in.Volumes)
		if err != nil {
			return nil, err
		}
		pruned = append(pruned, removed)
	}
	return pruned, nil
}

// Remove stops a workspace, and forgets all about it but its volumes.
func (s *Service) Remove(ctx context.Context, call *command.Call, place Place, volumesToo bool) (Removed, error) {
	stored, err := s.store.Workspace(ctx, place.ID)
	if errors.Is(err, db.ErrNotFound) {
		return Removed{}, command.Errorf(command.NotFound, "berth keeps nothing for %s", place.Root).WithHint("berth apps list shows the workspaces")
	} else if err != nil {
		return Removed{}, err
	}
	if _, err := s.stop(ctx, place, nil); err != nil {
		return Removed{}, err
	}
	if _, noClient := s.engine(call, stored); noClient == nil && s.Supervisor(place.ID).Unswept() {
		return Removed{}, command.Errorf(command.Unavailable, "the Docker engine did not answer, and may still hold containers of %s", stored.Name).
			WithHint("start the engine, and run the command again")
	}
	removed := Removed{WorkspaceID: stored.ID, Name: stored.Name, Path: stored.Path, KeptVolumes: []string{}, RemovedVolumes: []string{}}
	if err := s.settleVolumes(ctx, call, stored, volumesToo, &removed); err != nil && volumesToo {
		return Removed{}, err
	} else if err != nil {
		removed.Warnings = []Warning{{Message: "its volumes are kept, but cannot be listed: " + err.Error()}}
	}
	if err := s.store.DeleteWorkspace(ctx, place.ID); err != nil {
		return Removed{}, err
	}
	return removed, errors.Join(os.RemoveAll(s.home.Logs(place.ID)), os.RemoveAll(s.home.Metrics(place.ID)),
		os.RemoveAll(s.home.Desktop(place.ID)), os.RemoveAll(s.home.Supervisor(place.ID)))
}

func (s *Service) settleVolumes(ctx context.Context, call *command.Call, w db.Workspace, remove bool, result *Removed) error {
	if used, err := s.Supervisor(w.ID).UsedContainers(ctx); !used || err != nil {
		return err
	}
	engine, err := s.engine(call, w)
	if err != nil {
		return err
	}
	settle, list := engine.Volumes, &result.KeptVolumes
	if remove {
		settle, list = engine.RemoveVolumes, &result.RemovedVolumes
	}
	volumes, err := settle(ctx)
	*list = append(*list, volumes...)
	return err
}

func (s *Service) engine(call *command.Call, w db.Workspace) (*container.Engine, error) {
	return container.Find(call.Env, s.home, w, (*exec.Cmd).Run)
}

func showRemoved(v *command.View, removed Removed) {
	v.Say("Removed %s (%s).", removed.Name, removed.Path)
	if len(removed.RemovedVolumes) > 0 {
		v.Say("Deleted its volumes: %s", strings.Join(removed.RemovedVolumes, " "))
	}
	if len(removed.KeptVolumes) > 0 {
		v.Say("Kept its volumes, which docker volume rm deletes: %s", strings.Join(removed.KeptVolumes, " "))
	}
	showWarnings(v, removed.Warnings)
}
