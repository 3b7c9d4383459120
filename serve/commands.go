package serve

import (
	"context"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/serve/rest"
	"github.com/berth/berth/serve/tools"
)

type stopResult struct {
	// Stopped is false when the server was not running.
	Stopped bool `json:"stopped"`
}

type rotateResult struct {
	Rotated bool `json:"rotated"`
}

// Commands lists the operator's commands for the server.
func (s *Service) Commands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "start_server", Shell: "serve --detach", Risk: command.Write,
			Summary:  "Start the server in the background, and return once it listens",
			Examples: []string{"berth serve --detach", "berth serve --detach --port 7420"},
		}, s.start, showStarted),
		command.New(command.Spec{
			Name: "get_server_status", Shell: "serve status", Risk: command.Read,
			Summary:  "Show the server's address and token",
			Examples: []string{"berth serve status", "berth serve status --json | jq -r .token"},
		}, s.status, showStatus),
		command.New(command.Spec{
			Name: "stop_server", Shell: "serve stop", Risk: command.Write,
			Summary:     "Stop the server",
			Description: "Apps keep running. An open berth mcp-stdio starts the server again for its next call.",
			Examples:    []string{"berth serve stop"},
		}, s.stop, showStopped),
		command.New(command.Spec{
			Name: "rotate_token", Shell: "serve rotate-token", Risk: command.Write, Reloads: true,
			Summary:     "Replace the bearer token",
			Description: "The old token fails at once, and its open streams close. berth mcp-stdio takes up the new one by itself.",
			Examples:    []string{"berth serve rotate-token"},
		}, s.rotate, showRotated),
		command.New(command.Spec{
			Name: "get_info", Shell: "info", Risk: command.Read,
			Summary:  "Show the routes, commands and limits that agents get",
			Examples: []string{"berth info --json"},
		}, s.info, showInfo),
		command.New(command.Spec{
			Name: "list_tools", Shell: "tools", Risk: command.Read,
			Summary:  "List the MCP tools; --json adds their schemas",
			Examples: []string{"berth tools", "berth tools --json"},
		}, s.tools, showTools),
	}
}

func (s *Service) start(ctx context.Context, call *command.Call, options Options) (Status, error) {
	status, err := s.Ensure(ctx, call.Caller, options)
	status.Token = ""
	return status, err
}

func showStarted(view *command.View, status Status) {
	view.Line(command.Plain.Of("The server is listening on "), command.Strong.Of(status.URL))
	view.Line(command.Faint.Of("berth serve status shows the token, and how to connect a client."))
	status.Remote.Show(view)
}

func (s *Service) status(ctx context.Context, call *command.Call, _ struct{}) (Status, error) {
	call.Reveal()
	return s.Status(ctx)
}

func showStatus(view *command.View, status Status) {
	if !status.Running {
		view.Say("The server is not running.")
		view.Line(command.Faint.Of("berth serve --detach starts it; so does berth mcp-stdio."))
		return
	}
	view.Say("The server is running (pid %d, profile %s).", status.PID, status.Profile)
	view.Say("")
	view.Say("  MCP    %s%s", status.URL, tools.Path)
	view.Say("  REST   %s%s", status.URL, rest.Prefix)
	view.Say("  Token  %s", status.Token)
	view.Say("")
	view.Say(`An HTTP client sends the header "Authorization: Bearer TOKEN".`)
	view.Say("A client that runs a command needs only: berth mcp-stdio")
	status.Remote.Show(view)
}

func (s *Service) stop(ctx context.Context, _ *command.Call, _ struct{}) (stopResult, error) {
	before, err := ask(ctx, s.dir, askStop)
	return stopResult{Stopped: before.Running}, err
}

func showStopped(view *command.View, result stopResult) {
	if result.Stopped {
		view.Say("The server has stopped. Apps keep running.")
	} else {
		view.Say("The server is not running.")
	}
}

func (s *Service) rotate(ctx context.Context, _ *command.Call, _ struct{}) (rotateResult, error) {
	return rotateResult{Rotated: true}, s.store.SetServerToken(ctx, newToken())
}

func showRotated(view *command.View, _ rotateResult) {
	view.Say("The old token no longer works.")
	view.Line(command.Faint.Of("berth serve status shows the new one while the server runs."))
}

func (s *Service) info(ctx context.Context, call *command.Call, _ struct{}) (rest.Info, error) {
	return rest.Describe(s.registry.Offered(ctx, call.Profile), s.release), nil
}

func showInfo(view *command.View, info rest.Info) {
	view.Say("%s %s, interface version %d", info.Name, info.Release, info.Version)
	view.Say("MCP is at %s and REST at %s.", info.MCP, info.REST)
	view.Say("A body holds up to %d bytes; %d writes run at once, and %d more wait.",
		info.Limits.BodyBytes, info.Limits.ActiveCommands, info.Limits.QueuedCommands)
	view.Say("")
	view.Table("COMMAND")
	for _, name := range info.Commands {
		view.Row(command.Plain.Of(name))
	}
}

func (s *Service) tools(ctx context.Context, call *command.Call, _ struct{}) ([]tools.Tool, error) {
	call.Reveal() // MCP lists the same text unscrubbed.
	return tools.List(s.registry.Offered(ctx, call.Profile))
}

func showTools(view *command.View, list []tools.Tool) {
	view.Table("TOOL", "RISK", "SUMMARY")
	for _, tool := range list {
		risk := command.Caution.Of(string(command.Write))
		switch {
		case tool.Annotations.ReadOnly:
			risk = command.Faint.Of(string(command.Read))
		case tool.Annotations.Destructive:
			risk = command.Bad.Of(string(command.Destructive))
		}
		summary, _, _ := strings.Cut(tool.Description, "\n")
		view.Row(command.Strong.Of(tool.Name), risk, command.Plain.Of(summary))
	}
}
