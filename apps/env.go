package apps

import (
	"context"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/command"
)

type envInput struct {
	Target
	Application string `json:"application,omitempty" arg:"APP" complete:"apps" jsonschema:"add this application's own variables"`
}

// Environment is what berth adds to the environment of a workspace or an app.
type Environment struct {
	WorkspaceID string            `json:"workspaceId"`
	Application string            `json:"application,omitempty"`
	Variables   map[string]string `json:"variables"`
}

func (s *Service) envCommand() *command.Command {
	return command.New(command.Spec{
		Name: "get_workspace_environment", Shell: "apps env",
		Summary:     "Print the stack's variables, for a shell to evaluate",
		Description: "Values are shown as they are, secrets included.",
		Examples:    []string{`eval "$(berth apps env)"`, "berth apps env api --json"},
		Risk:        command.Read,
	}, func(ctx context.Context, call *command.Call, in envInput) (Environment, error) {
		env, _, err := s.environment(ctx, call, in)
		call.Reveal()
		return env, err
	}, showEnvironment)
}

func (s *Service) execCommand() *command.Command {
	return command.New(command.Spec{
		Name: "exec_in_workspace", Shell: "apps exec", Trailing: "CMD [ARG...]",
		Summary:     "Run a program with the stack's variables",
		Description: "It runs on this machine: in the app's folder if one is named, and otherwise here. {{PORT}} placeholders are filled in. The exit status is the program's.",
		Examples:    []string{"berth apps exec -- curl http://127.0.0.1:{{API_PORT}}/health", "berth apps exec api -- npm test"},
		Risk:        command.Write,
	}, s.exec, func(*command.View, struct{}) {})
}

func (s *Service) exec(ctx context.Context, call *command.Call, in envInput) (none struct{}, _ error) {
	_, plan, err := s.environment(ctx, call, in)
	if err != nil {
		return none, err
	}
	program := &exec.Cmd{Dir: plan.Dir, Env: plan.Env}
	if in.Application == "" {
		program.Dir = call.Dir
		program.Env = append(slices.DeleteFunc(plan.Env, func(entry string) bool { return strings.HasPrefix(entry, "PWD=") }), "PWD="+call.Dir)
	}
	for _, arg := range call.Trailing {
		program.Args = append(program.Args, manifest.Expand(arg, plan.PortVariables))
	}
	if program.Path, err = launch.LookPath(program.Args[0], program.Env, program.Dir); err != nil {
		return none, command.Errorf(command.NotFound, "%v", err)
	}
	call.HandOver(program)
	return none, nil
}

func (s *Service) environment(ctx context.Context, call *command.Call, in envInput) (env Environment, plan launch.Plan, _ error) {
	place, err := s.Locate(ctx, call, in.Target)
	if err != nil {
		return env, plan, err
	}
	m, _, unusable := loadManifest(place)
	if unusable != nil {
		return env, plan, unusable
	}
	var app manifest.App
	if in.Application != "" {
		if app, err = entryNamed(in.Application, m); err != nil {
			return env, plan, err
		}
		app.Kind = manifest.Process // From here, a container is reached on its published ports.
	}

	stack := launch.Stack{Manifest: m}
	if stack.Inherited, err = s.inherited(ctx, call); err != nil {
		return env, plan, err
	}
	if stack.Workspace, err = s.register(ctx, place, m); err != nil {
		return env, plan, err
	}
	if stack.Ports, err = ports.Lease(ctx, s.store, place.ID, m.Apps, nil); err != nil {
		return env, plan, err
	}
	if err := stack.LocateServer(ctx, s.store); err != nil {
		return env, plan, err
	}
	if plan, err = planOf(stack, app); err != nil {
		return env, plan, err
	}
	env = Environment{WorkspaceID: place.ID, Application: app.Name, Variables: map[string]string{}}
	for _, entry := range plan.Own {
		name, value, _ := strings.Cut(entry, "=")
		env.Variables[name] = value
	}
	return env, plan, nil
}

func showEnvironment(v *command.View, env Environment) {
	for _, name := range slices.Sorted(maps.Keys(env.Variables)) {
		if !manifest.IsVariable(name) {
			v.Warn(name + " is left out, because a shell cannot set that name")
			continue
		}
		v.Line(command.Verbatim.Of("export " + name + "='" + strings.ReplaceAll(env.Variables[name], "'", `'\''`) + "'"))
	}
}
