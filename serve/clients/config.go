package clients

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/command"
	"github.com/berth/berth/home"
)

const program = "berth"

type configArgs struct {
	Client string `json:"client" arg:"CLIENT" complete:"clients" jsonschema:"claude, codex, cursor, vscode or gemini"`
	command.ToolsFlag
	Pin bool `json:"pin,omitempty" flag:"pin" jsonschema:"write in berth's own path, the state folder and this shell's PATH"`
}

// Config is a client's settings, and what to do with them.
type Config struct {
	// File is relative to the top of the project.
	File     string `json:"file"`
	Settings string `json:"settings"`
	// Portable settings hold no path of this machine.
	Portable bool     `json:"portable"`
	Notes    []string `json:"notes"`
}

// Command is berth mcp-config.
func Command(dir home.Dir) *command.Command {
	return command.New(command.Spec{
		Name: "get_mcp_config", Shell: "mcp-config", Risk: command.Read,
		Summary: "Print the settings that connect an MCP client",
		Description: "Standard output has the settings alone, and standard error says where they go. They hold no token, and can be committed. " +
			"--pin is for a client that does not start from your shell.",
		Examples: []string{
			"berth mcp-config claude > .mcp.json",
			"berth mcp-config codex >> ~/.codex/config.toml",
			"berth mcp-config cursor --pin --tools orchestration,browser",
		},
	}, func(_ context.Context, call *command.Call, args configArgs) (Config, error) {
		call.Reveal() // Nothing here is a secret, and a path that looked like one would be spoilt.
		return configure(dir, call.Caller, args)
	}, showConfig)
}

func configure(dir home.Dir, caller command.Caller, args configArgs) (Config, error) {
	i := slices.Index(Names(), args.Client)
	if i < 0 {
		return Config{}, command.Errorf(command.InvalidArguments, "there are no settings for %q", args.Client).
			WithHint("name one of %s; any other client can run berth mcp-stdio", strings.Join(Names(), ", "))
	}
	c := known()[i]
	bridge, err := bridgeFor(dir, caller, args)
	if err != nil {
		return Config{}, err
	}
	if c.editor {
		bridge.Args = append(bridge.Args, "-C", "${workspaceFolder}")
	}

	config := Config{File: c.file, Settings: c.format(bridge) + "\n", Portable: bridge.Command == program}
	config.Notes = []string{fmt.Sprintf("Add this to %s, at the top of your project. %s", c.file, c.consent)}
	switch {
	case args.Pin:
		config.Notes = append(config.Notes, "It holds paths of this machine, so keep it out of git.")
	case !config.Portable:
		config.Notes = append(config.Notes, "It holds berth's whole path, since berth is not in PATH, so keep it out of git.")
	default:
		config.Notes = append(config.Notes, "It suits every worktree and teammate. If the client cannot find berth or your apps' tools, add --pin.")
	}
	if !args.Pin && launch.Getenv(caller.Env, home.Variable) != "" {
		config.Notes = append(config.Notes, home.Variable+" is set here. A client that starts without it uses another state folder, unless you add --pin.")
	}
	return config, nil
}

func bridgeFor(dir home.Dir, caller command.Caller, args configArgs) (server, error) {
	bridge := server{Command: program, Args: []string{"mcp-stdio"}}
	if _, err := args.Toolsets(); err != nil {
		return server{}, err
	}
	if len(args.Tools) > 0 {
		bridge.Args = append(bridge.Args, "--tools", strings.Join(args.Tools, ","))
	}
	if caller.Profile != "" {
		bridge.Args = append(bridge.Args, "--profile", caller.Profile)
	}
	if inPath, err := exec.LookPath(program); err != nil || args.Pin {
		if bridge.Command, err = ownPath(inPath); err != nil {
			return server{}, err
		}
	}
	if args.Pin {
		bridge.Env = map[string]string{home.Variable: string(dir), "PATH": launch.Getenv(caller.Env, "PATH")}
	}
	for _, text := range slices.AppendSeq([]string{bridge.Command}, maps.Values(bridge.Env)) {
		if strings.ContainsFunc(text, misread) {
			return server{}, command.Errorf(command.PreconditionFailed, "a client would misread %q", text).
				WithHint("use a path with no $ or control character, or put berth in PATH and leave out --pin")
		}
	}
	return bridge, nil
}

// misread picks what settings cannot carry. Clients expand $, with no common way to escape it.
func misread(r rune) bool { return r == '$' || r == unicode.ReplacementChar || unicode.IsControl(r) }

// ownPath prefers the name in PATH, which may be a link that outlasts an upgrade.
func ownPath(inPath string) (string, error) {
	self, err := os.Executable()
	running, _ := os.Stat(self)
	if found, _ := os.Stat(inPath); os.SameFile(found, running) && filepath.IsAbs(inPath) {
		return inPath, nil
	}
	return self, err
}

func showConfig(view *command.View, config Config) {
	view.Say("%s", strings.TrimSuffix(config.Settings, "\n"))
	for _, note := range config.Notes {
		view.Aside(command.Faint.Of(note))
	}
}
