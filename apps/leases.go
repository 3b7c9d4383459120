package apps

import (
	"context"
	"strconv"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/command"
)

// Lease is a port that belongs to an app, whether or not the app runs.
type Lease struct {
	Port        int    `json:"port"`
	WorkspaceID string `json:"workspaceId"`
	Workspace   string `json:"workspace"`
	Application string `json:"application"`
	Variable    string `json:"variable"`
	InUse       bool   `json:"inUse"`
}

func (s *Service) portsCommand() *command.Command {
	return command.New(command.Spec{
		Name: "list_ports", Shell: "ports list",
		Summary:  "List the ports that workspaces have leased",
		Examples: []string{"berth ports list"},
		Risk:     command.Read,
	}, s.leases, showLeases)
}

func (s *Service) leases(ctx context.Context, _ *command.Call, _ struct{}) ([]Lease, error) {
	workspaces, err := s.store.Workspaces(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := s.store.AllLeases(ctx)
	leases := []Lease{}
	for _, w := range workspaces {
		for _, row := range rows {
			if row.WorkspaceID != w.ID {
				continue
			}
			lease := Lease{Port: row.Port, WorkspaceID: w.ID, Workspace: w.Name, Application: row.Application, InUse: !ports.Free(row.Port)}
			if manifest.IsVariable(row.Name) {
				lease.Variable = row.Name
			}
			leases = append(leases, lease)
		}
	}
	return leases, err
}

func showLeases(v *command.View, leases []Lease) {
	if len(leases) == 0 {
		v.Say("No ports are leased.")
		return
	}
	v.Table("PORT", "WORKSPACE", "APP", "VARIABLE", "STATE")
	for _, l := range leases {
		state := command.Faint.Of("free")
		if l.InUse {
			state = command.Good.Of("in use")
		}
		v.Row(command.Plain.Of(strconv.Itoa(l.Port)), command.Plain.Of(l.Workspace), command.Plain.Of(l.Application), command.Plain.Of(l.Variable), state)
	}
}
