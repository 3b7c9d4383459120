package main

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/berth/berth/github/catalog"
)

// description is as much of OpenAPI 3.0 as the catalog draws on.
type description struct {
	Paths      map[string]map[string]operation
	Components struct {
		Parameters map[string]parameter
		Schemas    map[string]*schema
	}
}

type operation struct {
	OperationID, Summary string
	Parameters           []parameter
	RequestBody          *struct {
		Content map[string]struct{ Schema *schema }
	}
}

type parameter struct {
	Ref               string `json:"$ref"`
	Name, Description string
	In                catalog.Place
	Required          bool
	Schema            *schema
}

// operations are in the order of their ids.
func (d *description) operations() (all []catalog.Operation) {
	for route, methods := range d.Paths {
		for method, o := range methods {
			heading := catalog.Heading{ID: o.OperationID, Method: strings.ToUpper(method), Path: route, Summary: o.Summary}
			all = append(all, d.operation(heading, o))
		}
	}
	slices.SortFunc(all, func(a, b catalog.Operation) int { return strings.Compare(a.ID, b.ID) })
	return all
}

func (d *description) operation(heading catalog.Heading, o operation) catalog.Operation {
	reduced := catalog.Operation{Heading: heading}
	for _, p := range o.Parameters {
		if p.Ref != "" {
			p = d.Components.Parameters[path.Base(p.Ref)]
		}
		schema := d.portable(p.Schema)
		schema.Description = firstSentence(p.Description)
		reduced.Parameters = append(reduced.Parameters, catalog.Parameter{Name: p.Name, In: p.In, Required: p.Required, Schema: schema})
	}
	if o.RequestBody == nil {
		return reduced
	}
	content, isJSON := o.RequestBody.Content["application/json"]
	if !isJSON {
		reduced.Unfit = "its body is not JSON"
		return reduced
	}
	body := d.portable(content.Schema)
	reduced.HasBody = true
	if len(body.Properties) == 0 && (body.Type != "object" || body.AdditionalProperties != nil) {
		reduced.Unfit = "its body has no fixed members"
	}
	for _, name := range slices.Sorted(maps.Keys(body.Properties)) {
		reduced.Parameters = append(reduced.Parameters,
			catalog.Parameter{Name: name, In: catalog.InBody, Required: slices.Contains(body.Required, name), Schema: body.Properties[name]})
	}
	return reduced
}
