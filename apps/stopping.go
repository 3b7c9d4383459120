package apps

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
)

// stopCheck is how often a slow stop is looked at. A quick one never is.
const stopCheck = 250 * time.Millisecond

// reportStops tells the caller which apps are still stopping, until end is called.
func (s *Service) reportStops(ctx context.Context, call *command.Call, workspaceIDs ...string) (end func()) {
	if call.OnProgress == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for told := ""; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(stopCheck):
			}
			if names := s.stopping(ctx, workspaceIDs); names != told && names != "" {
				told = names
				call.Progress("waiting for " + names + " to stop")
			}
		}
	})
	return func() {
		cancel()
		reporting.Wait()
	}
}

func (s *Service) stopping(ctx context.Context, workspaceIDs []string) string {
	var names []string
	for _, id := range workspaceIDs {
		snapshot, _ := s.Supervisor(id).Status(ctx) // The stop itself reports what is wrong.
		for _, app := range snapshot.Applications {
			if name := app.Name; app.State == supervisor.Stopping {
				if len(workspaceIDs) > 1 {
					name += " of " + snapshot.Workspace.Name
				}
				names = append(names, name)
			}
		}
	}
	return strings.Join(names, ", ")
}
