package function_test

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/berth/berth/command"
	"github.com/berth/berth/github/catalog"
	"github.com/berth/berth/github/function"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/githubtest"
	"github.com/berth/berth/redact"
)

// example is a value of a schema, with every member that it names.
func example(schema *jsonschema.Schema) any {
	switch {
	case len(schema.Enum) > 0:
		return schema.Enum[0]
	case schema.Type == "array":
		return []any{example(schema.Items)}
	case schema.Type == "object":
		members := map[string]any{}
		for name, property := range schema.Properties {
			members[name] = example(property)
		}
		return members
	}
	return map[string]any{"string": "a b/é", "integer": 7, "number": 1.5, "boolean": true}[schema.Type]
}

func TestEveryOperationIsAFunctionOrIsRefused(t *testing.T) {
	t.Parallel()
	server := githubtest.Start(t.TempDir())
	defer server.Close()
	headings, err := catalog.Search()
	berthtest.Must(t, err)
	unportable := regexp.MustCompile(`"(anyOf|oneOf|allOf|\$ref)":|"type":\[|":true|":\{\}[,}]`)
	refused := map[string]int{}
	for _, heading := range headings {
		definition := definitionOf(function.Template{OperationID: heading.ID})
		definition.Binding.Endpoint = server.Endpoint
		f, err := function.New(definition)
		if err != nil {
			reason := regexp.MustCompile(`shaped like a credential|is not JSON|no fixed members`).FindString(err.Error())
			if refused[reason]++; reason == "" || !strings.Contains(err.Error(), heading.ID) {
				t.Errorf("%s: an unclear refusal: %v", heading.ID, err)
			}
			continue
		}
		schema := encode(t, f.Schema)
		if bare := strings.ReplaceAll(schema, `"properties":{}`, ""); unportable.MatchString(bare) || !strings.HasSuffix(schema, `"additionalProperties":false}`) ||
			strings.Count(schema, `"type":"array"`) != strings.Count(schema, `"items":{"type":`) {
			t.Errorf("%s is not portable: %s", heading.ID, schema)
		}
		stored := encode(t, f.Definition)
		if loaded, err := function.Load(string(redact.New().JSON([]byte(stored)))); err != nil || loaded.Function().Outdated != "" {
			t.Errorf("%s does not survive an export: %v", heading.ID, err)
		}
		send(t, f)
		if got := server.Take()[0]; got.Operation != heading.ID && heading.ID != "repos/compare-commits" {
			t.Errorf("%s arrived as %s: %s", heading.ID, got.Operation, got.URL)
		}
	}
	if faults := server.Faults(); len(faults) > 0 || len(headings) < 1200 {
		t.Errorf("of %d operations, these broke the description:\n%s", len(headings), strings.Join(faults, "\n"))
	}
	t.Logf("%d operations; refused: %v", len(headings), refused)
}

func send(t *testing.T, f *function.Function) {
	var arguments command.Members
	berthtest.Must(t, json.Unmarshal([]byte(encode(t, example(f.Schema))), &arguments))
	order, err := f.Order(arguments)
	if err != nil {
		t.Fatalf("%s: %v", f.Template.OperationID, err)
	}
	request, err := http.NewRequestWithContext(t.Context(), order.Request.Method, order.Request.URL, strings.NewReader(order.Request.Body))
	berthtest.Must(t, err)
	response, err := http.DefaultClient.Do(request)
	berthtest.Must(t, err)
	response.Body.Close()
}
