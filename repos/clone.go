package repos

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/berth/berth/command"
	"github.com/berth/berth/home"
	"github.com/berth/berth/repos/remoteurl"
)

const joinClone = "repeat the call to wait for it; list-repositories shows it once it is done"

type cloneInput struct {
	URL    string `json:"url" arg:"URL" jsonschema:"https, ssh, git or SCP style"`
	Path   string `json:"path,omitempty" arg:"PATH" complete:"folders" required:"agent" jsonschema:"a new folder"`
	Branch string `json:"branch,omitempty" flag:"branch,b" jsonschema:"to check out"`
}

// cloneOrder is a checked cloneInput.
type cloneOrder struct {
	url, branch string
	// given is absolute, and path is real too.
	given, path string
}

func (s *Service) cloneCommand() *command.Command {
	return command.New(command.Spec{
		Name: "clone", Shell: "repos clone", Summary: "Clone a repository, and register it",
		Examples: []string{"berth repos clone https://github.com/acme/shop.git", "berth repos clone git@github.com:acme/shop.git ~/src/shop -b next"},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Git, Outlasts: joinClone,
	}, func(ctx context.Context, call *command.Call, in cloneInput) (Repository, error) {
		concealIfSuspect(call, in.URL)
		order, err := in.check(call)
		if err != nil {
			return Repository{}, err
		}
		call.Progress("cloning into " + order.path)
		return s.clone(ctx, call, order)
	}, showRepository)
}

func (in cloneInput) check(call *command.Call) (order cloneOrder, err error) {
	var name string
	if order.url, name, err = cloneSource(call, in.URL); err != nil {
		return order, err
	}
	if in.Branch != "" {
		if err := CheckBranch(in.Branch); err != nil {
			return order, err
		}
		order.branch = strings.TrimSpace(in.Branch)
	}
	path := in.Path
	if call.Operator {
		path = cmp.Or(path, name)
	}
	if strings.ContainsFunc(path, unicode.IsControl) {
		return order, command.Errorf(command.InvalidArguments, "the path %.200q holds a control character", path)
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		user, err := os.UserHomeDir()
		if err != nil {
			return order, err
		}
		path = filepath.Join(user, rest)
	}
	if order.given, err = absolute(call, path); err != nil {
		return order, err
	}
	order.path, _ = realPath(order.given)
	return order, nil
}

// concealIfSuspect keeps out of the timeline an address that may be refused for
// a credential which has no shape.
func concealIfSuspect(call *command.Call, address string) {
	if _, err := remoteurl.ParseAllowingHTTP(address); err != nil && strings.ContainsAny(address, "?#@") && strings.Contains(address, ":") {
		call.Conceal(address)
	}
}

// cloneSource returns what to hand to git, and the repository's name.
func cloneSource(call *command.Call, given string) (source, name string, _ error) {
	if !call.Operator {
		address, err := remoteurl.Parse(given)
		return address.Text, address.Name, err
	}
	if local := call.Path(strings.TrimPrefix(given, "file://")); given != "" && exists(local) {
		return local, strings.TrimSuffix(filepath.Base(strings.TrimSuffix(local, "/.git")), ".git"), nil
	}
	address, err := remoteurl.ParseAllowingHTTP(given)
	return address.Text, address.Name, err
}

func (s *Service) clone(ctx context.Context, call *command.Call, order cloneOrder) (Repository, error) {
	if err := s.checkDestination(ctx, call, order.given); err != nil {
		return Repository{}, err
	}
	timeout, err := s.gitTimeout(ctx, call)
	if err != nil {
		return Repository{}, err
	}
	err = s.CloneOnce(ctx, call, timeout, order.path, order.url+" "+order.branch, func() error {
		if exists(order.path) {
			return command.Errorf(command.Conflict, "%s already exists", order.given).
				WithHint("choose another path; if it is this repository, open-repository registers it")
		}
		return s.cloneAside(ctx, call, order, timeout)
	})
	if err != nil {
		return Repository{}, err
	}
	stored, err := s.store.RegisterRepository(context.WithoutCancel(ctx), call.Profile, order.path)
	return s.describe(ctx, stored), err
}

// cloneAside clones next to the destination and renames, so that nobody sees
// half a clone, and a failure leaves not even a parent folder.
func (s *Service) cloneAside(ctx context.Context, call *command.Call, order cloneOrder, timeout time.Duration) error {
	_, nearest := realPath(order.path)
	// The name is fixed, so that a later try removes what a killed one left.
	aside := filepath.Join(nearest, ".berth-clone-"+home.Hash(order.path))
	if err := errors.Join(os.RemoveAll(aside), os.Mkdir(aside, 0o777)); err != nil {
		return command.Errorf(command.PreconditionFailed, "cannot make a folder in %s: %v", nearest, err).WithHint("choose another path")
	}
	defer os.RemoveAll(aside)

	runner, err := s.runner(ctx, call, aside, timeout)
	if err != nil {
		return err
	}
	if !call.Operator {
		runner = runner.WithConfig("core.hooksPath="+os.DevNull, "core.fsmonitor=false").WithEnv(absolutePath(call))
	}
	config, err := runner.Config(ctx)
	if err != nil {
		return err
	}
	args := []string{"clone", "--progress", "--no-recurse-submodules"}
	if order.branch != "" {
		args = append(args, "--branch="+order.branch)
	}
	if runner, err = s.toRemote(ctx, call, runner, config, "", runner.FetchAddress(ctx, order.url)); err != nil {
		return err
	}
	runner = runner.WithProgress(func(meter string) { call.Progress("cloning " + filepath.Base(order.path) + ": " + meter) })
	if err := runner.Do(ctx, append(args, "--", order.url, ".")...); err != nil {
		return err
	}
	return s.moveInto(ctx, call, aside, order.path)
}

// moveInto looks at the destination again, because another clone may have put
// a link on the way to it meanwhile.
func (s *Service) moveInto(ctx context.Context, call *command.Call, aside, path string) error {
	if now, _ := realPath(path); now != path || exists(path) {
		return command.Errorf(command.Conflict, "%s changed during the clone", path).WithHint("choose another path")
	}
	if err := s.checkDestination(ctx, call, path); err != nil {
		return err
	}
	if !call.Operator {
		if err := s.store.MarkAgentClone(ctx, path); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.Rename(aside, path)
}
