package manifest

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// SchemaURL is where editors find the schema: the copy in berth's repository.
const SchemaURL = "https://raw.githubusercontent.com/berth/berth/main/agent-up.schema.json"

// Schema describes File to editors. It is stricter than the parser, in that it
// knows one spelling of each key and refuses the unknown ones.
func Schema() (*jsonschema.Schema, error) {
	scalar := &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}
	schema, err := jsonschema.For[File](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[Scalar]():    scalar,
		reflect.TypeFor[Arguments](): {Types: []string{"string", "array"}, Items: scalar},
		reflect.TypeFor[Strings]():   {Types: []string{"array", "string"}, Items: &jsonschema.Schema{Type: "string"}},
	}})
	if err != nil {
		return nil, err
	}
	constrain(schema, fileDeclaration())
	schema.Schema, schema.Title = "http://json-schema.org/draft-07/schema#", FileName
	schema.Description = "The apps that berth up runs in this workspace."
	// VS Code takes these as leave to read the file as berth does.
	schema.Extra = map[string]any{"allowComments": true, "allowTrailingCommas": true}
	return schema, nil
}

// constrain adds what the tags say, of which the library reads only names and meanings.
func constrain(schema *jsonschema.Schema, d declaration) {
	schema.Pattern = d.tag.Get("pattern")
	for _, word := range d.choices() {
		schema.Enum = append(schema.Enum, word)
	}
	if least, most, bounded := d.bounds(); bounded {
		schema.Minimum, schema.Maximum = &least, &most
	}
	switch limit := d.limit(); {
	case limit > 0 && schema.Items != nil:
		schema.MaxItems = &limit
	case limit > 0:
		schema.MaxLength = &limit
	}
	switch fallback := d.fallback(); {
	case fallback != "" && schema.Type == "string":
		schema.Default = json.RawMessage(`"` + fallback + `"`)
	case fallback != "":
		schema.Default = json.RawMessage(fallback)
	}
	// Editors offer the first type.
	if len(schema.Types) > 0 && schema.Types[0] == "null" {
		schema.Types = slices.Concat(schema.Types[1:], schema.Types[:1])
	}
	if schema.Items != nil {
		schema = schema.Items
	}
	for _, key := range d.keys() {
		constrain(schema.Properties[key.name], key)
	}
}
