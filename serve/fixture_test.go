package serve_test

import (
	"context"
	"encoding/json"
	"flag"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/serve"
)

func TestMain(m *testing.M) {
	berthtest.SeedProperties()
	if flag.Parse(); flag.Arg(0) == "serve" {
		return // A bridge took this binary for berth; it must not run the tests again.
	}
	m.Run()
}

// fixture is a server in this process, with a few small commands.
type fixture struct {
	testing.TB
	serve.Status
	dir      home.Dir
	store    *db.DB
	registry *command.Registry
	service  *serve.Service
	client   *http.Client
	// exited is closed when the latest run has returned.
	exited chan struct{}

	// "hold" and "wait" block until release is called.
	released                   chan struct{}
	release                    func()
	began, finished, cancelled atomic.Int32
	notes                      chan note
}

type note struct {
	Name  string   `json:"name,omitempty" jsonschema:"A name"`
	Tags  []string `json:"tags,omitempty" jsonschema:"Some tags"`
	Count int      `json:"count,omitempty" jsonschema:"A count"`
}

type identity struct {
	Operator bool     `json:"operator"`
	Dir      []byte   `json:"dir"`
	Env      []string `json:"env"`
	Patience float64  `json:"patience"`
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{TB: t, dir: home.Dir(filepath.Join(t.TempDir(), "state")), released: make(chan struct{}), notes: make(chan note)}
	f.release = sync.OnceFunc(func() { close(f.released) })
	f.client = &http.Client{Transport: &http.Transport{}, Timeout: berthtest.Patience}
	f.store = db.New(f.dir.Database())
	t.Cleanup(func() { f.store.Close() })
	f.registry = command.NewRegistry(f.store, func(ctx context.Context) error { return serve.Reload(ctx, f.dir) })
	f.service = serve.New(f.dir, f.store, f.registry, "v0.0.0-test")
	f.registry.Add(f.service.Commands()...)
	f.registry.Add(f.commands()...)
	return f
}

func started(t testing.TB) *fixture {
	f := newFixture(t)
	berthtest.Must(t, f.start(0))
	return f
}

func (f *fixture) start(port int) error {
	ctx, cancel := context.WithCancel(context.Background())
	outcome, exited := make(chan error, 2), make(chan struct{})
	go func() {
		defer close(exited)
		caller := command.Caller{Operator: true, Env: []string{"PATH=/server/bin", "LANG=C"}}
		outcome <- f.service.Run(ctx, caller, serve.Options{Port: port}, func(serve.Status) { outcome <- nil })
	}()
	f.Cleanup(func() {
		f.release()
		f.client.CloseIdleConnections()
		cancel()
		<-exited
	})
	if err := <-outcome; err != nil {
		return err
	}
	f.Status, f.exited = f.status(), exited
	return nil
}

func (f *fixture) operate(name string) json.RawMessage {
	f.Helper()
	data, failure := f.registry.Invoke(f.Context(), command.Caller{Operator: true}, name, nil)
	if failure != nil {
		f.Fatal(failure)
	}
	return data
}

func (f *fixture) status() serve.Status {
	status := decode[serve.Status](f, string(f.operate("get_server_status")))
	equal(f, status.Goroutines > 0, status.Running)
	status.Goroutines = 0 // So that two statuses can be compared.
	return status
}

func (f *fixture) await(what string, counter *atomic.Int32, want int32) {
	f.Helper()
	berthtest.Eventually(f, what, func() bool { return counter.Load() == want })
}

func agents[In, Out any](spec command.Spec, run func(context.Context, *command.Call, In) (Out, error)) *command.Command {
	spec.Audience, spec.Summary = command.Anyone, "Do "+spec.Name
	return command.New(spec, run, func(*command.View, Out) {})
}

func (f *fixture) commands() []*command.Command {
	echo := func(_ context.Context, _ *command.Call, in note) (note, error) { return in, nil }
	tags := func(_ context.Context, _ *command.Call, in note) ([]string, error) { return in.Tags, nil }
	fail := func(_ context.Context, _ *command.Call, in note) (note, error) {
		return in, command.Errorf(command.Code(in.Name), "it failed").WithHint("try less")
	}
	whoami := func(_ context.Context, call *command.Call, _ struct{}) (identity, error) {
		return identity{call.Operator, []byte(call.Dir), call.Env, call.Patience.Seconds()}, nil
	}
	disable := func(ctx context.Context, _ *command.Call, _ struct{}) (db.Profile, error) {
		return f.store.ChangeSettings(ctx, "", func(s *db.Settings) error { *s = db.Settings{}; return nil })
	}
	return []*command.Command{
		command.WithFollow(agents(command.Spec{Name: "echo", Risk: command.Read, Toolset: command.Orchestration, Routes: []command.Route{
			{Method: http.MethodGet, Path: "/api/notes/{name}"},
			{Method: http.MethodGet, Path: "/api/notes/{name}/tags", Member: "tags"},
			{Method: http.MethodGet, Path: "/api/notes/events", Follow: true},
		}}, echo), f.follow, func(*command.View, note) {}),
		agents(command.Spec{Name: "tag", Risk: command.Write, Toolset: command.Git,
			Routes: []command.Route{{Method: http.MethodPost, Path: "/api/notes/{name}/tags/{tags}"}}}, echo),
		agents(command.Spec{Name: "tags", Risk: command.Read}, tags),
		agents(command.Spec{Name: "fail", Risk: command.Destructive,
			Routes: []command.Route{{Method: http.MethodDelete, Path: "/api/notes/{name}"}}}, fail),
		agents(command.Spec{Name: "whoami", Risk: command.Read,
			Routes: []command.Route{{Method: http.MethodGet, Path: "/api/me"}}}, whoami),
		agents(command.Spec{Name: "hold", Risk: command.Write}, f.block),
		agents(command.Spec{Name: "wait", Risk: command.Read}, f.block),
		agents(command.Spec{Name: "urgent", Risk: command.Write, Urgent: true}, echo),
		agents(command.Spec{Name: "disable", Risk: command.Write, Reloads: true}, disable),
		command.New(command.Spec{Name: "private", Risk: command.Read,
			Routes: []command.Route{{Method: http.MethodGet, Path: "/api/private"}}}, echo, func(*command.View, note) {}),
	}
}

func (f *fixture) block(ctx context.Context, call *command.Call, in note) (note, error) {
	call.Progress("blocking")
	f.began.Add(1)
	select {
	case <-f.released:
		f.finished.Add(1)
		return in, nil
	case <-ctx.Done():
		f.cancelled.Add(1)
		return in, ctx.Err()
	}
}

// follow emits what is sent on f.notes, and fails at a note with a negative count.
func (f *fixture) follow(ctx context.Context, _ *command.Call, _ note, emit func(note) error) error {
	for {
		select {
		case <-ctx.Done():
			f.cancelled.Add(1)
			return ctx.Err()
		case next := <-f.notes:
			if next.Count < 0 {
				return command.Errorf(command.Conflict, "a negative count")
			}
			if err := emit(next); err != nil {
				return err
			}
		}
	}
}
