// Package catalog is every operation of GitHub's REST API, reduced from GitHub's
// OpenAPI description as npm's @octokit/openapi carries it. LICENSE is its notice.
package catalog

//go:generate go run ./reduce 24.0.0

import (
	"archive/zip"
	"bufio"
	"bytes"
	_ "embed" // The archive.
	"encoding/json"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// archive has a file for each group, with an operation on each line, so that
// finding one unpacks a small part and parses a single line.
//
//go:embed operations.zip
var archive string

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

// Group is the part of an id before its slash.
func Group(id string) string {
	group, _, _ := strings.Cut(id, "/")
	return group
}

// Find returns a copy of the operation with that id.
func Find(id string) (operation Operation, found bool) {
	file, err := open().Open(Group(id))
	if err != nil {
		return operation, false
	}
	defer file.Close()
	start := []byte(`{"id":"` + id + `",`)
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if bytes.HasPrefix(lines.Bytes(), start) {
			err := json.Unmarshal(lines.Bytes(), &operation)
			return operation, err == nil && operation.ID == id
		}
	}
	return operation, false
}

// Search lists, by id, the operations whose headings have all the words.
func Search(words ...string) ([]Heading, error) {
	found, files := []Heading{}, open()
	for _, file := range files.File {
		lines, err := fs.ReadFile(files, file.Name)
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(lines) {
			var h Heading
			if err := json.Unmarshal(line, &h); err != nil {
				return nil, err
			}
			text := strings.ToLower(h.ID + " " + h.Method + " " + h.Path + " " + h.Summary)
			if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) }) {
				found = append(found, h)
			}
		}
	}
	return found, nil
}

var open = sync.OnceValue(func() *zip.Reader {
	files, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	if err != nil {
		panic(err) // It is part of the program.
	}
	return files
})
