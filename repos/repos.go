// Package repos is the commands on git repositories: the list of them, git
// operations, worktrees and automation. An agent meets every gate that the
// operator does, and no argument lifts one.
package repos

import (
	"github.com/berth/berth/apps"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
)

// Service holds what the commands need.
type Service struct {
	// Accounts must be set before the first call.
	Accounts Accounts

	home  home.Dir
	store *db.DB
	apps  *apps.Service
}

// New returns the service for a state folder.
func New(dir home.Dir, store *db.DB, workspaces *apps.Service) *Service {
	return &Service{home: dir, store: store, apps: workspaces}
}

// Commands lists the commands, in the order in which help shows them.
func (s *Service) Commands() []*command.Command {
	return []*command.Command{
		s.listCommand(), s.openCommand(), s.selectCommand(), s.cloneCommand(), s.cloneBatchCommand(), s.allowCommand(), s.forgetCommand(),
		s.listTabsCommand(), s.selectTabCommand(), s.closeTabCommand(),
		s.statusCommand(), s.diffCommand(), s.commitCommand(), s.fetchCommand(), s.pullCommand(), s.pushCommand(),
		s.branchesCommand(), s.createBranchCommand(), s.mergeCommand(),
		s.createWorktreeCommand(), s.removeWorktreeCommand(),
		s.automationStatusCommand(), s.automationRunCommand(), s.automationSetCommand(),
	}
}
