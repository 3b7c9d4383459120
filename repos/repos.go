// Package repos is the commands on git repositories: the list of them, git
// operations, worktrees and automation. An agent meets every gate that the
// operator does, and no argument lifts one.
package repos

import (
	"github.com/berth/berth/apps"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
)

// Service holds what the commands need.
type Service struct {
	home  home.Dir
	store *db.DB
	apps  *apps.Service
}

// New returns the service for a state folder.
func New(dir home.Dir, store *db.DB, workspaces *apps.Service) *Service {
	return &Service{home: dir, store: store, apps: workspaces}
}
