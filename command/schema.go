package command

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// inputSchema is a command's arguments as one audience may pass them.
type inputSchema struct {
	params   []Param
	schema   *jsonschema.Schema
	resolved *jsonschema.Resolved
}

// InputSchema is the closed schema of the arguments that an agent may pass.
// The caller must not change it.
func (c *Command) InputSchema() *jsonschema.Schema { return c.agentSchema().schema }

// ResultSchema is the schema of the command's result.
func (c *Command) ResultSchema() *jsonschema.Schema {
	schema := schemaOf(c.result.typ)
	if c.Pictures() {
		schema.Properties[pictureMember] = &jsonschema.Schema{Type: "string", ContentEncoding: "base64", ContentMediaType: "image/png"}
	}
	return schema
}

// ItemSchema is the schema of the items that the command follows.
func (c *Command) ItemSchema() *jsonschema.Schema { return schemaOf(c.item.typ) }

func (c *Command) buildSchema(audience Audience) *inputSchema {
	in := &inputSchema{schema: schemaOf(c.input)}
	if in.schema.Properties == nil {
		in.schema.Properties = map[string]*jsonschema.Schema{} // Some clients require the member.
	}
	for _, p := range c.Params() {
		if p.OperatorOnly && audience != Operator {
			delete(in.schema.Properties, p.Name)
			in.schema.PropertyOrder = slices.DeleteFunc(in.schema.PropertyOrder, func(name string) bool { return name == p.Name })
			continue
		}
		in.params = append(in.params, p)
		property := in.schema.Properties[p.Name]
		// Go's slices and pointers admit null, but many clients refuse type arrays.
		if len(property.Types) > 0 {
			property.Type, property.Types = property.Types[len(property.Types)-1], nil
		}
		if p.bounds != "" {
			property.Minimum, property.Maximum = new(float64), new(float64)
			must(fmt.Sscanf(p.bounds, "%g,%g", property.Minimum, property.Maximum))
		}
		if p.Here && c.Risk != Read || p.agentMust && audience != Operator {
			in.schema.Required = append(in.schema.Required, p.Name)
		}
	}
	in.resolved = must(in.schema.Resolve(nil))
	return in
}

// validate checks arguments against the schema. The common mistakes get words
// of their own, since the caller has only the message to go on.
func (in *inputSchema) validate(args map[string]any) *Error {
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if in.schema.Properties[name] == nil {
			return Errorf(InvalidArguments, "unknown argument %q", clip(name)).WithHint("%s", in.usage())
		}
	}
	for _, name := range in.schema.Required {
		if _, given := args[name]; !given {
			return Errorf(InvalidArguments, "missing argument %q", name).WithHint("%s: %s", name, in.schema.Properties[name].Description)
		}
	}
	err := in.resolved.Validate(args)
	if err == nil {
		return nil
	}
	for _, p := range in.params {
		if strings.Contains(err.Error(), "/properties/"+p.Name+":") {
			return Errorf(InvalidArguments, "argument %q must be %s", p.Name, p.expected())
		}
	}
	// The library names every schema on the way down; the last is enough.
	reason := err.Error()
	if i := strings.LastIndex(reason, "validating /properties/"); i >= 0 {
		reason = "argument " + strings.ReplaceAll(reason[i+len("validating /"):], "properties/", "")
	}
	return Errorf(InvalidArguments, "%s", clip(strings.ReplaceAll(reason, "<invalid reflect.Value>", "null")))
}

func (in *inputSchema) usage() string {
	if len(in.schema.Properties) == 0 {
		return "this command takes no arguments"
	}
	return "the arguments are " + strings.Join(in.schema.PropertyOrder, ", ")
}

func (p Param) expected() string {
	switch {
	case p.bounds != "":
		return "an integer from " + strings.Replace(p.bounds, ",", " to ", 1)
	case p.Type == Integer:
		return "an integer"
	default:
		return "a " + string(p.Type)
	}
}

func schemaOf(t reflect.Type) *jsonschema.Schema {
	anyJSON := map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {}, reflect.TypeFor[Members](): {Type: "object"}}
	return must(jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: anyJSON}))
}

// must is for faults in a command's own types, which a test meets first.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
