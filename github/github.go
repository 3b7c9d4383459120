// Package github is the commands on named functions and reviews. The operator
// publishes just the calls that an agent needs, each bound to one repository and
// account, and reads every write before it is sent.
package github

import (
	"slices"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/github/accounts"
	"github.com/berth/berth/home"
	"github.com/berth/berth/repos"
)

// Service holds what the commands need.
type Service struct {
	// Accounts are the ones that make the requests.
	Accounts *accounts.Service

	home   home.Dir
	store  *db.DB
	repos  *repos.Service
	loaded loadCache
}

// New returns the service for a state folder.
func New(dir home.Dir, store *db.DB, repositories *repos.Service) *Service {
	return &Service{Accounts: accounts.New(store, repositories), home: dir, store: store, repos: repositories}
}

// Commands lists the commands, in the order in which help shows them.
func (s *Service) Commands() []*command.Command {
	return slices.Concat(s.Accounts.Commands(), []*command.Command{
		operationsCommand(), s.addCommand(), s.listCommand(), s.showCommand(), s.invokeCommand(), s.removeCommand(),
		s.listReviewsCommand(), s.showReviewCommand(), s.getReviewCommand(), s.approveCommand(), s.rejectCommand(),
		s.workflowCommand(),
	})
}

// Lists are the names that a shell can complete.
func (s *Service) Lists() []command.List {
	return []command.List{
		command.ProfileList("accounts", s.store.Accounts, func(a db.Account) command.Choice { return command.Choice{Value: a.Login, Note: a.Endpoint} }),
		command.ProfileList("functions", s.store.Functions, func(f db.Function) command.Choice { return command.Choice{Value: f.Name} }),
		command.ProfileList("reviews", s.store.PendingReviews, func(r db.Review) command.Choice { return command.Choice{Value: r.ID} }),
	}
}
