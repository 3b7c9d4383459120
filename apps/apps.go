// Package apps is the commands on workspaces: folders with an agent-up.json,
// each of which gets a running stack of its own. Its subpackages do the work.
package apps

import (
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
)

// The stems of the resource routes.
const (
	workspaceRoute    = "/api/workspaces/{workspaceId}"
	applicationRoute  = workspaceRoute + "/applications/{application}"
	applicationsRoute = workspaceRoute + "/applications/{applications}"
)

// Service holds what the commands need.
type Service struct {
	home  home.Dir
	store *db.DB
	lines supervisor.Lines
}

// New returns the service for a state folder.
func New(dir home.Dir, store *db.DB) *Service { return &Service{home: dir, store: store} }

// Commands lists the commands, in the order in which help shows them.
func (s *Service) Commands() []*command.Command {
	return []*command.Command{
		s.upCommand(), s.downCommand(), s.downAllCommand(), s.restartCommand(),
		s.statusCommand(), s.listCommand(), s.logsCommand(), s.waitCommand(),
		s.metricsCommand(), s.eventsCommand(), s.diagnoseCommand(), s.checkCommand(), formatCommand(),
		s.envCommand(), s.execCommand(), s.removeCommand(), s.pruneCommand(),
		s.portsCommand(), s.trustCommand(),
	}
}

// Supervise is the life of a workspace's supervisor process.
func (s *Service) Supervise(workspaceID string) error { return supervisor.Run(s.home, workspaceID) }

// Supervisor is the way to a workspace's supervisor.
func (s *Service) Supervisor(workspaceID string) supervisor.Client {
	return supervisor.Client{Home: s.home, Store: s.store, WorkspaceID: workspaceID, Lines: &s.lines}
}

// reportingClient is a client that tells the caller what it waits for.
func (s *Service) reportingClient(call *command.Call, workspaceID string) supervisor.Client {
	client := s.Supervisor(workspaceID)
	if call.OnProgress != nil {
		client.OnProgress = call.Progress
	}
	return client
}
