// Package catalog is every operation of GitHub's REST API, reduced from GitHub's
// OpenAPI description as npm's @octokit/openapi carries it. LICENSE is its notice.
package catalog

//go:generate go run ./reduce 24.0.0

import (
	_ "embed" // The operations.
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// operations has one on each line, so that finding one parses no other. It is
// not packed, since a page that nobody reads costs nothing.
//
//go:embed operations.jsonl
var operations string

// Heading is what an operation is searched by.
type Heading struct {
	ID      string `json:"id"`
	Method  string `json:"method"`
	Path    string `json:"path"`
	Summary string `json:"summary"`
}

// Operation is one REST operation.
type Operation struct {
	Heading
	Parameters []Parameter `json:"parameters,omitempty"`
	// HasBody is set if it takes a JSON object, whose members are parameters.
	HasBody bool `json:"hasBody,omitempty"`
	// Unfit says why it cannot be called with JSON arguments, if so.
	Unfit string `json:"unfit,omitempty"`
}

// Place is where a parameter goes in a request.
type Place string

// The places.
const (
	InPath  Place = "path"
	InQuery Place = "query"
	InBody  Place = "body"
)

// Parameter is one input of an operation. Its schema has a single type at every
// level, and no references or alternatives.
type Parameter struct {
	Name     string             `json:"name"`
	In       Place              `json:"in"`
	Required bool               `json:"required,omitempty"`
	Schema   *jsonschema.Schema `json:"schema"`
}

// Find returns a copy of the operation with that id.
func Find(id string) (operation Operation, found bool) {
	start := `{"id":"` + id + `",`
	for line := range strings.Lines(operations) {
		if strings.HasPrefix(line, start) {
			err := json.Unmarshal([]byte(line), &operation)
			return operation, err == nil && operation.ID == id
		}
	}
	return operation, false
}

// Search lists, by id, the operations whose headings have all the words.
func Search(words ...string) ([]Heading, error) {
	found := []Heading{}
	for line := range strings.Lines(operations) {
		// The parameters are most of a line.
		if heading, _, more := strings.Cut(line, `,"parameters":[`); more {
			line = heading + "}"
		}
		var h Heading
		if err := json.Unmarshal([]byte(line), &h); err != nil {
			return nil, err
		}
		text := strings.ToLower(h.ID + " " + h.Method + " " + h.Path + " " + h.Summary)
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) }) {
			found = append(found, h)
		}
	}
	return found, nil
}
