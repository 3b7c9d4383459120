package gate

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/berth/berth/command"
)

// Operate calls a command as the operator, whom the caller must have
// authenticated. Like the shell's, such a write does not queue behind agents'.
func (g *Gate) Operate(ctx context.Context, name string, args json.RawMessage, onProgress func(string)) (json.RawMessage, *command.Error) {
	g.calls.RLock()
	defer g.calls.RUnlock()
	if g.Closed() {
		return nil, command.Errorf(command.Unavailable, "the server is stopping")
	}
	caller := g.operator()
	caller.OnProgress = onProgress
	if c, _ := g.registry.Find(caller, name); c != nil && c.Trailing != "" {
		return nil, command.Errorf(command.PreconditionFailed, "%s needs a shell", name).WithHint("run berth %s", c.Shell)
	}
	return g.registry.Invoke(ctx, caller, name, args)
}

// Observe is Operate for the following form of a command.
func (g *Gate) Observe(ctx context.Context, name string, args json.RawMessage, emit func(json.RawMessage) error) *command.Error {
	return g.registry.Follow(ctx, g.operator(), name, args, emit)
}

// Closed reports whether Close has been called.
func (g *Gate) Closed() bool {
	// A rotation ends a grant too.
	ended, ok := errors.AsType[*Refusal](context.Cause(g.grant.Load().ctx))
	return ok && ended.Status == http.StatusServiceUnavailable
}

func (g *Gate) operator() command.Caller {
	return command.Caller{Operator: true, Present: true, Remote: true, Env: g.env, Stdin: noInput{}}
}

type noInput struct{}

func (noInput) Read([]byte) (int, error) { return 0, errors.New("only the shell has a standard input") }
