package accounts

import (
	"context"
	"net/url"
	"slices"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/github/api"
	"github.com/berth/berth/repos"
	"github.com/berth/berth/repos/git"
)

// Selected finds a repository's account: the one that was chosen for it, or else
// the only one at its remote's host.
func (s *Service) Selected(ctx context.Context, repository db.Repository) (_ db.Account, found bool, _ error) {
	all, err := s.store.Accounts(ctx, repository.Profile)
	if len(all) == 0 {
		return db.Account{}, false, err
	}
	fits := func(a db.Account) bool { return a.Key() == repository.AccountKey }
	if repository.AccountKey == "" {
		remote, _ := repos.Origin(repository)
		fits = func(a db.Account) bool { return api.Endpoint(a.Endpoint).Git().Hostname() == remote.Host }
	}
	account, found := only(all, fits)
	return account, found, nil
}

func only(all []db.Account, fits func(db.Account) bool) (_ db.Account, found bool) {
	if all = slices.DeleteFunc(all, func(a db.Account) bool { return !fits(a) }); len(all) != 1 {
		return db.Account{}, false
	}
	return all[0], true
}

// Lookup is what package repos asks of accounts.
func (s *Service) Lookup() repos.Accounts {
	return repos.Accounts{Login: s.login, Key: func(ctx context.Context, repository db.Repository) string {
		if account, found, _ := s.Selected(ctx, repository); found { // It only completes a description.
			return account.Key()
		}
		return ""
	}}
}

// login never falls back from a chosen account on another.
func (s *Service) login(ctx context.Context, call *command.Call, chosenKey string, address *url.URL) (*git.Login, error) {
	all, err := s.store.Accounts(ctx, call.Profile)
	origin := api.OriginOf(address)
	account, found := only(all, func(a db.Account) bool {
		return api.Endpoint(a.Endpoint).Git().String() == origin && (chosenKey == "" || a.Key() == chosenKey)
	})
	if !found {
		return nil, err
	}
	session, err := s.Open(ctx, call, account)
	if err != nil {
		return nil, err
	}
	return &git.Login{Origin: origin, User: gitUser, Password: session.token}, nil
}

type useInput struct {
	choice
	repos.Selector
}

// Selection is a repository and its account.
type Selection struct {
	Account
	Path string `json:"path"`
}

func (s *Service) useCommand() *command.Command {
	return command.New(command.Spec{
		Name: "use_account", Shell: "accounts use", Summary: "Select the account of the current repository",
		Description: "The only account at the remote's host needs no selecting.",
		Examples:    []string{"berth accounts use my-login"},
		Risk:        command.Write,
	}, func(ctx context.Context, call *command.Call, in useInput) (Selection, error) {
		account, err := s.find(ctx, call, in.choice)
		if err != nil {
			return Selection{}, err
		}
		target, err := s.repos.Resolve(ctx, call, in.Selector)
		if err != nil {
			return Selection{}, err
		}
		return Selection{shown(account), target.Path}, s.store.SelectAccount(ctx, target.ID, account.Key())
	}, func(v *command.View, s Selection) { v.Say("%s uses %s at %s.", s.Path, s.Login, s.Endpoint) })
}
