package accounts

import (
	"cmp"
	"context"
	"errors"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/github/api"
	"github.com/berth/berth/home"
	"github.com/berth/berth/secret"
)

const otherSources = "give --token-command 'gh auth token', --token-env NAME or --token-file FILE"

// addInput is named around the screen, which lets no argument be called a token.
// It is not recorded, since the token itself may be given by mistake.
type addInput struct {
	Endpoint string `json:"endpoint,omitempty" flag:"endpoint" record:"no" jsonschema:"the API's address, as https://HOST/api/v3; github.com's by default"`
	Env      string `json:"fromEnv,omitempty" flag:"token-env" record:"no" jsonschema:"read the token from this variable, which apps and git then do not get"`
	File     string `json:"fromFile,omitempty" flag:"token-file" complete:"files" record:"no" jsonschema:"read it from the first line of this file"`
	Command  string `json:"fromCommand,omitempty" flag:"token-command" record:"no" jsonschema:"read it from what this command prints"`
}

// source is empty for the keyring.
func (in addInput) source(call *command.Call) (ref secret.Ref, err error) {
	if in.File != "" {
		in.File = call.Path(in.File)
	}
	for kind, name := range map[string]string{secret.Env: in.Env, secret.File: in.File, secret.Command: in.Command} {
		if name == "" {
			continue
		}
		if ref != "" {
			return "", command.Errorf(command.InvalidArguments, "give only one of --token-env, --token-file and --token-command")
		}
		if ref, err = secret.Parse(kind + name); err != nil {
			return "", command.Errorf(command.InvalidArguments, "cannot use the token's source: %v", err)
		}
	}
	return ref, nil
}

func (s *Service) addCommand() *command.Command {
	return command.New(command.Spec{
		Name: "add_account", Shell: "accounts add", Summary: "Save a GitHub account, after checking its token",
		Description: "With no source given, it reads the token from a hidden prompt or standard input into the OS keyring. Adding an account again replaces its source.",
		Examples: []string{
			"berth accounts add --token-command 'gh auth token'",
			"berth accounts add --endpoint https://git.example.org/api/v3 --token-env WORK_TOKEN",
		},
		Risk: command.Write,
	}, s.add, func(v *command.View, a Account) { v.Say("Saved %s at %s.", a.Login, a.Endpoint) })
}

func (s *Service) add(ctx context.Context, call *command.Call, in addInput) (Account, error) {
	endpoint, err := api.ParseEndpoint(cmp.Or(in.Endpoint, string(api.Public)))
	if err != nil {
		return Account{}, err
	}
	ref, err := in.source(call)
	if err != nil {
		return Account{}, err
	}
	token, err := obtain(ctx, call, ref)
	if err != nil {
		return Account{}, err
	}
	user, err := s.identify(ctx, call, string(endpoint), token)
	if err != nil {
		return Account{}, err
	}
	if ref == "" {
		if ref, err = secret.Keep(ctx, call, token); errors.Is(err, secret.ErrNoKeyring) {
			return Account{}, command.AsError(err).WithHint(otherSources)
		} else if err != nil {
			return Account{}, err
		}
	}
	user.TokenFrom = string(ref)
	account := db.Account{AccountDefinition: user, Profile: call.Profile, Confirmed: true, Checked: home.Hash(token)}
	unused, err := s.store.SaveAccount(ctx, account)
	if err != nil {
		unused = account.TokenFrom
	}
	_ = secret.Ref(unused).Forget(ctx, call) // The call's own outcome is the one that matters.
	return shown(account), err
}

// obtain gets the token of a new source.
func obtain(ctx context.Context, call *command.Call, ref secret.Ref) (string, error) {
	if ref != "" {
		if err := ref.Check(ctx, call); err != nil {
			return "", err
		}
		return read(ctx, call, ref)
	}
	typed, err := secret.Enter(ctx, call, "the token")
	if err != nil {
		return "", command.AsError(err).WithHint("type or pipe it in, or %s", otherSources)
	}
	return tidy(call, typed)
}
