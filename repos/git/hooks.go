package git

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
)

// DoWithHooks is Do for a command that a hook can stop. Git does not say which
// hook did, or that one did at all, except in its trace.
func (r Runner) DoWithHooks(ctx context.Context, args ...string) error {
	trace, err := os.CreateTemp("", "berth-trace")
	if err != nil {
		return err
	}
	defer os.Remove(trace.Name())
	defer trace.Close()
	err = r.WithEnv("GIT_TRACE2_EVENT="+trace.Name()).Do(ctx, args...)
	if failure, ok := errors.AsType[*Failure](err); ok {
		failure.Hook = failedHook(trace)
	}
	return err
}

// failedHook reads the event format of git's api-trace2.
func failedHook(trace io.Reader) (name string) {
	hooks := map[int]string{}
	for events := json.NewDecoder(trace); ; {
		var event struct {
			Event, SID string
			Child      int    `json:"child_id"`
			Hook       string `json:"hook_name"`
			Code       int
		}
		switch err := events.Decode(&event); {
		case err != nil:
			return name
		case strings.Contains(event.SID, "/"): // From a git that a hook ran.
		case event.Event == "child_start":
			hooks[event.Child] = event.Hook
		case event.Event == "child_exit" && event.Code != 0 && hooks[event.Child] != "":
			name = hooks[event.Child]
		}
	}
}
