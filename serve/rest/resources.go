package rest

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/serve/gate"
)

// resource is one resource route of a command.
type resource struct {
	command.Route
	command   *command.Command
	params    map[string]command.Param
	wildcards []string
}

func resources(registry *command.Registry) []resource {
	var found []resource
	for _, c := range registry.ForAgents() {
		params := map[string]command.Param{}
		for _, p := range c.Params() {
			params[p.Name] = p
		}
		for _, route := range c.Routes {
			found = append(found, resource{route, c, params, wildcards(route.Path)})
		}
	}
	return found
}

func wildcards(path string) []string {
	var names []string
	for segment := range strings.SplitSeq(path, "/") {
		if strings.HasPrefix(segment, "{") {
			names = append(names, strings.Trim(segment, "{}"))
		}
	}
	return names
}

// MountResources adds the resource routes.
func MountResources(router *gate.Router, registry *command.Registry) {
	for _, route := range resources(registry) {
		router.Handle(route.Method, route.Path, route.serve)
	}
}

func (s resource) serve(w http.ResponseWriter, r *gate.Request) error {
	args, err := s.arguments(r)
	if err != nil {
		return err
	}
	if s.Follow {
		return stream(w, func(emit func(json.RawMessage) error) error {
			return r.Follow(s.command, args, func(item json.RawMessage) error { return emit(s.pick(item)) })
		})
	}
	if s.Picture {
		r.Caller.Canvas = &command.Canvas{Wanted: true}
	}
	data, err := r.Invoke(s.command, args)
	if err != nil {
		return err
	}
	if s.Picture {
		gate.Send(w, http.StatusOK, pngType, r.Caller.Canvas.PNG)
		return nil
	}
	gate.ReplyJSON(w, s.pick(data))
	return nil
}

// arguments gathers the path, the query and the body. Names that the command
// does not know are kept, for its schema to refuse.
func (s resource) arguments(r *gate.Request) (json.RawMessage, error) {
	body, err := members(r.JSON)
	if err != nil {
		return nil, err
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, command.Errorf(command.InvalidArguments, "the query is malformed: %v", err)
	}
	args := map[string]any{}
	for _, name := range s.wildcards {
		args[name] = s.params[name].FromText(r.PathValue(name))
	}
	for name, words := range query {
		if err := add(args, name, s.params[name].FromText(words...)); err != nil {
			return nil, err
		}
	}
	for name, value := range body {
		if err := add(args, name, value); err != nil {
			return nil, err
		}
	}
	return command.Encode(args)
}

func add(args map[string]any, name string, value any) error {
	if _, given := args[name]; given {
		return command.Errorf(command.InvalidArguments, "argument %.64q is given twice", name).
			WithHint("give it in just one of the path, the query and the body")
	}
	args[name] = value
	return nil
}

func (s resource) pick(data json.RawMessage) json.RawMessage {
	if s.Member == "" {
		return data
	}
	if object, _ := members(data); object[s.Member] != nil {
		return object[s.Member]
	}
	return json.RawMessage("null")
}
