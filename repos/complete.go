package repos

import (
	"context"
	"strconv"
	"time"

	"github.com/berth/berth/apps/gitdir"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/repos/git"
)

// tabPatience is how long git may keep a person's shell waiting.
const tabPatience = 5 * time.Second

// Lists are the names that a shell can complete.
func (s *Service) Lists() []command.List {
	return []command.List{
		command.ProfileList("repositories", s.store.Repositories, func(r db.Repository) command.Choice {
			return command.Choice{Value: strconv.FormatInt(r.ID, 10), Note: r.Path}
		}),
		command.ProfileList("tabs", s.store.Tabs, func(r db.Repository) command.Choice { return command.Choice{Value: tabID(r), Note: r.Path} }),
		command.NewList("branches", branchesAround, func(b git.Branch) command.Choice { return command.Choice{Value: b.Name} }),
		command.FixedList("grants", grants),
	}
}

// branchesAround does without Resolve, which would register the repository.
func branchesAround(ctx context.Context, call *command.Call, in struct{ Path string }) ([]git.Branch, error) {
	checkout, found := gitdir.Find(call.Path(in.Path))
	if !found {
		return nil, nil
	}
	return git.In(checkout.Root, call, tabPatience).Branches(ctx, git.Heads, git.Remotes)
}
