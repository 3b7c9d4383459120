package repos

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/repos/git"
	"github.com/berth/berth/repos/remoteurl"
)

// Repository is a registered repository as users see it.
type Repository struct {
	ID         int64   `json:"id"`
	Name       string  `json:"name"`
	Path       string  `json:"path"`
	Missing    bool    `json:"missing"`
	AccountKey *string `json:"accountKey"`
	GitHub     *GitHub `json:"github"`
}

// GitHub is where a repository's origin is on GitHub.
type GitHub struct {
	Name     string `json:"name"`
	Owner    string `json:"owner"`
	FullName string `json:"fullName"`
	URL      string `json:"url"`
}

// describe completes a repository's record from its files and the accounts.
func (s *Service) describe(ctx context.Context, stored db.Repository) Repository {
	stored.AccountKey = s.Accounts.Key(ctx, stored)
	repository := Repository{ID: stored.ID, Name: filepath.Base(stored.Path), Path: stored.Path, Missing: Missing(stored)}
	if stored.AccountKey != "" {
		repository.AccountKey = &stored.AccountKey
	}
	// An account is the only sign that another host is GitHub Enterprise.
	if origin, ok := Origin(stored); ok && origin.Owner != "" && (origin.Host == "github.com" || stored.AccountKey != "") {
		fullName := origin.Owner + "/" + origin.Name
		repository.GitHub = &GitHub{origin.Name, origin.Owner, fullName, "https://" + origin.Host + "/" + fullName}
	}
	return repository
}

// Origin is the address of a repository's remote, less any credential.
func Origin(stored db.Repository) (remoteurl.URL, bool) {
	gitDir := whole(stored).Checkout.Common
	if gitDir == "" {
		gitDir = stored.Path
	}
	address := git.OriginURL(gitDir)
	if scheme, rest, _ := strings.Cut(address, "://"); strings.HasPrefix(scheme, "http") {
		address = scheme + "://" + rest[strings.LastIndexByte(rest, '@')+1:]
	}
	origin, err := remoteurl.ParseAllowingHTTP(address)
	return origin, err == nil
}

func (s *Service) listCommand() *command.Command {
	return command.New(command.Spec{
		Name: "list-repositories", Shell: "repos list", Summary: "List the registered repositories",
		Examples: []string{"berth repos list"},
		Risk:     command.Read, Audience: command.Anyone, Toolset: command.Git,
	}, func(ctx context.Context, call *command.Call, _ struct{}) ([]Repository, error) {
		stored, err := s.store.Repositories(ctx, call.Profile)
		all := make([]Repository, len(stored))
		for i := range stored {
			all[i] = s.describe(ctx, stored[i])
		}
		return all, err
	}, showRepositories)
}

type openInput struct {
	Path string `json:"path,omitempty" arg:"PATH" complete:"folders" default:"here" jsonschema:"a folder in it"`
}

func (s *Service) openCommand() *command.Command {
	return command.New(command.Spec{
		Name: "open-repository", Shell: "repos open", Summary: "Register a repository, and select it",
		Examples: []string{"berth repos open ~/src/shop"},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Git,
	}, func(ctx context.Context, call *command.Call, in openInput) (Repository, error) {
		target, err := s.byPath(ctx, call, in.Path, true)
		if err != nil {
			return Repository{}, err
		}
		return s.selectRepository(ctx, target.Repository)
	}, showRepository)
}

// choice is a Selector whose id is a word at the shell.
type choice struct {
	RepositoryID *int64 `json:"repositoryId,omitempty" arg:"ID" complete:"repositories" jsonschema:"its id"`
	Path         string `json:"path,omitempty" flag:"path" complete:"folders" jsonschema:"or a worktree's path"`
}

func (s *Service) selectCommand() *command.Command {
	return command.New(command.Spec{
		Name: "select-repository", Shell: "repos select", Summary: "Select the repository that reads fall back on",
		Examples: []string{"berth repos select 2"},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Git,
	}, func(ctx context.Context, call *command.Call, in choice) (Repository, error) {
		target, err := s.Resolve(ctx, call, Selector(in))
		if err != nil {
			return Repository{}, err
		}
		return s.selectRepository(ctx, target.Repository)
	}, showRepository)
}

func (s *Service) selectRepository(ctx context.Context, stored db.Repository) (Repository, error) {
	return s.describe(ctx, stored), s.store.SelectRepository(ctx, stored.ID)
}

func (s *Service) forgetCommand() *command.Command {
	return command.New(command.Spec{
		Name: "forget_repository", Shell: "repos forget", Summary: "Take a repository off the list",
		Description: "Its grants and settings go with it, and its hosts are hidden. Its folder and its trust are not touched.",
		Examples:    []string{"berth repos forget", "berth repos forget 2"},
		Risk:        command.Destructive,
	}, func(ctx context.Context, call *command.Call, in choice) (Repository, error) {
		target, err := s.Resolve(ctx, call, Selector(in))
		if err != nil {
			return Repository{}, err
		}
		return s.describe(ctx, target.Repository), s.store.ForgetRepository(ctx, target.ID)
	}, func(v *command.View, forgotten Repository) { v.Say("Forgot %s.", forgotten.Path) })
}

func showRepository(v *command.View, repository Repository) {
	showRepositories(v, []Repository{repository})
}

func showRepositories(v *command.View, all []Repository) {
	if len(all) == 0 {
		v.Say("No repository is registered. berth repos open adds one.")
		return
	}
	v.Table("ID", "NAME", "PATH", "")
	for _, r := range all {
		remark := command.Text{}
		if r.Missing {
			remark = command.Bad.Of("missing")
		} else if r.GitHub != nil {
			remark = command.Faint.Of(r.GitHub.URL)
		}
		v.Row(command.Plain.Of(strconv.FormatInt(r.ID, 10)), command.Strong.Of(r.Name), command.Plain.Of(r.Path), remark)
	}
}
