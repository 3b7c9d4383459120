package github

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/github/function"
)

const maxFunctions = 64

// published is a function, and the command that it is, unless it is outdated.
type published struct {
	*function.Function
	command *command.Command
}

// derivations remembers what each definition's text came to. That depends on
// nothing else, so an edit of a single byte is derived anew.
type derivations struct {
	mu     sync.Mutex
	byText map[string]published
}

// published lists a profile's functions as they are stored now. If any is
// malformed there are none, and the error says why.
func (s *Service) published(ctx context.Context, profile string) ([]published, error) {
	rows, err := s.store.Functions(ctx, profile)
	if err != nil {
		return nil, err
	}
	if err := checkRoster(rows); err != nil {
		return nil, unpublished("%v", err).WithHint("berth functions remove takes one away")
	}
	s.derived.mu.Lock()
	defer s.derived.mu.Unlock()
	all, current := make([]published, len(rows)), make(map[string]published, len(rows))
	for i, row := range rows {
		if all[i], err = s.derive(row); err != nil {
			return nil, unpublished("the function %.100q is unsound: %v", row.Name, err).
				WithHint("the operator can run berth functions remove %.100q, and add it again", row.Name)
		}
		current[row.Definition] = all[i]
	}
	s.derived.byText = current
	return all, nil
}

func unpublished(format string, args ...any) *command.Error {
	return command.Errorf(command.BindingChanged, "the profile publishes no functions, because "+format, args...)
}

func (s *Service) derive(row db.Function) (p published, err error) {
	if p = s.derived.byText[row.Definition]; p.Function == nil {
		if p.Function, err = function.Load(row.Definition); err != nil {
			return p, err
		}
		if p.Outdated == "" {
			p.command = s.commandOf(p.Function)
		}
	}
	if p.Name != row.Name {
		return p, errors.New("its name has changed, or is another's")
	}
	return p, nil
}

// checkRoster judges a profile's functions as a whole.
func checkRoster(rows []db.Function) error {
	if len(rows) > maxFunctions {
		return command.Errorf(command.PreconditionFailed, "a profile holds at most %d functions", maxFunctions).WithHint("berth functions remove makes room")
	}
	taken := map[string]bool{}
	for _, row := range rows {
		tool := function.ToolName(row.Name)
		if taken[tool] {
			return command.Errorf(command.Conflict, "the name %.100q is taken", row.Name).WithHint("choose another name, or remove that function first")
		}
		taken[tool] = true
	}
	return nil
}

func (s *Service) find(ctx context.Context, call *command.Call, name string) (*function.Function, error) {
	all, err := s.published(ctx, call.Profile)
	if err != nil {
		return nil, err
	}
	switch i := slices.IndexFunc(all, func(p published) bool { return p.Name == name }); {
	case i < 0:
		return nil, noFunction(name)
	case all[i].Outdated != "":
		return nil, command.Errorf(command.BindingChanged, "the function %s is from another version of berth, and %s", name, all[i].Outdated).
			WithHint("the operator can run berth functions remove %s, and add it again", name)
	default:
		return all[i].Function, nil
	}
}

func noFunction(name string) error {
	return command.Errorf(command.NotFound, "no function is named %.100q", name).WithHint("list-api-functions, or berth functions list, shows them")
}

// Source yields a command for each function.
func (s *Service) Source() command.Source {
	return command.Source{Prefix: function.ToolPrefix, Commands: func(ctx context.Context, profile string) ([]*command.Command, error) {
		all, err := s.published(ctx, profile)
		var commands []*command.Command
		for _, p := range all {
			if p.command != nil {
				commands = append(commands, p.command)
			}
		}
		return commands, err
	}}
}

func (s *Service) commandOf(f *function.Function) *command.Command {
	spec := command.Spec{
		Name: function.ToolName(f.Name), Summary: f.Description, Description: "For " + f.Binding.RemoteFullName + ".",
		Risk: f.Risk, Audience: command.Anyone, Toolset: command.Git,
	}
	if full := function.ToolPrefix + f.Name; full != spec.Name {
		spec.Alias = full
	}
	if f.Beyond {
		spec.Description = "Reaches beyond the repository " + f.Binding.RemoteFullName + "."
	}
	if f.Risk != command.Read {
		spec.Description += " Sent only once the operator approves; see get-review."
	}
	return command.NewSourced(spec, f.Arguments, func(ctx context.Context, call *command.Call, arguments command.Members) (Result, error) {
		return s.invoke(ctx, call, invokeInput{f.Name, arguments})
	})
}
