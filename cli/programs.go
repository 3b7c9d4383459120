package cli

import (
	"context"
	"encoding/json"
	"io"

	"github.com/urfave/cli/v3"

	"github.com/berth/berth/command"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/remote"
)

// addPrograms adds the subcommands that are not commands of the registry, but
// doors to it or processes of their own.
func (s *Shell) addPrograms(root *cli.Command) {
	apps := s.subcommand(root, []string{"apps"})
	apps.Commands = append(apps.Commands, &cli.Command{
		Name: "supervise", Hidden: true,
		Action: func(_ context.Context, cmd *cli.Command) error { return s.Apps.Supervise(cmd.Args().First()) },
	})
	root.Commands = append(root.Commands, &cli.Command{
		Name: "serve", Usage: "Offer the commands to agents, over MCP and REST",
		Description:     description("It listens on loopback only, unless --remote is given. Apps keep running when it stops.", []string{"berth serve", "berth serve --detach --port 7700", "berth serve --remote :8443 --public-url https://dev.example.com:8443"}),
		Flags:           []cli.Flag{&cli.Uint16Flag{Name: "port", Usage: "listen on this port, and remember it", HideDefault: true, Local: true}},
		HideHelpCommand: true,
		Action:          s.serve,
		Commands: []*cli.Command{{
			Name: "daemon", Hidden: true,
			Action: func(ctx context.Context, cmd *cli.Command) error {
				return s.Server.RunDetached(ctx, cmd.Args().First())
			},
		}},
	}, &cli.Command{
		Name: "mcp-stdio", Usage: "Be an agent's MCP server, on standard input and output",
		Description: description("It starts the server if need be, and trusts the repository that it is launched in.",
			[]string{"claude mcp add berth -- berth mcp-stdio", "berth mcp-stdio --tools orchestration,git"}),
		Flags:           []cli.Flag{&cli.StringSliceFlag{Name: "tools", Usage: "offer only these `SETS`: orchestration, browser, git"}},
		HideHelpCommand: true,
		Action:          s.bridge,
	}, &cli.Command{
		Name: "call", Usage: "Call a command by its wire name, with an agent's rights", ArgsUsage: "NAME [JSON|-]",
		Description: description("It needs no server, and always prints JSON. - reads the arguments from standard input.",
			[]string{"berth call list_workspaces", `berth call get_workspace_console '{"application": "api", "lineLimit": 20}'`}),
		HideHelpCommand: true,
		Action:          s.call,
	})
}

func (s *Shell) serve(ctx context.Context, cmd *cli.Command) error {
	if cmd.Args().Present() {
		return s.showGroup(ctx, cmd)
	}
	caller, err := s.operator(cmd)
	if err != nil {
		return err
	}
	options := serve.Options{Port: int(cmd.Uint16("port")), Options: remote.Options{
		Address: cmd.String("remote"), CertFile: cmd.String("tls-cert"), KeyFile: cmd.String("tls-key"),
		PublicURL: cmd.String("public-url"), AppsDomain: cmd.String("apps-domain"),
	}}
	return s.Server.Run(ctx, caller, options, func(status serve.Status) {
		data, _ := json.Marshal(status)                                                               // It always encodes.
		_ = s.printer(cmd.Bool("json")).result(data, func(v *command.View, _ json.RawMessage) error { // Serving matters more.
			v.Say("Listening on %s. berth serve status shows the token.", status.URL)
			status.Remote.Show(v)
			return nil
		})
	})
}

func (s *Shell) bridge(ctx context.Context, cmd *cli.Command) error {
	if cmd.Args().Present() {
		return usageError(cmd, "unexpected argument %q", cmd.Args().First())
	}
	toolsets, err := command.ParseToolsets(cmd.StringSlice("tools"))
	if err != nil {
		return err
	}
	caller, err := s.operator(cmd)
	if err != nil {
		return err
	}
	if caller.Dir != "" {
		if err := s.Apps.TrustLaunchFolder(ctx, caller.Dir); err != nil {
			return err
		}
	}
	return s.Server.Bridge(ctx, caller, toolsets, s.Stdin, s.Stdout)
}

func (s *Shell) call(ctx context.Context, cmd *cli.Command) error {
	if err := cmd.Set("json", "true"); err != nil {
		return err
	}
	if cmd.NArg() < 1 || cmd.NArg() > 2 {
		return usageError(cmd, "give a command's name, and at most one JSON object")
	}
	operator, err := s.operator(cmd)
	if err != nil {
		return err
	}
	args := []byte(cmd.Args().Get(1))
	if string(args) == "-" {
		if args, err = io.ReadAll(io.LimitReader(s.Stdin, command.MaxArgumentBytes+1)); err != nil {
			return err
		}
	}
	agent := command.Caller{Dir: operator.Dir, Env: operator.Env, Profile: operator.Profile}
	data, failure := s.Registry.Invoke(ctx, agent, cmd.Args().First(), args)
	if failure != nil {
		return failure
	}
	return s.printer(true).result(data, nil)
}
