package github

import (
	"context"
	"errors"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/github/function"
	"github.com/berth/berth/repos"
)

// bind finds what a repository is bound to now.
func (s *Service) bind(ctx context.Context, repository db.Repository) (none function.Binding, _ db.Account, _ error) {
	if repos.Missing(repository) {
		return none, db.Account{}, command.Errorf(command.PreconditionFailed, "the repository %s is missing", repository.Path).WithHint("put it back")
	}
	remote, found := repos.Origin(repository)
	if !found || remote.Owner == "" || remote.Name == "" || strings.Contains(remote.Owner, "/") {
		return none, db.Account{}, command.Errorf(command.PreconditionFailed, "%s has no remote of the form HOST/OWNER/NAME", repository.Path).
			WithHint("add one with git remote add origin URL")
	}
	account, found, err := s.Accounts.Selected(ctx, repository)
	if err == nil && !found {
		err = command.Errorf(command.PreconditionFailed, "%s has no account", repository.Path).
			WithHint("berth accounts add saves one, and berth accounts use selects it")
	}
	return function.Binding{
		Provider: function.Provider, RepositoryPath: repository.Path, RemoteHost: remote.Host, RemoteFullName: remote.Owner + "/" + remote.Name,
		Endpoint: account.Endpoint, AccountKey: account.Key(),
	}, account, err
}

// rebind resolves a binding again, and returns its account if nothing has changed.
func (s *Service) rebind(ctx context.Context, call *command.Call, was function.Binding) (db.Account, error) {
	changed := func(format string, args ...any) (db.Account, error) {
		return db.Account{}, command.Errorf(command.BindingChanged, format, args...).
			WithHint("nothing was sent; the operator can put that back, or add the function again")
	}
	repository, err := s.store.RepositoryAt(ctx, call.Profile, was.RepositoryPath)
	if errors.Is(err, db.ErrNotFound) {
		return changed("the repository %s is no longer registered", was.RepositoryPath)
	} else if err != nil {
		return db.Account{}, err
	}
	switch now, account, err := s.bind(ctx, repository); {
	case err != nil && command.AsError(err).Code == command.PreconditionFailed:
		return changed("%v", err)
	case err != nil:
		return db.Account{}, err
	case now.RemoteHost != was.RemoteHost || now.RemoteFullName != was.RemoteFullName:
		return changed("the remote has changed from %s/%s to %s/%s", was.RemoteHost, was.RemoteFullName, now.RemoteHost, now.RemoteFullName)
	case now.Endpoint != was.Endpoint:
		return changed("the endpoint has changed from %s to %s", was.Endpoint, now.Endpoint)
	case now != was:
		return changed("the account has changed from %s to %s (%s)", was.AccountKey, now.AccountKey, account.Login)
	default:
		return account, nil
	}
}
