package accounts

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/github/api"
	"github.com/berth/berth/home"
	"github.com/berth/berth/secret"
)

const (
	// tokenLife is how long a token from a command or the keyring stays in memory.
	tokenLife = 5 * time.Minute
	// gitUser goes with a token over HTTPS. GitHub ignores it.
	gitUser = "x-access-token"
	// longestName bounds a user's login and name.
	longestName = 255
)

// tokenCache spares each call a process or a trip over the bus.
type tokenCache struct {
	// reading has room for one, so that many calls at once run a command once.
	reading chan struct{}
	// kept maps a TokenFrom to a keptToken.
	kept sync.Map
}

type keptToken struct {
	value string
	until time.Time
}

func newTokenCache() *tokenCache { return &tokenCache{reading: make(chan struct{}, 1)} }

func (c *tokenCache) find(a db.Account) (string, bool) {
	entry, _ := c.kept.Load(a.TokenFrom)
	token, _ := entry.(keptToken)
	return token.value, time.Now().Before(token.until) && home.Hash(token.value) == a.Checked
}

func (c *tokenCache) read(ctx context.Context, call *command.Call, a db.Account) (string, error) {
	if strings.HasPrefix(a.TokenFrom, secret.Env) || strings.HasPrefix(a.TokenFrom, secret.File) {
		return read(ctx, call, secret.Ref(a.TokenFrom))
	}
	if token, found := c.find(a); found {
		return tidy(call, token)
	}
	select {
	case c.reading <- struct{}{}:
		defer func() { <-c.reading }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if token, found := c.find(a); found {
		return tidy(call, token)
	}
	token, err := read(ctx, call, secret.Ref(a.TokenFrom))
	if err == nil {
		c.kept.Store(a.TokenFrom, keptToken{token, time.Now().Add(tokenLife)})
	}
	return token, err
}

func read(ctx context.Context, call *command.Call, ref secret.Ref) (string, error) {
	token, err := ref.Read(ctx, call)
	if err != nil {
		return "", err
	}
	return tidy(call, token)
}

// tidy checks a token's form, and conceals it in each form in which it is sent.
func tidy(call *command.Call, token string) (string, error) {
	token = strings.TrimSpace(token)
	call.Conceal(token)
	call.Conceal(base64.RawStdEncoding.EncodeToString([]byte(gitUser + ":" + token)))
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", command.Errorf(command.PreconditionFailed, "the token is not one word of ASCII")
	}
	return token, nil
}

// Session is an account's token, known to be that account's.
type Session struct {
	service *Service
	call    *command.Call
	account db.Account
	token   string
}

// Open reads an account's token for a call. Whose it is gets asked only when it
// has changed, as it does after gh auth switch.
func (s *Service) Open(ctx context.Context, call *command.Call, a db.Account) (*Session, error) {
	if !a.Confirmed {
		return nil, command.Errorf(command.PreconditionFailed, "the account %s was imported, and has not been confirmed", a.Login).
			WithHint("the operator can run berth accounts confirm %s", a.Login)
	}
	token, err := s.tokens.read(ctx, call, a)
	if err != nil {
		return nil, err
	}
	if digest := home.Hash(token); digest != a.Checked {
		user, err := s.identify(ctx, call, a.Endpoint, token)
		if err != nil {
			return nil, err
		}
		if user.UserID != a.UserID {
			return nil, command.Errorf(command.BindingChanged, "the account has changed: the token of %s is now that of %s", a.Login, user.Login).
				WithHint("put the token back, or save the other account with berth accounts add")
		}
		a.Checked = digest
		if err := s.store.CheckAccount(ctx, a); err != nil {
			return nil, err
		}
	}
	return &Session{s, call, a, token}, nil
}

// Send is api.Client.Send, for a request to the account's own endpoint.
func (s *Session) Send(ctx context.Context, request api.Request, risk command.Risk) (*api.Response, error) {
	response, err := s.service.client.Send(ctx, s.call, request, risk, s.token)
	if response != nil && response.Status == http.StatusUnauthorized {
		s.service.tokens.kept.Delete(s.account.TokenFrom) // Its source may have a newer one.
	}
	return response, err
}

// identify asks an endpoint whose a token is.
func (s *Service) identify(ctx context.Context, call *command.Call, endpoint, token string) (db.AccountDefinition, error) {
	response, err := s.client.Send(ctx, call, api.NewRequest(http.MethodGet, endpoint+"/user", ""), command.Read, token)
	if err != nil {
		return db.AccountDefinition{}, err
	}
	var user struct {
		ID          int64
		Login, Name string
	}
	_ = json.Unmarshal(call.ScrubJSON(response.Body), &user) // What it lacks is refused below.
	account := db.AccountDefinition{Endpoint: endpoint, UserID: user.ID, Login: user.Login, Name: command.Clip(user.Name, longestName)}
	if !isUser(account) {
		return account, command.Errorf(command.PreconditionFailed, "%s/user does not describe a GitHub user", endpoint).
			WithHint("GitHub Enterprise Server's endpoint is https://HOST/api/v3")
	}
	return account, nil
}

func isUser(a db.AccountDefinition) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789-_.[]"
	return a.UserID > 0 && a.Login != "" && len(a.Login) <= longestName && strings.Trim(strings.ToLower(a.Login), allowed) == ""
}
