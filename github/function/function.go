package function

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/berth/berth/command"
	"github.com/berth/berth/github/api"
	"github.com/berth/berth/redact"
)

// Function is a Definition that has been derived. It does not change.
type Function struct {
	Definition
	// Beyond is set if it can reach more than the bound repository.
	Beyond bool
	// Outdated says why a stored function can no longer be called, if so.
	Outdated string
	// Schema describes what a caller may pass, and Arguments checks it.
	Schema    *jsonschema.Schema
	Arguments command.Schema

	pinned  values
	request func(values) (api.Request, error)
}

// values are arguments by name. Their numbers are json.Number.
type values map[string]any

// input is one thing that an operation takes.
type input struct {
	name     string
	required bool
	schema   *jsonschema.Schema
	// bound is the value that the binding gives it, if it gives one.
	bound string
}

// New derives a function from a definition's labels, binding and template. It
// fills in the rest, and a description if there is none.
func New(d Definition) (*Function, error) {
	if err := d.checkLabels(); err != nil {
		return nil, err
	}
	f := &Function{Definition: d, pinned: values{}}
	owner, repo, _ := strings.Cut(d.Binding.RemoteFullName, "/")
	if endpoint, _ := api.ParseEndpoint(d.Binding.Endpoint); d.Binding.Provider != Provider || endpoint == "" ||
		string(endpoint) != d.Binding.Endpoint || owner == "" || repo == "" {
		return nil, invalid("its binding is incomplete")
	}
	derive := f.fromCatalog
	if d.Template.GraphQL != "" {
		derive = f.fromGraphQL
	}
	inputs, err := derive(owner, repo)
	if err != nil {
		return nil, err
	}
	if err := f.offer(inputs); err != nil {
		return nil, err
	}
	if f.Arguments, err = command.Compile(f.Schema); err != nil {
		return nil, err
	}
	f.InputSchema = outline(f.Schema)
	f.Fingerprint = f.fingerprint()
	return f, nil
}

// offer pins what the binding and the template give, and makes a schema of the rest.
func (f *Function) offer(inputs []input) error {
	f.Schema = closedObject()
	for _, in := range inputs {
		if in.bound != "" {
			f.pinned[in.name] = in.bound
			continue
		}
		f.Schema.Properties[in.name], f.Schema.PropertyOrder = in.schema, append(f.Schema.PropertyOrder, in.name)
		if in.required {
			f.Schema.Required = append(f.Schema.Required, in.name)
		}
	}
	if err := f.closeSchema(); err != nil {
		return err
	}
	pins := command.Members{}
	for name, value := range f.Template.Set {
		switch {
		case !f.Template.Omits(name):
			pins[name] = value
		case f.Schema.Properties[name] == nil || slices.Contains(f.Schema.Required, name):
			return invalid("%.100q is not an optional argument, so it cannot be left out", name)
		default:
			withhold(f.Schema, name)
		}
	}
	return f.pin(pins)
}

// pin checks the operator's values, and takes their arguments out of the schema.
func (f *Function) pin(pins command.Members) error {
	if len(pins) == 0 {
		return nil
	}
	settable := *f.Schema
	settable.Required = nil
	schema, err := command.Compile(&settable)
	if err != nil {
		return err
	}
	set, err := f.check(schema, pins)
	maps.Copy(f.pinned, set)
	for name := range set {
		withhold(f.Schema, name)
	}
	return err
}

// closeSchema lets no object have members but those it names, and names none
// that is shaped like a credential.
func (f *Function) closeSchema() (err error) {
	walk(f.Schema, func(s *jsonschema.Schema) {
		if len(s.Properties) > 0 && s.AdditionalProperties == nil {
			s.AdditionalProperties = nothing()
		}
		for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
			if !isCredential(name) {
				continue
			}
			if slices.Contains(s.Required, name) {
				err = invalid("%s needs %q, which is shaped like a credential", f.Template.OperationID, name)
			}
			withhold(s, name)
		}
	})
	return err
}

func closedObject() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: nothing()}
}

func nothing() *jsonschema.Schema { return &jsonschema.Schema{Not: &jsonschema.Schema{}} }

func withhold(schema *jsonschema.Schema, name string) {
	named := func(other string) bool { return other == name }
	delete(schema.Properties, name)
	schema.Required, schema.PropertyOrder = slices.DeleteFunc(schema.Required, named), slices.DeleteFunc(schema.PropertyOrder, named)
}

func isCredential(name string) bool { return redact.CredentialKey(name) || redact.SecretName(name) }

// Order is one call of a function.
type Order struct {
	// Arguments are in their one spelling, so that equal calls are equal.
	Arguments command.Members `json:"arguments,omitempty"`
	Request   api.Request     `json:"request,omitzero"`
}

// Order checks arguments, and builds their request.
func (f *Function) Order(arguments command.Members) (order Order, _ error) {
	all, err := f.check(f.Arguments, arguments)
	if err != nil {
		return order, err
	}
	spelt, err := legible(all)
	if err != nil {
		return order, err
	}
	if err := json.Unmarshal([]byte(spelt), &order.Arguments); err != nil {
		return order, err
	}
	maps.Copy(all, f.pinned)
	order.Request, err = f.request(all)
	return order, err
}

// Pins makes a Template.Set, for a function that has none yet, of NAME=VALUE
// settings and the names to omit. A value is text where the schema wants text,
// and otherwise JSON.
func (f *Function) Pins(settings, omit []string) (command.Members, error) {
	pins := command.Members{}
	for _, name := range omit {
		pins[name] = json.RawMessage(omitted)
	}
	for _, setting := range settings {
		name, text, found := strings.Cut(setting, "=")
		if _, again := pins[name]; !found || again {
			return nil, invalid("each --set must be NAME=VALUE, with a name of its own")
		}
		pins[name] = json.RawMessage(text)
		if schema := f.Schema.Properties[name]; schema == nil || schema.Type == "string" || !json.Valid(pins[name]) {
			pins[name], _ = command.Encode(text) // A string always encodes.
		}
	}
	return pins, nil
}
