package command

import (
	"context"
	"encoding/json"

	"github.com/berth/berth/db"
)

// recordable leaves out the arguments that are private.
func (in *inputSchema) recordable(args json.RawMessage) json.RawMessage {
	for _, p := range in.params {
		if p.private {
			args = withMembers(args, map[string]any{p.Name: "(not recorded)"})
		}
	}
	return args
}

func (r *Registry) record(ctx context.Context, c *Command, call *Call, args json.RawMessage, failure *Error) {
	event := db.Event{
		Time:        call.began,
		WorkspaceID: call.workspaceID,
		Kind:        db.CommandEvent,
		Source:      call.Role(),
		Action:      call.Command.Name,
		Outcome:     "ok",
		Details:     string(call.scrubber().JSON(c.schemaFor(call.Caller).recordable(args))),
	}
	if failure != nil {
		event.Outcome = string(failure.Code)
	}
	// The write has happened. A full disk must not turn it into a failure.
	_ = r.store.Record(context.WithoutCancel(ctx), event)
}
