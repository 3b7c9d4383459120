package repos

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/repos/trash"
)

const (
	// lookEvery is how often the timers read their settings.
	lookEvery  = 5 * time.Second
	purgeEvery = time.Hour
	// startsPerLook spreads out the many repositories whose timers are due together.
	startsPerLook = 16
)

// RunTimers runs the active profile's timers, and empties old trash, until ctx
// ends. A timer has an agent's rights and env as its environment.
func (s *Service) RunTimers(ctx context.Context, env []string) {
	var runs sync.WaitGroup
	defer runs.Wait()
	for purged := (time.Time{}); ; {
		now := time.Now()
		if now.Sub(purged) >= purgeEvery {
			purged = now
			runs.Go(func() { trash.Dir(s.home.Trash()).Purge(now) })
		}
		s.startDue(ctx, env, now, &runs)
		select {
		case <-ctx.Done():
			return
		case <-time.After(lookEvery):
		}
	}
}

// startDue leaves for the next look what is over its share, and what the database fails at.
func (s *Service) startDue(ctx context.Context, env []string, now time.Time, runs *sync.WaitGroup) {
	profile, err := s.store.Profile(ctx, "")
	if err != nil {
		return
	}
	all, _ := s.store.Repositories(ctx, profile.Name)
	started := 0
	for _, stored := range all {
		settings, clocks := stored.Overrides.Over(profile.Settings.Automation), stored.Clocks
		commit := advance(&clocks.CommitPush, settings.AutoCommitPushEnabled, settings.AutoCommitPushInterval, now)
		pull := advance(&clocks.Pull, settings.AutoPullEnabled, settings.AutoPullInterval, now)
		if clocks == stored.Clocks || s.store.SetClocks(ctx, stored.ID, clocks) != nil {
			continue
		}
		if !commit && !pull {
			continue
		}
		runs.Go(func() {
			if commit {
				s.runTimer(ctx, env, stored, commitAndPush, (*worktree).commitOnTimer)
			}
			if pull {
				s.runTimer(ctx, env, stored, "pull", (*worktree).pullOnTimer)
			}
		})
		if started++; started == startsPerLook {
			return
		}
	}
}

// advance moves a timer's clock, and reports whether the timer is due. The
// clock is stored, so that a server that often restarts still gets there.
func advance(clock *int64, enabled bool, minutes int, now time.Time) (due bool) {
	elapsed := now.Sub(time.UnixMilli(*clock))
	switch {
	case !enabled:
		*clock = 0
	case *clock == 0 || elapsed < 0:
		*clock = now.UnixMilli()
	case elapsed >= time.Duration(minutes)*time.Minute:
		*clock, due = now.UnixMilli(), true
	}
	return due
}

func (s *Service) runTimer(ctx context.Context, env []string, stored db.Repository, action string, run func(*worktree, context.Context) error) {
	call := &command.Call{Caller: command.Caller{Remote: true, Env: env, Profile: stored.Profile}}
	event := db.Event{Time: time.Now(), Kind: "automation", Source: "timer", Action: action, Outcome: "ok"}
	details := struct {
		Path  string `json:"path"`
		Error string `json:"error,omitempty"`
	}{Path: stored.Path}
	w, err := s.open(ctx, call, whole(stored))
	if err == nil {
		event.WorkspaceID = s.workspaceOf(ctx, w.Target)
		err = run(w, ctx)
	}
	if err != nil {
		event.Outcome, details.Error = string(command.AsError(err).Code), call.Scrub(err.Error())
	}
	encoded, _ := command.Encode(details) // Strings always encode.
	event.Details = string(encoded)
	_ = s.store.Record(context.WithoutCancel(ctx), event) // There is nobody to tell.
}

func (w *worktree) commitOnTimer(ctx context.Context) error {
	return w.commitAndPush(ctx, &Run{Started: commitAndPush})
}

// pullOnTimer leaves alone a worktree that someone is in the middle of changing.
func (w *worktree) pullOnTimer(ctx context.Context) error {
	status, err := w.begin(ctx, pulling)
	if err != nil {
		return err
	}
	defer w.turn.End()
	if err := w.needClean(status); err != nil {
		return err
	}
	_, err = w.pullInto(ctx, status)
	return err
}
