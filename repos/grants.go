package repos

import (
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/command"
)

// The grants.
const (
	// grantMergeAll lets agents land everyone's work.
	grantMergeAll = "merge-all"
	// grantWorkflows lets them trigger workflows with no review.
	grantWorkflows = "workflows"
)

func grants() []string { return []string{grantMergeAll, grantWorkflows} }

// WorkflowsAt is grantWorkflows as it is stored. It names a remote, so that
// it does not follow a change of remote to another repository.
func WorkflowsAt(host, fullName string) string { return grantWorkflows + " " + host + "/" + fullName }

type allowInput struct {
	Selector
	Grant  string `json:"grant" arg:"GRANT" complete:"grants" jsonschema:"what agents may do: merge-all or workflows"`
	Revoke bool   `json:"revoke,omitempty" flag:"revoke" jsonschema:"take the grant away"`
}

// Grant says whether agents may do something in a repository.
type Grant struct {
	Path    string `json:"path"`
	Grant   string `json:"grant"`
	Allowed bool   `json:"allowed"`
}

func (s *Service) allowCommand() *command.Command {
	return command.New(command.Spec{
		Name: "allow_in_repository", Shell: "repos allow", Summary: "Let agents do more in a repository",
		Description: "merge-all lets them run the merge-branches and merge-worktrees automations; workflows, trigger-workflow with no review.",
		Examples:    []string{"berth repos allow merge-all", "berth repos allow merge-all --revoke"},
		Risk:        command.Write,
	}, s.allow, func(v *command.View, grant Grant) {
		if grant.Allowed {
			v.Say("Agents have %s in %s.", grant.Grant, grant.Path)
		} else {
			v.Say("Agents do not have %s in %s.", grant.Grant, grant.Path)
		}
	})
}

func (s *Service) allow(ctx context.Context, call *command.Call, in allowInput) (Grant, error) {
	if !slices.Contains(grants(), in.Grant) {
		return Grant{}, command.Errorf(command.InvalidArguments, "no grant is named %.100q", in.Grant).WithHint("the grants are: %s", strings.Join(grants(), ", "))
	}
	target, err := s.Resolve(ctx, call, in.Selector)
	if err != nil {
		return Grant{}, err
	}
	if in.Revoke {
		return Grant{target.Path, in.Grant, false}, s.store.RevokeGrant(ctx, target.ID, in.Grant)
	}
	stored := in.Grant
	if in.Grant == grantWorkflows {
		remote, found := Origin(target.Repository)
		if !found {
			return Grant{}, command.Errorf(command.PreconditionFailed, "%s has no remote to run workflows at", target.Path).
				WithHint("add one with git remote add origin URL")
		}
		stored = WorkflowsAt(remote.Host, remote.Owner+"/"+remote.Name)
	}
	return Grant{target.Path, in.Grant, true}, s.store.Grant(ctx, target.ID, stored)
}
