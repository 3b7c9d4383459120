// Package proxy lets a browser that was given a ticket reach an app, which
// itself listens on loopback only. It holds the commands that issue tickets and
// the handler that honours them.
package proxy

import (
	"context"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
)

// appKind is the kind of the tickets that lead to an app.
const appKind = "application"

// Service holds what the commands need.
type Service struct {
	home        home.Dir
	store       *db.DB
	apps        *apps.Service
	startServer func(context.Context, command.Caller) error
}

// New returns the service for a state folder. startServer returns once a server listens.
func New(dir home.Dir, store *db.DB, workspaces *apps.Service, startServer func(context.Context, command.Caller) error) *Service {
	return &Service{home: dir, store: store, apps: workspaces, startServer: startServer}
}

// Commands lists the commands, in the order in which help shows them.
func (s *Service) Commands() []*command.Command {
	return []*command.Command{s.openCommand(), s.issueCommand(), s.listCommand(), s.revokeCommand()}
}
