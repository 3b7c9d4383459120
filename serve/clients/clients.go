// Package clients has what an MCP client needs besides the tools: the settings
// that connect it, and the instructions for its agent.
package clients

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/apps/container"
	"github.com/berth/berth/command"
	"github.com/berth/berth/home"
)

// client is a program that reads MCP settings.
type client struct {
	name string
	// file is where a project keeps them.
	file string
	// consent is what the user must do before that file counts.
	consent string
	// editor marks one that does not promise to launch a server in the project's folder.
	editor bool
	format func(server) string
}

func known() []client {
	return []client{
		{name: "claude", file: ".mcp.json", format: stdioJSON, consent: "Claude Code asks you to approve the server when it next starts."},
		{name: "codex", file: ".codex/config.toml", format: codexTOML, consent: "Codex reads that file once you trust the project."},
		{name: "cursor", file: ".cursor/mcp.json", format: stdioJSON, editor: true, consent: "Then turn berth on in Cursor's MCP settings."},
		{name: "vscode", file: ".vscode/mcp.json", format: vscodeJSON, editor: true, consent: "Then start berth from MCP: List Servers, in the Command Palette."},
		{name: "gemini", file: ".gemini/settings.json", format: geminiJSON, consent: "Gemini CLI reads that file once you trust the folder."},
	}
}

// Names lists the clients that berth has settings for.
func Names() (names []string) {
	for _, c := range known() {
		names = append(names, c.name)
	}
	return names
}

// server says how to launch the bridge.
type server struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

func stdioJSON(s server) string {
	s.Type = "stdio"
	return document("mcpServers", s)
}

func vscodeJSON(s server) string {
	s.Type = "stdio"
	return document("servers", s)
}

// geminiJSON asks for the variables that Gemini CLI would withhold, since their
// names look like those of secrets.
func geminiJSON(s server) string {
	env := map[string]string{"SSH_AUTH_SOCK": "${SSH_AUTH_SOCK}", "DOCKER_CERT_PATH": "${DOCKER_CERT_PATH}"}
	maps.Copy(env, s.Env)
	s.Env = env
	return document("mcpServers", s)
}

func document(key string, s server) string {
	text, _ := json.MarshalIndent(map[string]map[string]server{key: {"berth": s}}, "", "  ") // Strings always encode.
	return string(text)
}

// codexTOML names all that berth needs of the environment, since Codex passes on
// little more than HOME and PATH.
func codexTOML(s server) string {
	needed := append([]string{home.Variable, "XDG_STATE_HOME", "XDG_CONFIG_HOME", "DBUS_SESSION_BUS_ADDRESS"}, container.ClientVariables()...)
	needed = slices.DeleteFunc(needed, func(name string) bool { return s.Env[name] != "" })
	lines := []string{"[mcp_servers.berth]", "command = " + tomlString(s.Command), "args = " + tomlList(s.Args), "env_vars = " + tomlList(needed)}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		lines = append(lines, fmt.Sprintf("env.%s = %s", name, tomlString(s.Env[name])))
	}
	return strings.Join(lines, "\n")
}

// tomlString relies on TOML's having every escape that the JSON encoder writes.
func tomlString(text string) string {
	quoted, _ := command.Encode(text) // Strings always encode.
	return string(quoted)
}

func tomlList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = tomlString(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
