package supervisor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/apps/container"
	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/probe"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

// engines tracks the Docker engines that may hold something of the workspace.
type engines struct {
	mu sync.Mutex
	// used holds those that this supervisor has made containers on. The engine
	// note has them too, but it goes if the state folder is deleted.
	used []container.Client
}

// sweepContainers removes the workspace's containers and network. An engine
// that is down stays in the note, for the next sweep.
func (s *supervisor) sweepContainers(grace time.Duration) {
	s.engines.mu.Lock()
	defer s.engines.mu.Unlock()
	s.sweepEngines(grace)
}

// sweepEngines needs the mutex of engines.
func (s *supervisor) sweepEngines(grace time.Duration) {
	var workspace db.Workspace
	s.locked(func() { workspace = s.workspace })
	unswept := slices.DeleteFunc(s.notedEngines(), func(client container.Client) bool {
		err := container.Open(client, s.home, workspace, s.reaper.Run).Sweep(context.Background(), grace)
		report(err)
		return err == nil
	})
	if len(unswept) == 0 {
		s.folder.remove(engineNote)
	} else {
		s.folder.write(engineNote, unswept)
	}
}

// notedEngines needs the mutex of engines.
func (s *supervisor) notedEngines() (clients []container.Client) {
	s.folder.read(engineNote, &clients)
	for _, client := range s.engines.used {
		if !slices.ContainsFunc(clients, client.Equal) {
			clients = append(clients, client)
		}
	}
	return clients
}

// prepareEngine notes an engine, and then makes the workspace's network on it.
func (s *supervisor) prepareEngine(ctx context.Context, engine *container.Engine, grace time.Duration) error {
	s.engines.mu.Lock()
	defer s.engines.mu.Unlock()
	if len(s.engines.used) == 0 {
		s.sweepEngines(grace) // It may have been down when this supervisor started.
	}
	if client := engine.Client(); !slices.ContainsFunc(s.engines.used, client.Equal) {
		s.engines.used = append(s.engines.used, client)
		s.folder.write(engineNote, s.notedEngines())
	}
	return engine.EnsureNetwork(ctx)
}

func (r *run) runContainer(plan launch.Plan) outcome {
	c, err := r.createContainer(plan)
	if err != nil {
		return outcome{problem: err}
	}
	r.container = c
	subject := &probe.Subject{
		ContainerRuns: c.Runs,
		PostgresUser:  cmp.Or(launch.Getenv(plan.Own, "POSTGRES_USER"), launch.Getenv(plan.Own, "POSTGRESQL_USERNAME")),
	}
	var fault error
	result := r.attend(clientPlan(plan, c.Attach()), subject, func(grace time.Duration) error {
		if !r.cancelled() {
			fault = c.Fault(r.ctx)
		}
		return c.Remove(context.Background(), grace)
	})
	if result.exit != nil && fault != nil {
		result.problem = fault
	}
	return result
}

func (r *run) createContainer(plan launch.Plan) (*container.Container, error) {
	s := r.supervisor
	engine, err := container.Find(r.stack.Inherited, s.home, r.stack.Workspace, s.reaper.Run)
	if err != nil {
		return nil, err
	}
	image, err := engine.Image(r.ctx, r.entry.Image)
	if errors.Is(err, container.ErrNoImage) {
		if err = r.pull(clientPlan(plan, engine.Pull(r.entry.Image))); err == nil {
			image, err = engine.Image(r.ctx, r.entry.Image)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := s.prepareEngine(r.ctx, engine, r.entry.StopTimeout); err != nil {
		return nil, err
	}
	return engine.Create(container.Spec{App: r.entry, Image: image, Plan: plan, Ports: r.stack.Ports[r.entry.Name]})
}

func (r *run) pull(client launch.Plan) error {
	r.tell(func(a *app) { a.busy("pulling " + r.entry.Image) })
	p, err := r.spawn(client, spawning{args: client.Command})
	if err != nil {
		return err
	}
	p.awaitExit(r.ctx)
	if r.survivor = p.end(0); r.cancelled() || p.Exit().Success() {
		return r.ctx.Err()
	}
	return command.Errorf(command.StartFailed, "its image %s is not on this machine, and cannot be pulled", r.entry.Image).
		WithHint(`check "image"; for a private one run docker login, and for one of your own docker build`)
}

// clientPlan runs the docker client for an app. It gets none of the app's
// variables, since a DOCKER_HOST or a PATH among them is the container's.
func clientPlan(app launch.Plan, c container.Command) launch.Plan {
	return launch.Plan{Dir: c.Dir, Command: c.Args, Env: c.Env, Secrets: app.Secrets}
}
