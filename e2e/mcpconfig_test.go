package e2e_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/serve/clients"
	"github.com/berth/berth/serve/tools"
)

// launchSettings is a client's entry for berth.
type launchSettings struct {
	Command string
	Args    []string
	Env     map[string]string
	EnvVars []string `json:"env_vars"`
}

// printedSettings reads what mcp-config prints, under the key that the client documents.
func printedSettings(d *berthtest.Dir, client string, flags ...string) launchSettings {
	text, key := d.OK(append([]string{"mcp-config", client}, flags...)...), "mcpServers"
	if strings.Contains(text, "berth_") {
		d.T.Errorf("the settings hold a token:\n%s", text)
	}
	switch client {
	case "vscode":
		key = "servers"
	case "codex":
		berthtest.Need(d.T, "python3")
		convert := d.Program("python3", "-c", "import json, sys, tomllib; json.dump(tomllib.load(sys.stdin.buffer), sys.stdout)")
		convert.Stdin = strings.NewReader(text)
		text, key = d.Output(convert), "mcp_servers"
	}
	return parseJSON[map[string]map[string]launchSettings](d.T, text)[key]["berth"]
}

// resultOfBridge runs a bridge until it has answered one message.
func resultOfBridge[T any](d *berthtest.Dir, message, program string, args ...string) T {
	cmd := d.Program(program, args...)
	cmd.Stdin = strings.NewReader(message + "\n")
	return parseJSON[struct{ Result T }](d.T, d.Output(cmd)).Result
}

const listTools = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`

type toolList struct{ Tools []tools.Tool }

func (l toolList) has(name string) bool {
	return slices.ContainsFunc(l.Tools, func(tool tools.Tool) bool { return tool.Name == name })
}

func TestEachClientsSettingsLaunchABridgeForTheProject(t *testing.T) {
	t.Parallel()
	m := berthtest.New(t)
	startServer(m.Folder())
	for _, client := range clients.Names() {
		project := m.Repository(stackOf(served("web")))
		settings := printedSettings(project, client)
		wantEqual(t, client+"'s command", settings.Command, "berth")
		wantEqual(t, client+"'s state folder", settings.Env["BERTH_HOME"], "")

		launchedIn := project
		if client == "cursor" || client == "vscode" {
			launchedIn = m.Folder()
			settings.Args[slices.Index(settings.Args, "${workspaceFolder}")] = project.Path
		}
		listed := resultOfBridge[toolList](launchedIn, listTools, settings.Command, settings.Args...)
		wantEqual(t, client+"'s tools", len(listed.Tools), len(berthtest.JSON[[]tools.Tool](project, "tools")))
		project.OK("call", "start_workspace") // It is trusted now.
	}
	for _, name := range []string{"BERTH_HOME", "XDG_STATE_HOME", "SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "DOCKER_HOST"} {
		wantEqual(t, "Codex is asked for "+name, slices.Contains(printedSettings(m.Folder(), "codex").EnvVars, name), true)
	}
	wantEqual(t, "Gemini CLI's ssh-agent", printedSettings(m.Folder(), "gemini").Env["SSH_AUTH_SOCK"], "${SSH_AUTH_SOCK}")
}

func TestPinnedSettingsNeedNoEnvironment(t *testing.T) {
	t.Parallel()
	d := berthtest.NewAt(t, filepath.Join(t.TempDir(), `a "state" \ é & 🚢`)).Folder()
	bin := d.Folder().Path
	berthtest.Must(t, os.Symlink(berthtest.Binary(), filepath.Join(bin, "berth")))
	path := bin + ":" + os.Getenv("PATH")
	d.Env = append(d.Env, "PATH="+path)
	startServer(d)
	for _, client := range clients.Names() {
		settings := printedSettings(d, client, "--pin", "--tools", "git,browser", "--profile", "default")
		wantEqual(t, client+"'s command", settings.Command, filepath.Join(bin, "berth"))
		wantEqual(t, client+"'s environment", []string{settings.Env["BERTH_HOME"], settings.Env["PATH"]}, []string{d.Home, path})
		args := []string{"-i", "BERTH_HOME=" + settings.Env["BERTH_HOME"], settings.Command}
		for _, arg := range settings.Args {
			args = append(args, strings.ReplaceAll(arg, "${workspaceFolder}", d.Path))
		}
		wantAll(t, strings.Join(args, " "), "--profile default")
		listed := resultOfBridge[toolList](d, listTools, "env", args...)
		wantEqual(t, client+"'s tools", []bool{listed.has("commit"), listed.has("desktop_click"), listed.has("start_workspace")}, []bool{true, true, false})
	}
}

func TestMCPConfigSaysWhatWouldNotWork(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Folder()
	wantAll(t, d.Run("mcp-config", "cursor").Stderr, ".cursor/mcp.json", "BERTH_HOME is set")
	wantAll(t, d.Fails(command.InvalidArguments, "mcp-config", "emacs").Hint, clients.Names()...)
	wantAll(t, d.Fails(command.InvalidArguments, "mcp-config", "claude", "--tools", "git,gti").Message, `"gti"`)

	d.Env = append(d.Env, "PATH="+filepath.Join(d.Path, "${bin}"))
	config := berthtest.JSON[clients.Config](d, "mcp-config", "claude")
	wantEqual(t, "portable, with berth outside PATH", config.Portable, false)
	wantAll(t, config.Settings, berthtest.Binary())
	wantAll(t, d.Fails(command.PreconditionFailed, "mcp-config", "claude", "--pin").Message, "${bin}")
	if _, err := os.Stat(d.Home); err == nil {
		t.Error("mcp-config made the state folder")
	}
}

func TestInstructionsReachEveryClientAndNameOnlyItsTools(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Folder()
	agent := startServer(d)
	type greeting struct{ Instructions string }
	const (
		initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
		discover   = `{"jsonrpc":"2.0","id":1,"method":"server/discover","params":{"_meta":{` +
			`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
		// Claude Code cuts longer instructions short.
		longest = 2048
	)
	for _, toolset := range append(command.Toolsets(), "") {
		path, bridge := tools.Path, []string{"mcp-stdio"}
		if toolset != "" {
			path, bridge = tools.PathOf(toolset), append(bridge, "--tools", string(toolset))
		}
		text := parseJSON[struct{ Result greeting }](t, agent.want(200, "POST "+path, initialize)).Result.Instructions
		for _, message := range []string{initialize, discover} {
			wantEqual(t, "the bridge's instructions", resultOfBridge[greeting](d, message, berthtest.Binary(), bridge...).Instructions, text)
		}
		wantEqual(t, "the discovered instructions", discoverOverHTTP[greeting](agent, path, discover).Instructions, text)

		listed := parseJSON[struct{ Result toolList }](t, agent.want(200, "POST "+path, listTools)).Result
		named := regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(text, -1)
		if len(named) == 0 || len(text) > longest {
			t.Errorf("%s has these instructions:\n%s", path, text)
		}
		for _, name := range named {
			wantEqual(t, path+" has "+name[1], listed.has(name[1]), true)
		}
	}
}

func discoverOverHTTP[T any](agent httpAgent, path, message string) T {
	request, err := http.NewRequestWithContext(agent.t.Context(), http.MethodPost, agent.URL+path, strings.NewReader(message))
	berthtest.Must(agent.t, err)
	request.Header = http.Header{
		"Authorization": {"Bearer " + agent.Token}, "Content-Type": {"application/json"},
		"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"server/discover"},
	}
	response, err := http.DefaultClient.Do(request)
	berthtest.Must(agent.t, err)
	defer response.Body.Close()
	var reply struct{ Result T }
	berthtest.Must(agent.t, json.NewDecoder(response.Body).Decode(&reply))
	return reply.Result
}
