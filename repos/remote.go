package repos

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/repos/git"
)

// Accounts is what git operations ask of GitHub accounts.
type Accounts struct {
	// Key is that of a repository's account, or empty.
	Key func(context.Context, db.Repository) string
	// Login is for an http or https address, and nil if no account is for that.
	Login func(ctx context.Context, call *command.Call, chosenKey string, address *url.URL) (*git.Login, error)
}

// runner is git.In, less the variables that hold berth's credentials.
func (s *Service) runner(ctx context.Context, call *command.Call, dir string, timeout time.Duration) (git.Runner, error) {
	withheld, err := s.store.SecretVariables(ctx)
	return git.In(dir, call, timeout).Without(withheld), err
}

// toRemote is the one place where a git that contacts address is set up. It
// conceals the passwords that git may use, since a remote can echo one in
// words that give it no shape.
func (s *Service) toRemote(ctx context.Context, call *command.Call, runner git.Runner, config git.Config, accountKey, address string) (git.Runner, error) {
	concealPassword(call, address)
	for key, value := range config {
		concealPassword(call, value)
		concealPassword(call, strings.TrimPrefix(key, "url.")) // url.BASE.insteadOf
		if strings.HasSuffix(key, ".extraheader") {
			call.Conceal(value[strings.LastIndexByte(value, ' ')+1:])
		}
	}
	web, err := url.Parse(address)
	if err != nil || web.Scheme != "https" && web.Scheme != "http" {
		return runner, nil
	}
	login, err := s.Accounts.Login(ctx, call, accountKey, web)
	return runner.WithLogin(login), err
}

func concealPassword(call *command.Call, text string) {
	_, rest, _ := strings.Cut(text, "://")
	userinfo := rest[:max(0, strings.LastIndexByte(rest, '@'))]
	if _, password, given := strings.Cut(userinfo, ":"); given {
		decoded, _ := url.PathUnescape(password) // If it is malformed, the remote gets it as it is.
		call.Conceal(password)
		call.Conceal(decoded)
	}
}

func (w *worktree) toRemote(ctx context.Context, config git.Config, address string) (git.Runner, error) {
	return w.Service.toRemote(ctx, w.call, w.git, config, w.AccountKey, address)
}

func (w *worktree) noRemote() error {
	return command.Errorf(command.PreconditionFailed, "%s has no remote, or several and none named origin", w.Path).WithHint("add one with git remote add origin URL")
}
