package accounts

import (
	"context"
	"fmt"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/github/api"
	"github.com/berth/berth/secret"
)

// Export lists a profile's accounts as a file carries them.
func Export(ctx context.Context, store *db.DB, profile string) ([]db.AccountDefinition, error) {
	all, err := store.Accounts(ctx, profile)
	definitions := make([]db.AccountDefinition, len(all))
	for i, account := range all {
		account.TokenFrom = string(secret.Ref(account.TokenFrom).Portable())
		definitions[i] = account.AccountDefinition
	}
	return definitions, err
}

// CheckImport judges a file's accounts by their text alone: it opens and runs nothing.
func CheckImport(definitions []db.AccountDefinition) error {
	for _, a := range definitions {
		if endpoint, err := api.ParseEndpoint(a.Endpoint); err != nil || string(endpoint) != a.Endpoint || !isUser(a) {
			return command.Errorf(command.InvalidArguments, "the account %.100q has a malformed endpoint, id or login", a.Login)
		}
		if _, err := secret.Parse(a.TokenFrom); a.TokenFrom != "" && err != nil {
			return command.Errorf(command.InvalidArguments, "cannot use the token's source for %s: %v", a.Login, err)
		}
	}
	return nil
}

// Import saves a file's accounts, unconfirmed.
func Import(ctx context.Context, store *db.DB, profile string, definitions []db.AccountDefinition) error {
	for _, definition := range definitions {
		if _, err := store.SaveAccount(ctx, db.Account{AccountDefinition: definition, Profile: profile}); err != nil {
			return err
		}
	}
	return nil
}

type confirmInput struct {
	choice
	Yes bool `json:"yes,omitempty" flag:"yes" jsonschema:"agree without being asked"`
}

func (s *Service) confirmCommand() *command.Command {
	return command.New(command.Spec{
		Name: "confirm_account", Shell: "accounts confirm", Summary: "Agree to an imported account's endpoint and token source",
		Description: "Until then berth does not read that source, or contact that endpoint.",
		Examples:    []string{"berth accounts confirm my-login"},
		Risk:        command.Write,
	}, s.confirm, func(v *command.View, a Account) { v.Say("%s at %s can be used.", a.Login, a.Endpoint) })
}

func (s *Service) confirm(ctx context.Context, call *command.Call, in confirmInput) (Account, error) {
	account, err := s.find(ctx, call, in.choice)
	if err != nil {
		return Account{}, err
	}
	if account.TokenFrom == "" {
		return Account{}, command.Errorf(command.PreconditionFailed, "the token of %s was in a keyring, which an export leaves behind", account.Login).
			WithHint("berth accounts add takes it again")
	}
	if !account.Confirmed && !in.Yes {
		terms := fmt.Sprintf("it reads a token from %q, and sends it to %q", account.TokenFrom, account.Endpoint)
		yes, err := call.Confirm(ctx, fmt.Sprintf("%s was imported: %s.\nGo on?", account.Login, terms))
		if err != nil {
			return Account{}, err
		}
		if !yes {
			return Account{}, command.Errorf(command.PreconditionFailed, "%s was not confirmed: %s", account.Login, terms).
				WithHint("if you trust both, repeat the command with --yes")
		}
	}
	account.Confirmed, account.Checked = true, ""
	_, err = s.Open(ctx, call, account)
	return shown(account), err
}
