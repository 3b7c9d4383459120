package supervisor

import (
	"context"
	"strings"
	"sync"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/command"
)

// turns lets one install at a time into each folder.
type turns struct {
	mu      sync.Mutex
	folders map[string]chan struct{}
}

func (t *turns) take(ctx context.Context, dir string) (release func(), err error) {
	t.mu.Lock()
	if t.folders == nil {
		t.folders = map[string]chan struct{}{}
	}
	if t.folders[dir] == nil {
		t.folders[dir] = make(chan struct{}, 1)
	}
	turn := t.folders[dir]
	t.mu.Unlock()
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// installResults holds how the installs of one start ended, so that identical
// ones run once. Each value is an installed.
type installResults struct{ byCommand sync.Map }

type installed struct {
	by      *run
	problem error
}

// shared is the outcome for an app that did not run the install itself.
func (i installed) shared() outcome {
	if i.problem == nil {
		return outcome{}
	}
	<-i.by.done // The app whose log explains it must be the first to fail.
	return outcome{problem: command.Errorf(command.StartFailed, "%v", i.problem).WithHint("the output is in the log of %s", i.by.entry.Name)}
}

func (r *run) install(plan launch.Plan) outcome {
	r.tell(func(a *app) { a.busy("installing") })
	release, err := r.supervisor.installs.take(r.ctx, plan.Dir)
	if err != nil {
		return outcome{problem: err}
	}
	defer release()
	key := plan.Dir + "\x00" + strings.Join(plan.Install, "\x00")
	if earlier, ok := r.installed.byCommand.Load(key); ok {
		return earlier.(installed).shared()
	}

	result := r.runInstall(plan)
	if r.cancelled() {
		return outcome{problem: r.ctx.Err()}
	}
	r.installed.byCommand.Store(key, installed{r, result.problem})
	return result
}

func (r *run) runInstall(plan launch.Plan) (result outcome) {
	p, err := r.spawn(plan, spawning{args: plan.Install})
	if err != nil {
		problem := command.AsError(err)
		return outcome{problem: command.Errorf(command.StartFailed, "its install cannot start: %s", problem.Message).WithHint("%s", problem.Hint)}
	}
	p.awaitExit(r.ctx)
	if r.survivor = p.end(r.grace()); r.cancelled() || p.Exit().Success() {
		return outcome{}
	}
	return outcome{
		exit: new(p.Exit()),
		problem: command.Errorf(command.StartFailed, "its install %v", p.Exit()).
			WithHint("fix what its last lines show, then run berth up; --no-install skips the install"),
	}
}
