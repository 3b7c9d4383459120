// Package command defines what a command is, and the one path that every call
// of one takes.
//
// A feature describes each command once, with New. The shell's subcommands, the
// MCP tools, the REST routes, the OpenAPI document and the reference page are
// all derived from those values.
package command

import (
	"context"
	"encoding/json"
	"reflect"
	"sync"
)

// Risk says what a command can do to the machine.
type Risk string

// The risks, in rising order.
const (
	Read        Risk = "read"
	Write       Risk = "write"
	Destructive Risk = "destructive"
)

// Audience says who may call a command. The zero value is the safe one.
type Audience int

// The audiences.
const (
	// Operator is the person at the shell.
	Operator Audience = iota
	// Anyone includes agents: whoever holds the bearer token.
	Anyone
)

// Spec is what a command says of itself.
type Spec struct {
	// Name is the wire name.
	Name string
	// Alias is a second wire name, which is not listed.
	Alias string
	// Shell is what a user types after "berth". A last word that is a flag, as
	// in "apps down --all", makes this a variant of the command before it.
	Shell string
	// TopLevel also offers the last word of Shell directly under "berth".
	TopLevel bool
	// Trailing names the words after "--", which reach the handler as Call.Trailing.
	Trailing string

	// Summary is one line. Description adds to it, for people and agents alike.
	Summary     string
	Description string
	Examples    []string

	Risk     Risk
	Audience Audience
	Toolset  Toolset
	Routes   []Route

	// Urgent lets a write pass the server's queue, because it ends the writes
	// that may be filling it.
	Urgent bool
	// Reloads marks a write that changes what a running server holds in memory.
	Reloads bool
	// Outlasts, if set, lets a write go on after the caller's patience has ended
	// in a timeout. It is the hint that says how to learn the outcome.
	Outlasts string
}

// Route is a resource route, a further door to a command.
type Route struct {
	Method string
	// Path is an http.ServeMux pattern whose wildcards are named for arguments.
	Path string
	// Member, if set, picks the one member of the result that the route returns.
	Member string
	// Follow makes the route an event stream of what the command follows.
	Follow bool
	// Picture makes the route return the result's picture alone.
	Picture bool
}

// Command is a Spec with its types and its handler.
type Command struct {
	Spec
	input  reflect.Type
	result result
	run    func(context.Context, *Call, json.RawMessage) (any, error)

	item   result
	follow func(context.Context, *Call, json.RawMessage, func(any) error) error

	// Schemas are built on demand, since a shell call needs only one.
	agentSchema, operatorSchema func() *inputSchema
}

// result is a type that a command yields, and the way to show it.
type result struct {
	typ  reflect.Type
	show func(*View, json.RawMessage) error
}

// New makes a command. The fields of In are its arguments, as Param describes.
// show lays out a result for a person; it sees the result after scrubbing.
func New[In, Out any](spec Spec, run func(context.Context, *Call, In) (Out, error), show func(*View, Out)) *Command {
	c := &Command{Spec: spec, input: reflect.TypeFor[In](), result: resultOf(show)}
	c.run = func(ctx context.Context, call *Call, args json.RawMessage) (any, error) {
		in, err := decode[In](args)
		if err != nil {
			return nil, err
		}
		return run(ctx, call, in)
	}
	c.agentSchema = sync.OnceValue(func() *inputSchema { return c.buildSchema(Anyone) })
	c.operatorSchema = sync.OnceValue(func() *inputSchema { return c.buildSchema(Operator) })
	return c
}

// WithFollow gives a read a second form, which emits items until ctx ends.
func WithFollow[In, Item any](c *Command, follow func(context.Context, *Call, In, func(Item) error) error, show func(*View, Item)) *Command {
	c.item = resultOf(show)
	c.follow = func(ctx context.Context, call *Call, args json.RawMessage, emit func(any) error) error {
		in, err := decode[In](args)
		if err != nil {
			return err
		}
		return follow(ctx, call, in, func(item Item) error { return emit(item) })
	}
	return c
}

// Follows reports whether the command can be followed.
func (c *Command) Follows() bool { return c.follow != nil }

// Show lays out the command's result.
func (c *Command) Show(view *View, data json.RawMessage) error { return c.result.show(view, data) }

// ShowItem lays out one item of what the command follows.
func (c *Command) ShowItem(view *View, data json.RawMessage) error { return c.item.show(view, data) }

func resultOf[T any](show func(*View, T)) result {
	return result{reflect.TypeFor[T](), func(view *View, data json.RawMessage) error {
		var value T
		if err := json.Unmarshal(data, &value); err != nil {
			return err
		}
		show(view, value)
		return nil
	}}
}

func decode[In any](args json.RawMessage) (in In, _ error) {
	if err := json.Unmarshal(args, &in); err != nil {
		return in, Errorf(InvalidArguments, "%v", err)
	}
	return in, nil
}
