package command

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Source yields commands that come and go while berth runs. They have every
// door but the shell's. A command that changes what a source yields Reloads.
type Source struct {
	// Prefix begins the name of each, so that no other call asks the source.
	Prefix string
	// Commands lists those that a profile has now or, given a name, just that
	// one. With an error it has none, and a call of one fails with that error.
	Commands func(ctx context.Context, profile, name string) ([]*Command, error)
}

// AddSource registers a source. It must not be called once calls are being made.
func (r *Registry) AddSource(source Source) { r.sources = append(r.sources, source) }

// Offered is ForAgents, and what the sources have for a profile. The empty name
// means the active one.
func (r *Registry) Offered(ctx context.Context, profile string) []*Command {
	commands := r.All()
	for _, source := range r.sources {
		if more, err := source.Commands(ctx, profile, ""); err == nil {
			commands = append(commands, more...)
		}
	}
	return forAgents(commands)
}

// candidates are the commands among which a name is looked up.
func (r *Registry) candidates(profile, name string) ([]*Command, error) {
	for _, source := range r.sources {
		if strings.HasPrefix(name, source.Prefix) {
			return source.Commands(context.Background(), profile, name) // A source waits for nothing.
		}
	}
	return r.commands, nil
}

// Schema is a closed schema of arguments that no Go type describes.
type Schema struct{ in *inputSchema }

// Compile prepares an object's schema, which must not change afterwards.
func Compile(schema *jsonschema.Schema) (Schema, error) {
	resolved, err := schema.Resolve(nil)
	return Schema{&inputSchema{schema: schema, resolved: resolved}}, err
}

// Check screens and validates arguments, as every call's are.
func (s Schema) Check(raw json.RawMessage) error {
	args, failure := screen(raw)
	if failure == nil {
		failure = s.in.validate(args)
	}
	if failure != nil {
		return failure
	}
	return nil
}

// NewSourced is New for a command of a Source.
func NewSourced[Out any](spec Spec, schema Schema, run func(context.Context, *Call, Members) (Out, error)) *Command {
	c := New(spec, run, func(*View, Out) {})
	c.input = reflect.TypeFor[struct{}]()
	c.agentSchema = func() *inputSchema { return schema.in }
	c.operatorSchema = c.agentSchema
	return c
}
