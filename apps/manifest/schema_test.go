package manifest_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tailscale/hujson"
	"pgregory.net/rapid"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/internal/berthtest"
)

var update = flag.Bool("update", false, "rewrite agent-up.schema.json")

const schemaFile = "../../agent-up.schema.json"

func generatedSchema(t *testing.T) *jsonschema.Schema {
	schema, err := manifest.Schema()
	berthtest.Must(t, err)
	return schema
}

// validate uses the committed file, as an editor does.
func validate(t *testing.T, text string) error {
	var schema jsonschema.Schema
	data, err := os.ReadFile(schemaFile)
	berthtest.Must(t, err)
	berthtest.Must(t, json.Unmarshal(data, &schema))
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	berthtest.Must(t, err)
	var document any
	data, err = hujson.Standardize([]byte(text))
	berthtest.Must(t, err)
	berthtest.Must(t, json.Unmarshal(data, &document))
	return resolved.Validate(document)
}

func TestTheSchemaFileIsCurrent(t *testing.T) {
	want, err := json.MarshalIndent(generatedSchema(t), "", "  ")
	berthtest.Must(t, err)
	if want = append(want, '\n'); *update {
		berthtest.Must(t, os.WriteFile(schemaFile, want, 0o644))
	}
	if got, _ := os.ReadFile(schemaFile); !slices.Equal(got, want) {
		t.Errorf("%s is out of date; run go test ./apps/manifest -update", filepath.Base(schemaFile))
	}
}

func TestTheSchemaAcceptsWhatTheParserDoes(t *testing.T) {
	texts := []string{example(), `{"$schema": "./agent-up.schema.json", "name": "shop", "prompts": {"a": 1}, "display": {"branch": "b"},
		"dotnet": [{"name": "api", "path": null, "sdk": 10.0, "run": {"project": "a.csproj", "arguments": "-c Debug"}}],
		"desktopApplications": [{"name": "ui", "command": ["ui", 1, true], "dependsOn": "api", "runtime": "linux", "window": {"width": 320}}],
		"docker": [{"name": "db", "image": "pg", "volumes": "data:/d", "environment": {"N": 1}, "stopTimeout": 0, "restart": "on-failure"}]}`}
	examples, err := filepath.Glob("../../examples/*/" + manifest.FileName)
	if err != nil || len(examples) == 0 {
		t.Fatalf("found no examples: %v", err)
	}
	for _, path := range examples {
		text, err := os.ReadFile(path)
		berthtest.Must(t, err)
		texts = append(texts, string(text))
	}
	for _, text := range texts {
		if m, report := manifest.Parse(nowhere, text); m == nil {
			t.Errorf("the parser refuses %s: %v", text, report.Faults)
		}
		if err := validate(t, text); err != nil {
			t.Errorf("the schema refuses %s: %v", text, err)
		}
	}
}

func TestTheSchemaAndTheParserSeeTypicalMistakes(t *testing.T) {
	entry := func(section, members string) string {
		return fmt.Sprintf(`{"name": "shop", %q: [{"name": "a", %s}]}`, section, members)
	}
	texts := []string{
		`{}`, `{"name": " "}`, `{"name": "shop", "apps": []}`, `{"name": "shop", "applications": {}}`,
		entry("applications", `"path": "."`), entry("services", `"command": "run"`), entry("services", `"image": "postgres 16"`),
		entry("desktopApplications", `"command": "run", "window": {"width": 100}`),
		entry("desktopApplications", `"command": "run", "runtime": "windows"`),
	}
	for _, members := range []string{
		`"dependOn": []`, `"image": "i"`, `"restart": "unless-stopped"`, `"once": "true"`, `"readyTimeout": 0`, `"environment": ["A=1"]`,
		`"environment": {"A": {}}`, `"ports": [3000]`, `"ports": [{"defaultPort": "80"}]`, `"ports": [{"defaultPort": 70000}]`,
		`"ports": [{"variable": "$PORT"}]`, `"ports": [{"port": 80}]`,
	} {
		texts = append(texts, entry("applications", `"command": "run", `+members))
	}
	for _, text := range texts {
		if _, report := manifest.Parse(nowhere, text); validate(t, text) == nil || len(report.Faults)+len(report.Warnings) == 0 {
			t.Errorf("%s passes the schema or the parser, which reports %v", text, report)
		}
	}
}

// A key that File declares and the parser forgot would take any value in silence.
func TestEveryKeyIsDescribedAndRead(t *testing.T) {
	var visit func(schema *jsonschema.Schema, key, document string)
	visit = func(schema *jsonschema.Schema, key, document string) {
		if schema.Items != nil {
			schema, key, document = schema.Items, key+"[0]", fmt.Sprintf(document, "[%s]")
		}
		for name, property := range schema.Properties {
			key, document := key+"."+name, fmt.Sprintf(document, fmt.Sprintf("{%q: %%s}", name))
			if property.Description == "" {
				t.Errorf("%s has no description", key)
			}
			if isForeign := property.Type == "" && property.Types == nil || name == "$schema"; isForeign {
				continue
			}
			_, report := manifest.Parse(nowhere, fmt.Sprintf(document, "[[]]"))
			if !slices.ContainsFunc(report.Faults, func(p manifest.Problem) bool { return "."+p.Key == key || "."+p.Key == key+"[0]" }) {
				t.Errorf("the parser does not read %s", key)
			}
			visit(property, key, document)
		}
	}
	visit(generatedSchema(t), "", "%s")
}

func TestAWrittenCommandIsReadBackAsItWas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		args := append([]string{"run"}, rapid.SliceOf(rapid.StringOfN(rapid.RuneFrom([]rune("a= \t\n'\"\\$#&<*é")), 0, 3, -1)).Draw(t, "args")...)
		text, err := manifest.File{Name: "shop", Applications: []manifest.ProcessEntry{{Named: manifest.Named{Name: "a"}, Command: args}}}.Text()
		if m, report := manifest.Parse(nowhere, text); m == nil || !slices.Equal(m.Apps[0].Command, args) {
			t.Fatalf("%s gives %+v, %v, %v", text, m, report, err)
		}
	})
}
