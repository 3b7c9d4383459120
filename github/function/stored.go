package function

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// Stored is a definition that nobody has edited.
type Stored struct {
	Name string
	// Function derives it anew on first use, so that a call of one function does
	// not pay for the others. If it derives differently, as after an upgrade of
	// the catalog, the function is Outdated.
	Function func() *Function
}

// Load reads a stored definition. If it has been edited, the error names what has changed.
func Load(text string) (Stored, error) {
	var d Definition
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&d); err != nil {
		return Stored{}, fmt.Errorf("it is not a function's definition: %.200w", err)
	}
	stored := Stored{d.Name, sync.OnceValue(d.deriveAgain)}
	intact := d.checkLabels() == nil && d.Fingerprint == d.fingerprint()
	if !intact && stored.Function().Outdated != "" {
		return Stored{}, errors.New(stored.Function().Outdated)
	}
	return stored, nil
}

func (d *Definition) deriveAgain() *Function {
	f, err := New(*d)
	if err == nil {
		err = f.matches(*d)
	}
	if err != nil {
		return &Function{Definition: *d, Outdated: err.Error(), Schema: closedObject()}
	}
	return f
}

func (f *Function) matches(stored Definition) error {
	var schema jsonschema.Schema
	switch {
	case f.Template.OperationID != stored.Template.OperationID || f.Template.Route != stored.Template.Route:
		return invalid("its template has changed")
	case f.Risk != stored.Risk:
		return invalid("its risk has changed")
	case json.Unmarshal(stored.InputSchema, &schema) != nil || !bytes.Equal(outline(&schema), f.InputSchema):
		return invalid("its schema has changed")
	case f.Fingerprint != stored.Fingerprint:
		return invalid("its fingerprint does not match: that, its template or its binding has changed")
	}
	return nil
}
