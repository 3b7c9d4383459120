package main

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// schema is the keywords that say what type a value has. Bounds and patterns are
// left to GitHub, which changes them more often than berth is upgraded.
type schema struct {
	Ref                  string `json:"$ref"`
	Type, Description    string
	Enum                 []any
	Items                *schema
	Properties           map[string]*schema
	Required             []string
	AdditionalProperties json.RawMessage
	AllOf, AnyOf, OneOf  []*schema
}

// portable gives a schema one type, and no references or alternatives.
func (d *description) portable(s *schema) *jsonschema.Schema {
	out := d.flatten(s)
	switch out.Type = cmp.Or(out.Type, "string"); {
	case out.Type == "array" && out.Items == nil:
		out.Items = &jsonschema.Schema{Type: "string"}
	case out.Type == "object":
		out.Required = slices.DeleteFunc(out.Required, func(name string) bool { return out.Properties[name] == nil })
	}
	return out
}

// flatten may leave the type open, for a part that only adds to another.
func (d *description) flatten(s *schema) *jsonschema.Schema {
	if s.Ref != "" {
		return d.flatten(d.Components.Schemas[path.Base(s.Ref)])
	}
	out := &jsonschema.Schema{
		Type: s.Type, Description: firstSentence(s.Description), Required: slices.Clone(s.Required),
		Enum: slices.DeleteFunc(slices.Clone(s.Enum), func(value any) bool { return value == nil }),
	}
	if s.Items != nil {
		out.Items = d.portable(s.Items)
	}
	if len(s.Properties) > 0 {
		out.Type, out.Properties = "object", map[string]*jsonschema.Schema{}
	}
	for name, property := range s.Properties {
		out.Properties[name] = d.portable(property)
	}
	if values := new(schema); json.Unmarshal(s.AdditionalProperties, values) == nil && values.Type != "" {
		out.AdditionalProperties = d.portable(values)
	}
	for _, part := range s.AllOf {
		extend(out, d.flatten(part))
	}
	for _, alternatives := range [][]*schema{s.OneOf, s.AnyOf} {
		var union *jsonschema.Schema
		for _, alternative := range alternatives {
			union = either(union, d.flatten(alternative))
		}
		if union != nil {
			extend(out, union)
		}
	}
	return out
}

// extend adds to s what a part says and s does not.
func extend(s, part *jsonschema.Schema) {
	s.Type, s.Description = cmp.Or(s.Type, part.Type), cmp.Or(s.Description, part.Description)
	s.Items, s.AdditionalProperties = cmp.Or(s.Items, part.Items), cmp.Or(s.AdditionalProperties, part.AdditionalProperties)
	if s.Enum == nil {
		s.Enum = part.Enum
	}
	s.Required = merged(s.Required, part.Required)
	for name, property := range part.Properties {
		setProperty(s, name, cmp.Or(s.Properties[name], property))
	}
}

// either admits what a or b does. Of two types it keeps the one that can say more.
func either(a, b *jsonschema.Schema) *jsonschema.Schema {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	if a.Type != b.Type && a.Type != "" && b.Type != "" {
		preferred := []string{"string", "number", "integer", "object", "array", "boolean"}
		if slices.Index(preferred, a.Type) < slices.Index(preferred, b.Type) {
			return a
		}
		return b
	}
	a.Type, a.Items, a.AdditionalProperties = cmp.Or(a.Type, b.Type), either(a.Items, b.Items), either(a.AdditionalProperties, b.AdditionalProperties)
	a.Required = slices.DeleteFunc(a.Required, func(name string) bool { return !slices.Contains(b.Required, name) })
	if len(a.Enum) == 0 || len(b.Enum) == 0 {
		a.Enum = nil
	} else {
		a.Enum = merged(a.Enum, b.Enum)
	}
	for name, property := range b.Properties {
		setProperty(a, name, either(a.Properties[name], property))
	}
	return a
}

func setProperty(s *jsonschema.Schema, name string, property *jsonschema.Schema) {
	if s.Properties == nil {
		s.Properties = map[string]*jsonschema.Schema{}
	}
	s.Properties[name] = property
}

func merged[T comparable](list, more []T) []T {
	for _, value := range more {
		if !slices.Contains(list, value) {
			list = append(list, value)
		}
	}
	return list
}

var markdownLink = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`) })

// firstSentence is short or nothing, since every word costs an agent context.
func firstSentence(text string) string {
	const longest = 120
	text, _, _ = strings.Cut(strings.TrimSpace(markdownLink().ReplaceAllString(text, "$1")), "\n")
	if text, _, _ = strings.Cut(strings.ReplaceAll(text, "e.g. ", "such as "), ". "); len(text) > longest {
		return ""
	}
	return strings.TrimRight(text, ". ")
}
