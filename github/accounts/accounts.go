// Package accounts is the commands on GitHub accounts, and the one place where
// a token is read and put to use.
package accounts

import (
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/github/api"
	"github.com/berth/berth/repos"
	"github.com/berth/berth/secret"
)

// Service holds what the commands need.
type Service struct {
	store  *db.DB
	repos  *repos.Service
	client api.Client
	tokens *tokenCache
}

// New returns the service.
func New(store *db.DB, repositories *repos.Service) *Service {
	return &Service{store: store, repos: repositories, tokens: newTokenCache()}
}

// Commands lists the commands, in the order in which help shows them.
func (s *Service) Commands() []*command.Command {
	return []*command.Command{s.listCommand(), s.addCommand(), s.useCommand(), s.confirmCommand(), s.removeCommand()}
}

// Account is all that is ever shown of an account.
type Account struct {
	Login    string `json:"login"`
	Endpoint string `json:"endpoint"`
	Name     string `json:"name"`
	// Unconfirmed is set for an imported account that cannot be used yet.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}

func shown(a db.Account) Account { return Account{a.Login, a.Endpoint, a.Name, !a.Confirmed} }

func (s *Service) listCommand() *command.Command {
	return command.New(command.Spec{
		Name: "list-accounts", Shell: "accounts list", Summary: "List the GitHub accounts",
		Examples: []string{"berth accounts list"},
		Risk:     command.Read, Audience: command.Anyone, Toolset: command.Git,
	}, func(ctx context.Context, call *command.Call, _ struct{}) ([]Account, error) {
		saved, err := s.store.Accounts(ctx, call.Profile)
		all := make([]Account, len(saved))
		for i, account := range saved {
			all[i] = shown(account)
		}
		return all, err
	}, showAccounts)
}

func showAccounts(v *command.View, all []Account) {
	if len(all) == 0 {
		v.Aside(command.Plain.Of("No accounts. berth accounts add saves one."))
		return
	}
	v.Table("LOGIN", "NAME", "ENDPOINT", "")
	for _, a := range all {
		note := ""
		if a.Unconfirmed {
			note = "needs berth accounts confirm"
		}
		v.Row(command.Strong.Of(a.Login), command.Plain.Of(a.Name), command.Plain.Of(a.Endpoint), command.Caution.Of(note))
	}
}

type choice struct {
	Login    string `json:"login" arg:"LOGIN" complete:"accounts" jsonschema:"the account's login"`
	Endpoint string `json:"endpoint,omitempty" flag:"endpoint" jsonschema:"its endpoint, if two accounts have that login"`
}

func (s *Service) find(ctx context.Context, call *command.Call, in choice) (db.Account, error) {
	all, err := s.store.Accounts(ctx, call.Profile)
	var endpoint api.Endpoint
	if err == nil && in.Endpoint != "" {
		endpoint, err = api.ParseEndpoint(in.Endpoint)
	}
	if err != nil {
		return db.Account{}, err
	}
	all = slices.DeleteFunc(all, func(a db.Account) bool {
		return !strings.EqualFold(a.Login, in.Login) && a.Key() != in.Login || endpoint != "" && a.Endpoint != string(endpoint)
	})
	switch len(all) {
	case 0:
		return db.Account{}, command.Errorf(command.NotFound, "no account has the login %.100q", in.Login).WithHint("berth accounts list shows the accounts")
	case 1:
		return all[0], nil
	}
	return db.Account{}, command.Errorf(command.Conflict, "%d accounts have the login %s", len(all), in.Login).
		WithHint("give --endpoint too, or in place of the login a key such as %s", all[0].Key())
}

// Removed is the result of removing an account.
type Removed struct {
	Removed string `json:"removed"`
	// Warning is set if its keyring entry could not be deleted.
	Warning string `json:"warning,omitempty"`
}

func (s *Service) removeCommand() *command.Command {
	return command.New(command.Spec{
		Name: "remove_account", Shell: "accounts remove", Summary: "Forget an account, and delete its keyring entry",
		Description: "Its functions fail until it is added again. The token is not revoked.",
		Examples:    []string{"berth accounts remove my-login"},
		Risk:        command.Destructive,
	}, func(ctx context.Context, call *command.Call, in choice) (Removed, error) {
		account, err := s.find(ctx, call, in)
		if err == nil {
			err = s.store.RemoveAccount(ctx, account)
		}
		if err != nil {
			return Removed{}, err
		}
		removed := Removed{Removed: account.Login}
		if err := secret.Ref(account.TokenFrom).Forget(ctx, call); err != nil {
			removed.Warning = "its token is still in the keyring, because " + command.AsError(err).Message
		}
		return removed, nil
	}, func(v *command.View, removed Removed) {
		v.Say("Removed %s.", removed.Removed)
		if removed.Warning != "" {
			v.Warn(removed.Warning)
		}
	})
}
