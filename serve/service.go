// Package serve is berth's HTTP server: the agent listener, MCP, REST and the
// resource routes, all derived from the command registry.
package serve

import (
	"context"
	"errors"
	"io"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
)

// Service runs the server, and manages it from other processes.
type Service struct {
	dir      home.Dir
	store    *db.DB
	registry *command.Registry
	version  string
}

// New makes the service. The registry may be filled afterwards.
func New(dir home.Dir, store *db.DB, registry *command.Registry, version string) *Service {
	return &Service{dir: dir, store: store, registry: registry, version: version}
}

// Reload has a running server reread the database.
func Reload(context.Context, home.Dir) error { return nil }

// Commands lists the operator's commands for the server.
func (s *Service) Commands() []*command.Command { return nil }

// Run is the foreground server.
func (s *Service) Run(context.Context, command.Caller, int, func(url string)) error {
	return errors.ErrUnsupported
}

// RunDetached is the server on an inherited claim.
func (s *Service) RunDetached(context.Context, int) error { return errors.ErrUnsupported }

// Bridge relays JSON-RPC to the server.
func (s *Service) Bridge(context.Context, command.Caller, []command.Toolset, io.Reader, io.Writer) error {
	return errors.ErrUnsupported
}
