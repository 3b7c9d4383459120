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

// published is a stored function, and the command that it is.
type published struct {
	function.Stored
	command func() *command.Command
}

// loadCache remembers what each definition's text came to. That depends on
// nothing else, so an edit of a single byte is loaded anew.
type loadCache struct {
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
	s.loaded.mu.Lock()
	defer s.loaded.mu.Unlock()
	all, current := make([]published, len(rows)), make(map[string]published, len(rows))
	for i, row := range rows {
		if all[i], err = s.load(row); err != nil {
			return nil, unpublished("the function %.100q is unsound: %v", row.Name, err).
				WithHint("the operator can run berth functions remove %.100q, and add it again", row.Name)
		}
		current[row.Definition] = all[i]
	}
	s.loaded.byText = current
	return all, nil
}

func unpublished(format string, args ...any) *command.Error {
	return command.Errorf(command.BindingChanged, "the profile publishes no functions, because "+format, args...)
}

func (s *Service) load(row db.Function) (published, error) {
	p, cached := s.loaded.byText[row.Definition]
	if !cached {
		stored, err := function.Load(row.Definition)
		if err != nil {
			return p, err
		}
		p = published{stored, sync.OnceValue(func() *command.Command { return s.commandOf(stored.Function()) })}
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
	i := slices.IndexFunc(all, func(p published) bool { return p.Name == name })
	if i < 0 {
		return nil, noFunction(name)
	}
	f := all[i].Function()
	if f.Outdated != "" {
		return nil, command.Errorf(command.BindingChanged, "the function %s is from another version of berth, and %s", name, f.Outdated).
			WithHint("the operator can run berth functions remove %s, and add it again", name)
	}
	return f, nil
}

func noFunction(name string) error {
	return command.Errorf(command.NotFound, "no function is named %.100q", name).WithHint("list-api-functions, or berth functions list, shows them")
}

// Source yields a command for each function that is not outdated.
func (s *Service) Source() command.Source {
	return command.Source{Prefix: function.ToolPrefix, Commands: func(ctx context.Context, profile, name string) ([]*command.Command, error) {
		all, err := s.published(ctx, profile)
		var commands []*command.Command
		for _, p := range all {
			wanted := name == "" || name == function.ToolPrefix+p.Name || name == function.ToolName(p.Name)
			if wanted && p.Function().Outdated == "" {
				commands = append(commands, p.command())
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
