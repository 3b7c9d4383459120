package command

import (
	"context"
	"encoding/json"
)

// The lists that the user's shell knows for itself.
const (
	Files   = "files"
	Folders = "folders"
)

// Choice is one value that a shell can offer for an argument.
type Choice struct {
	Value string
	// Note is shown beside it, by the shells that can.
	Note string
}

// List is a set of choices that a Param names. Finding them must change nothing.
type List struct {
	Name string
	// Choices is given the arguments that the command line has so far.
	Choices func(context.Context, *Call, json.RawMessage) ([]Choice, error)
}

// NewList makes a list that has a choice for each item found. In holds the
// arguments that it depends on.
func NewList[In, Item any](name string, find func(context.Context, *Call, In) ([]Item, error), choice func(Item) Choice) List {
	return List{name, func(ctx context.Context, call *Call, args json.RawMessage) ([]Choice, error) {
		in, err := decode[In](args)
		if err != nil {
			return nil, err
		}
		items, err := find(ctx, call, in)
		choices := make([]Choice, len(items))
		for i, item := range items {
			choices[i] = choice(item)
		}
		return choices, err
	}}
}

// ProfileList is NewList for what the caller's profile owns.
func ProfileList[Item any](name string, find func(ctx context.Context, profile string) ([]Item, error), choice func(Item) Choice) List {
	return NewList(name, func(ctx context.Context, call *Call, _ struct{}) ([]Item, error) { return find(ctx, call.Profile) }, choice)
}

// FixedList is a list of names that no state bears on.
func FixedList[Name ~string](name string, names func() []Name) List {
	return NewList(name, func(context.Context, *Call, struct{}) ([]Name, error) { return names(), nil },
		func(name Name) Choice { return Choice{Value: string(name)} })
}
