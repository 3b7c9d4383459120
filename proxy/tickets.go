package proxy

import (
	"context"
	"time"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

// Access is an unused ticket, or the browser session that a used one began.
type Access struct {
	ID          string    `json:"id"`
	Kind        string    `json:"kind"`
	WorkspaceID string    `json:"workspaceId"`
	Workspace   string    `json:"workspace"`
	Application string    `json:"application"`
	IssuedBy    string    `json:"issuedBy"`
	IssuedAt    time.Time `json:"issuedAt"`
	ExpiresAt   time.Time `json:"expiresAt"`
	Redeemed    bool      `json:"redeemed"`
}

type revokeInput struct {
	ID          string `json:"id,omitempty" arg:"ID" jsonschema:"revoke only this ticket"`
	WorkspaceID string `json:"workspaceId,omitempty" flag:"workspace,w" complete:"workspaces" jsonschema:"revoke only this workspace's tickets"`
}

func (s *Service) listCommand() *command.Command {
	return command.New(command.Spec{
		Name: "list_tickets", Shell: "tickets list",
		Summary:  "List the unused tickets, and the browser access that used ones gave",
		Examples: []string{"berth tickets list"},
		Risk:     command.Read,
	}, func(ctx context.Context, _ *command.Call, _ struct{}) ([]Access, error) {
		rows, err := s.store.Tickets(ctx)
		if err != nil {
			return nil, err
		}
		return s.describe(ctx, rows)
	}, showAccess)
}

func (s *Service) revokeCommand() *command.Command {
	return command.New(command.Spec{
		Name: "revoke_tickets", Shell: "tickets revoke",
		Summary:     "Revoke tickets, and the browser access that they gave",
		Description: "With no argument it revokes all of them. Their open streams are closed by the time it returns.",
		Examples:    []string{"berth tickets revoke", "berth tickets revoke -w shop-fix-login", "berth tickets revoke k3vq7d2mxa"},
		Risk:        command.Destructive, Reloads: true,
	}, s.revoke, func(v *command.View, revoked []Access) {
		if len(revoked) > 0 {
			v.Say("Revoked:")
		}
		showAccess(v, revoked)
	})
}

func (s *Service) revoke(ctx context.Context, call *command.Call, in revokeInput) (_ []Access, err error) {
	var place apps.Place
	if in.WorkspaceID != "" {
		if place, err = s.apps.Locate(ctx, call, apps.Target{WorkspaceID: in.WorkspaceID}); err != nil {
			return nil, err
		}
	}
	rows, err := s.store.DeleteTickets(ctx, in.ID, place.ID)
	if err != nil {
		return nil, err
	}
	if in.ID != "" && len(rows) == 0 {
		return nil, command.Errorf(command.NotFound, "no ticket has the id %.64q", in.ID).WithHint("berth tickets list shows the ids")
	}
	return s.describe(ctx, rows)
}

func (s *Service) describe(ctx context.Context, rows []db.Ticket) ([]Access, error) {
	workspaces, err := s.store.Workspaces(ctx)
	names := map[string]string{}
	for _, w := range workspaces {
		names[w.ID] = w.Name
	}
	list := make([]Access, len(rows))
	for i, row := range rows {
		list[i] = Access{
			ID: row.ID, Kind: row.Kind, WorkspaceID: row.WorkspaceID, Workspace: names[row.WorkspaceID], Application: row.Application,
			IssuedBy: row.Issuer, IssuedAt: time.UnixMilli(row.IssuedAt).UTC(), ExpiresAt: time.UnixMilli(row.ExpiresAt).UTC(), Redeemed: row.Redeemed,
		}
	}
	return list, err
}

func showAccess(v *command.View, list []Access) {
	if len(list) == 0 {
		v.Say("There are no tickets.")
		return
	}
	v.Table("ID", "WORKSPACE", "APP", "KIND", "STATE", "ISSUED BY", "EXPIRES")
	for _, a := range list {
		state := command.Faint.Of("unused")
		if a.Redeemed {
			state = command.Good.Of("redeemed")
		}
		v.Row(command.Strong.Of(a.ID), command.Plain.Of(a.Workspace), command.Plain.Of(a.Application), command.Plain.Of(a.Kind),
			state, command.Plain.Of(a.IssuedBy), command.Plain.Of(a.ExpiresAt.Local().Format(time.DateTime)))
	}
}
