package apps

import (
	"context"
	"path/filepath"

	"github.com/berth/berth/apps/gitdir"
	"github.com/berth/berth/command"
)

type trustInput struct {
	Path   string `json:"path,omitempty" arg:"PATH" complete:"folders" default:"here" jsonschema:"a folder of the repository or workspace"`
	Revoke bool   `json:"revoke,omitempty" flag:"revoke" jsonschema:"take the trust away"`
}

// Trust says whether agents may start the apps of a repository.
type Trust struct {
	Path    string `json:"path"`
	Trusted bool   `json:"trusted"`
}

func (s *Service) trustCommand() *command.Command {
	return command.New(command.Spec{
		Name: "trust_repository", Shell: "repos trust",
		Summary:     "Let agents start apps in a repository and its worktrees",
		Description: "Running berth up or berth mcp-stdio in a repository does the same.",
		Examples:    []string{"berth repos trust", "berth repos trust ~/src/shop --revoke"},
		Risk:        command.Write,
	}, s.setTrust, func(v *command.View, trust Trust) {
		if trust.Trusted {
			v.Say("Agents may start apps in %s.", trust.Path)
		} else {
			v.Say("Agents may not start apps in %s.", trust.Path)
		}
	})
}

func (s *Service) setTrust(ctx context.Context, call *command.Call, in trustInput) (Trust, error) {
	dir, err := s.trustable(ctx, call.Path(in.Path))
	if err != nil {
		return Trust{}, err
	}
	result := Trust{Path: dir, Trusted: !in.Revoke}
	if checkout, ok := gitdir.Find(dir); ok {
		result.Path = checkout.Repository()
	}
	if in.Revoke {
		return result, s.store.Distrust(ctx, trustKey(dir))
	}
	return result, s.store.Trust(ctx, trustKey(dir))
}

// TrustLaunchFolder trusts the repository or workspace, if any, in which the
// operator has launched an agent's bridge, unless an agent has cloned it.
func (s *Service) TrustLaunchFolder(ctx context.Context, path string) error {
	dir, err := s.trustable(ctx, path)
	if err == nil {
		if cloned, err := s.store.InAgentClone(ctx, trustKey(dir)); cloned || err != nil {
			return err
		}
		return s.store.Trust(ctx, trustKey(dir))
	}
	if command.AsError(err).Code == command.NotFound {
		return nil
	}
	return err
}

// trustable returns a real path in the repository around path or, outside any,
// the root of the workspace around it.
func (s *Service) trustable(ctx context.Context, path string) (string, error) {
	if dir, err := filepath.EvalSymlinks(path); err == nil {
		if _, ok := gitdir.Find(dir); ok {
			return dir, nil
		}
	}
	place, err := s.placeAround(ctx, path)
	return place.Root, err
}

// trustKey is what trust in a folder is stored under. A nested repository has a
// key of its own, and so has a folder that only claims to be a worktree.
func trustKey(dir string) string {
	switch checkout, ok := gitdir.Find(dir); {
	case !ok:
		return dir
	case checkout.Acknowledged:
		return checkout.Common
	default:
		return checkout.Root
	}
}

// Trusted reports whether a folder is in a trusted repository, or is the root
// of a trusted workspace.
func (s *Service) Trusted(ctx context.Context, dir string) (bool, error) {
	return s.store.Trusted(ctx, trustKey(dir))
}

// atShell leaves out the dashboard, which also lists what agents have cloned.
// There a click must not trust a repository unasked.
func atShell(call *command.Call) bool { return call.Operator && !call.Remote }

// mayRun reports whether the caller may have programs run for the workspace.
func (s *Service) mayRun(ctx context.Context, call *command.Call, place Place) (bool, error) {
	if atShell(call) {
		return true, nil
	}
	return s.Trusted(ctx, place.Root)
}

// admit lets a start through. The operator's own start at the shell confers trust.
func (s *Service) admit(ctx context.Context, call *command.Call, place Place) error {
	if atShell(call) {
		return s.store.Trust(ctx, trustKey(place.Root))
	}
	if allowed, err := s.mayRun(ctx, call, place); allowed || err != nil {
		return err
	}
	return command.Errorf(command.UntrustedRepository, "agents may not start apps in %s", place.Root).
		WithHint("ask the user to read its agent-up.json, and then to run berth repos trust there")
}
