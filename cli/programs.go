package cli

import (
	"context"
	"encoding/json"
	"io"
	"math"

	"github.com/berth/berth/command"
	"github.com/berth/berth/serve"
)

// program describes itself as a command does, but is the shell's alone: a door
// to the registry, or a process of its own.
func program[In any](spec command.Spec, run func(context.Context, request, In) error) entry {
	return entry{Command: command.New[In, struct{}](spec, nil, nil), program: func(ctx context.Context, r request, args json.RawMessage) error {
		var in In
		if err := json.Unmarshal(args, &in); err != nil {
			return err
		}
		return run(ctx, r, in)
	}}
}

type daemonInput struct {
	Order string `json:"order,omitempty" arg:"ORDER"`
}

// daemon is a program that berth starts for itself.
func daemon(shell string, run func(ctx context.Context, order string) error) entry {
	e := program(command.Spec{Shell: shell}, func(ctx context.Context, _ request, in daemonInput) error { return run(ctx, in.Order) })
	e.hidden = true
	return e
}

func (s *Shell) programs() []entry {
	call := program(command.Spec{
		Shell: "call", Summary: "Call a command by its wire name, with an agent's rights",
		Description: "It needs no server, and always prints JSON.",
		Examples:    []string{"berth call list_workspaces", `berth call get_workspace_console '{"application": "api", "lineLimit": 20}'`},
	}, s.call)
	call.alwaysJSON = true
	return []entry{
		program(command.Spec{
			Shell: "serve", Summary: "Offer the commands to agents, over MCP and REST",
			Description: "It listens on loopback only, unless --remote is given. Apps keep running when it stops.",
			Examples:    []string{"berth serve", "berth serve --remote :8443 --public-url https://dev.example.com:8443"},
		}, s.serve),
		program(command.Spec{
			Shell: "mcp-stdio", Summary: "Be an agent's MCP server, on standard input and output",
			Description: "It starts the server if need be, and trusts the repository that it is launched in.",
			Examples:    []string{"claude mcp add berth -- berth mcp-stdio", "berth mcp-stdio --tools orchestration,git"},
		}, s.bridge),
		call,
		s.completionProgram(),
		daemon("apps supervise", func(_ context.Context, workspaceID string) error { return s.Apps.Supervise(workspaceID) }),
		daemon("serve daemon", s.Server.RunDetached),
	}
}

// ProgramLists are the lists that the programs' arguments name.
func (s *Shell) ProgramLists() []command.List {
	return []command.List{
		command.FixedList("toolsets", command.Toolsets),
		command.NewList("wire names", s.forAgents, func(c *command.Command) command.Choice { return command.Choice{Value: c.Name, Note: c.Summary} }),
	}
}

func (s *Shell) forAgents(context.Context, *command.Call, struct{}) ([]*command.Command, error) {
	return s.Registry.ForAgents(), nil
}

func (s *Shell) serve(ctx context.Context, r request, options serve.Options) error {
	if options.Port < 0 || options.Port > math.MaxUint16 {
		return r.topic.usageError("--port must be from 0 to %d", math.MaxUint16)
	}
	return s.Server.Run(ctx, r.caller, options, func(status serve.Status) {
		data, _ := json.Marshal(status)                                         // It always encodes.
		_ = r.out.result(data, func(v *command.View, _ json.RawMessage) error { // Serving matters more.
			v.Say("Listening on %s. berth serve status shows the token.", status.URL)
			status.Remote.Show(v)
			return nil
		})
	})
}

func (s *Shell) bridge(ctx context.Context, r request, in command.ToolsFlag) error {
	toolsets, err := in.Toolsets()
	if err != nil {
		return err
	}
	if r.caller.Dir != "" {
		if err := s.Apps.TrustLaunchFolder(ctx, r.caller.Dir); err != nil {
			return err
		}
	}
	return s.Server.Bridge(ctx, r.caller, toolsets, s.Stdin, s.Stdout)
}

type callInput struct {
	Name      string `json:"name" arg:"NAME" complete:"wire names" jsonschema:"a wire name, as berth tools lists them"`
	Arguments string `json:"arguments,omitempty" arg:"JSON" jsonschema:"its arguments, as one object; - reads them from standard input"`
}

func (s *Shell) call(ctx context.Context, r request, in callInput) (err error) {
	args := []byte(in.Arguments)
	if in.Arguments == "-" {
		if args, err = io.ReadAll(io.LimitReader(s.Stdin, command.MaxArgumentBytes+1)); err != nil {
			return err
		}
	}
	agent := command.Caller{Dir: r.caller.Dir, Env: r.caller.Env, Profile: r.caller.Profile, OnHandled: r.caller.OnHandled}
	data, failure := s.Registry.Invoke(ctx, agent, in.Name, args)
	if failure != nil {
		return failure
	}
	return r.out.result(data, nil)
}
