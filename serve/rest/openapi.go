package rest

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/berth/berth/command"
	"github.com/berth/berth/serve/gate"
	"github.com/berth/berth/serve/tools"
)

// document is as much of OpenAPI 3.1 as berth uses.
type document struct {
	OpenAPI string `json:"openapi"`
	Info    struct {
		Title   string `json:"title"`
		Version string `json:"version"`
	} `json:"info"`
	Security   []map[string][]string           `json:"security"`
	Paths      map[string]map[string]operation `json:"paths"`
	Components struct {
		SecuritySchemes map[string]securityScheme     `json:"securitySchemes"`
		Schemas         map[string]*jsonschema.Schema `json:"schemas"`
	} `json:"components"`
}

type securityScheme struct {
	Type   string `json:"type"`
	Scheme string `json:"scheme"`
}

type operation struct {
	ID          string          `json:"operationId,omitempty"`
	Summary     string          `json:"summary"`
	Description string          `json:"description,omitempty"`
	Parameters  []parameter     `json:"parameters,omitempty"`
	Body        *body           `json:"requestBody,omitempty"`
	Responses   map[string]body `json:"responses"`
}

type parameter struct {
	Name     string             `json:"name"`
	In       string             `json:"in"`
	Required bool               `json:"required,omitempty"`
	Schema   *jsonschema.Schema `json:"schema"`
}

// body describes a request's body or a response.
type body struct {
	Description string           `json:"description,omitempty"`
	Required    bool             `json:"required,omitempty"`
	Content     map[string]media `json:"content"`
}

type media struct {
	Schema *jsonschema.Schema `json:"schema"`
}

const jsonType, pngType = "application/json", "image/png"

func newDocument(ctx context.Context, registry *command.Registry, release string) document {
	d := document{OpenAPI: "3.1.0", Security: []map[string][]string{{"bearer": {}}}, Paths: map[string]map[string]operation{}}
	d.Info.Title, d.Info.Version = "berth", release
	d.Components.SecuritySchemes = map[string]securityScheme{"bearer": {Type: "http", Scheme: "bearer"}}
	d.Components.Schemas = map[string]*jsonschema.Schema{"Failure": schemaFor[gate.Failed]()}

	object := &jsonschema.Schema{Type: "object"}
	named := &jsonschema.Schema{Type: "object", Required: []string{"name"},
		Properties: map[string]*jsonschema.Schema{"name": {Type: "string"}, "args": object}}
	d.add(http.MethodGet, infoPath, operation{Summary: "Describe the server", Responses: responses(jsonType, schemaFor[Info]())})
	d.add(http.MethodGet, openAPIPath, operation{Summary: "Get this document", Responses: responses(jsonType, object)})
	d.add(http.MethodPost, commandsPath, operation{
		Summary: "Call a command by name", Body: request(named), Responses: responses(jsonType, success(&jsonschema.Schema{}))})
	for _, c := range registry.Offered(ctx, "") {
		d.add(http.MethodPost, commandPath+c.Name, operation{
			ID: c.Name, Summary: c.Summary, Description: c.Description,
			Body: request(c.InputSchema()), Responses: responses(jsonType, success(c.ResultSchema()))})
	}
	for _, route := range resources(registry) {
		d.add(route.Method, route.Path, route.operation())
	}
	message := operation{Summary: "Send an MCP message", Body: request(object), Responses: responses(jsonType, object)}
	d.add(http.MethodPost, tools.Path, message)
	for _, toolset := range command.Toolsets() {
		d.add(http.MethodPost, tools.PathOf(toolset), message)
	}
	return d
}

func (d *document) add(method, path string, op operation) {
	if d.Paths[path] == nil {
		d.Paths[path] = map[string]operation{}
	}
	d.Paths[path][strings.ToLower(method)] = op
}

func (s resource) operation() operation {
	op := operation{Summary: s.command.Summary, Description: s.command.Description}
	rest := *s.command.InputSchema()
	inPath := func(name string) bool { return slices.Contains(s.wildcards, name) }
	rest.Properties = maps.Clone(rest.Properties)
	rest.Required = slices.DeleteFunc(slices.Clone(rest.Required), inPath)
	rest.PropertyOrder = slices.DeleteFunc(slices.Clone(rest.PropertyOrder), inPath)
	for _, name := range s.wildcards {
		schema := rest.Properties[name]
		if schema.Items != nil { // A wildcard holds one item of a list.
			schema = schema.Items
		}
		op.Parameters = append(op.Parameters, parameter{name, "path", true, schema})
		delete(rest.Properties, name)
	}
	if s.Method == http.MethodGet {
		for _, name := range rest.PropertyOrder {
			op.Parameters = append(op.Parameters, parameter{name, "query", slices.Contains(rest.Required, name), rest.Properties[name]})
		}
	} else if len(rest.Properties) > 0 {
		op.Body = request(&rest)
	}

	kind, schemaOf := jsonType, s.command.ResultSchema
	if s.Follow {
		kind, schemaOf = "text/event-stream", s.command.ItemSchema
	}
	result := schemaOf()
	if s.Member != "" {
		result = result.Properties[s.Member]
	}
	if s.Picture {
		kind, result = pngType, &jsonschema.Schema{ContentMediaType: pngType}
	}
	op.Responses = responses(kind, result)
	return op
}

func request(schema *jsonschema.Schema) *body {
	return &body{Required: len(schema.Required) > 0, Content: map[string]media{jsonType: {schema}}}
}

func responses(kind string, schema *jsonschema.Schema) map[string]body {
	failure := &jsonschema.Schema{Ref: "#/components/schemas/Failure"}
	return map[string]body{
		"200":     {Description: "The result", Content: map[string]media{kind: {schema}}},
		"default": {Description: "A refusal or a failure", Content: map[string]media{jsonType: {failure}}},
	}
}

func success(data *jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "object", Required: []string{"ok", "data"},
		Properties: map[string]*jsonschema.Schema{"ok": {Type: "boolean"}, "data": data}}
}

func schemaFor[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		panic(err) // T is one of this program's own types.
	}
	return schema
}
