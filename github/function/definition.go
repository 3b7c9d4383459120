// Package function turns a catalog operation or a GraphQL document into a named
// function: a closed schema, a risk, and the request for given arguments. It
// reads no state and sends nothing.
package function

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/berth/berth/command"
)

const (
	longestName        = 64
	longestDescription = 500

	// ToolPrefix begins the name of a function's own command.
	ToolPrefix = "github_api_"
	// Provider is the only one there is.
	Provider = "github"
)

// Binding is what a function's requests are about, and who makes them.
type Binding struct {
	Provider       string `json:"provider"`
	RepositoryPath string `json:"repositoryPath"`
	RemoteHost     string `json:"remoteHost"`
	RemoteFullName string `json:"remoteFullName"`
	Endpoint       string `json:"endpoint"`
	AccountKey     string `json:"accountKey"`
}

// Template is a request, less an agent's arguments.
type Template struct {
	OperationID string `json:"operationId"`
	// Route is the method and path of a catalog operation.
	Route   string `json:"route,omitempty"`
	GraphQL string `json:"graphql,omitempty"`
	// Set holds the arguments that the operator has pinned, and null for those left out.
	Set command.Members `json:"set,omitempty"`
}

const omitted = "null"

// Omits reports whether an argument is neither offered nor sent.
func (t Template) Omits(name string) bool { return string(t.Set[name]) == omitted }

// Definition is a function as it is stored and exported. Its last three fields
// follow from the others, and are there to show that those have not changed.
type Definition struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Binding     Binding  `json:"binding"`
	Template    Template `json:"template"`

	Risk command.Risk `json:"risk"`
	// InputSchema has no descriptions, which may change with the catalog.
	InputSchema json.RawMessage `json:"inputSchema"`
	Fingerprint string          `json:"fingerprint"`
}

// CheckName refuses what cannot name a function.
func CheckName(name string) error {
	if name == "" || len(name) > longestName || name[0] < 'a' || name[0] > 'z' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		return invalid("%.100q cannot name a function", name).WithHint("use a lowercase letter, then up to %d of a-z, 0-9, _ and -", longestName-1)
	}
	return nil
}

// ToolName is the name under which a function is listed. Clients reject one of
// over 64 characters.
func ToolName(name string) string {
	const longest, digits = 64, 8
	full := ToolPrefix + name
	if len(full) <= longest {
		return full
	}
	return full[:longest-digits-1] + "_" + digest([]byte(name))[:digits]
}

func (d *Definition) checkLabels() error {
	if utf8.RuneCountInString(d.Description) > longestDescription || strings.ContainsFunc(d.Description, unicode.IsControl) {
		return invalid("the description is not one line of at most %d characters", longestDescription)
	}
	if d.ID == "" || len(d.ID) > longestName {
		return invalid("the id is missing or too long")
	}
	return cmp.Or(CheckName(d.Name), checkText("the description", d.Description))
}

// fingerprint covers the risk and the schema too, which tells a definition that
// has been edited from one that another berth derived.
func (d *Definition) fingerprint() string {
	var schema any
	_ = json.Unmarshal(d.InputSchema, &schema)                               // It has been parsed. This gives it one spelling.
	covered, _ := json.Marshal([]any{d.Binding, d.Template, d.Risk, schema}) // So has what was pinned.
	return digest(covered)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// outline is a schema without its descriptions, in one spelling.
func outline(schema *jsonschema.Schema) json.RawMessage {
	schema = schema.CloneSchemas()
	walk(schema, func(s *jsonschema.Schema) { s.Description, s.PropertyOrder = "", nil })
	text, _ := command.Encode(schema) // One that does not encode matches no other.
	return text
}

// walk visits a schema, and then those below it.
func walk(schema *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	if schema == nil {
		return
	}
	visit(schema)
	walk(schema.Items, visit)
	walk(schema.AdditionalProperties, visit)
	for _, property := range schema.Properties {
		walk(property, visit)
	}
}

func invalid(format string, args ...any) *command.Error {
	return command.Errorf(command.InvalidArguments, format, args...)
}
