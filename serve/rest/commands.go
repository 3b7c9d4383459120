// Package rest serves the registry's commands as plain HTTP: under /api/v1,
// and at the resource routes that they name.
package rest

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/berth/berth/command"
	"github.com/berth/berth/serve/gate"
	"github.com/berth/berth/serve/tools"
)

// Prefix begins the path of every route that takes a command by name.
const Prefix = "/api/v1"

const (
	infoPath     = Prefix + "/info"
	openAPIPath  = Prefix + "/openapi.json"
	commandPath  = Prefix + "/command/"
	commandsPath = Prefix + "/commands"
)

// Info is what the server says of itself.
type Info struct {
	Name string `json:"name"`
	// Version is that of the interface, and Release that of the program.
	Version  int      `json:"version"`
	Release  string   `json:"release"`
	MCP      string   `json:"mcp"`
	REST     string   `json:"rest"`
	Commands []string `json:"commands"`
	Limits   Limits   `json:"limits"`
}

// Limits are the gate's limits.
type Limits struct {
	BodyBytes      int `json:"bodyBytes"`
	ActiveCommands int `json:"activeCommands"`
	QueuedCommands int `json:"queuedCommands"`
}

// Describe makes the info document of a server that offers these commands.
func Describe(offered []*command.Command, release string) Info {
	info := Info{
		Name: "berth", Version: 1, Release: release, MCP: tools.Path, REST: Prefix, Commands: []string{},
		Limits: Limits{command.MaxArgumentBytes, gate.MaxRunning, gate.MaxWaiting},
	}
	for _, c := range offered {
		info.Commands = append(info.Commands, c.Name)
	}
	return info
}

type namedCall struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty"`
}

// Mount adds the routes under Prefix.
func Mount(router *gate.Router, registry *command.Registry, release string) {
	router.Handle(http.MethodGet, infoPath, func(w http.ResponseWriter, r *gate.Request) error {
		return gate.Reply(w, Describe(registry.Offered(r.Context(), ""), release))
	})
	router.Handle(http.MethodGet, openAPIPath, func(w http.ResponseWriter, r *gate.Request) error {
		return gate.Reply(w, newDocument(r.Context(), registry, release))
	})
	router.Handle(http.MethodPost, commandPath+"{name}", func(w http.ResponseWriter, r *gate.Request) error {
		return invoke(w, r, registry, namedCall{r.PathValue("name"), r.JSON})
	})
	router.Handle(http.MethodPost, commandsPath, func(w http.ResponseWriter, r *gate.Request) error {
		var call namedCall
		decoder := json.NewDecoder(bytes.NewReader(r.JSON))
		decoder.DisallowUnknownFields()
		if decoder.Decode(&call) != nil || call.Name == "" {
			return command.Errorf(command.InvalidArguments, `the body must be {"name": …, "args": {…}}`)
		}
		return invoke(w, r, registry, call)
	})
}

func invoke(w http.ResponseWriter, r *gate.Request, registry *command.Registry, call namedCall) error {
	if _, err := members(call.Args); err != nil {
		return err
	}
	c, failure := registry.Find(r.Caller, call.Name)
	if failure != nil {
		return failure
	}
	data, err := r.Invoke(c, call.Args)
	if err == nil {
		gate.ReplyJSON(w, []byte(`{"ok":true,"data":`), data, []byte("}"))
		return nil
	}
	failure = command.AsError(err)
	if _, refused := errors.AsType[*gate.Refusal](err); refused || failure.Code == command.InvalidArguments || failure.Code == command.QueueFull {
		return err
	}
	return &gate.Refusal{Status: http.StatusUnprocessableEntity, Failure: failure}
}

// members splits a JSON object, which may be absent, and leaves its values as they are.
func members(object json.RawMessage) (map[string]json.RawMessage, error) {
	var found map[string]json.RawMessage
	if len(object) > 0 && json.Unmarshal(object, &found) != nil {
		return nil, command.Errorf(command.InvalidArguments, "the arguments must be a JSON object")
	}
	return found, nil
}
