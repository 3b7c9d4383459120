package command

import (
	"context"
	"slices"

	"github.com/berth/berth/db"
)

// Registry holds every command, and is the only way to call one.
type Registry struct {
	store    *db.DB
	reload   func(context.Context) error
	commands []*Command
	sources  []Source
}

// NewRegistry makes an empty registry that records writes in store. reload
// brings a running server up to date, and is called after a command that Reloads.
func NewRegistry(store *db.DB, reload func(context.Context) error) *Registry {
	return &Registry{store: store, reload: reload}
}

// Add registers commands. It must not be called once calls are being made.
func (r *Registry) Add(commands ...*Command) { r.commands = append(r.commands, commands...) }

// All lists the commands in the order in which they were added.
func (r *Registry) All() []*Command { return slices.Clone(r.commands) }

// ForAgents lists the commands that anyone may call.
func (r *Registry) ForAgents() []*Command { return forAgents(r.All()) }

func forAgents(commands []*Command) []*Command {
	return slices.DeleteFunc(commands, func(c *Command) bool { return c.Audience != Anyone })
}

// Find looks up a command by wire name. To an agent, an operator's command
// does not exist.
func (r *Registry) Find(caller Caller, name string) (*Command, *Error) {
	commands, err := r.candidates(caller.Profile, name)
	if err != nil {
		return nil, scrubError(shapes, err)
	}
	for _, c := range commands {
		if (c.Name == name || c.Alias == name && name != "") && (caller.Operator || c.Audience == Anyone) {
			return c, nil
		}
	}
	return nil, Errorf(NotFound, "no command is named %q", clip(shapes.Text(name))).
		WithHint("berth tools, or GET /api/v1/info, lists the commands")
}
