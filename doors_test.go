package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
)

// No command takes this argument, so a door that is there refuses it as invalid,
// and nothing runs.
const probe = `{"noSuchArgument": 1}`

func TestAgentCommandsHaveEveryDoorAndOperatorCommandsNone(t *testing.T) {
	d := berthtest.New(t).Folder()
	d.OK("serve", "--detach")
	var server struct{ URL, Token string }
	file, err := os.ReadFile(filepath.Join(d.Home, "server.json"))
	berthtest.Must(t, err)
	berthtest.Must(t, json.Unmarshal(file, &server))
	ask := func(method, path, body string) string {
		request, err := http.NewRequestWithContext(t.Context(), method, server.URL+path, strings.NewReader(body))
		berthtest.Must(t, err)
		request.Header.Set("Authorization", "Bearer "+server.Token)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		berthtest.Must(t, err)
		defer response.Body.Close()
		reply, err := io.ReadAll(response.Body)
		berthtest.Must(t, err)
		return string(reply)
	}
	const listTools = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`
	lists := map[string]string{
		"tools/list":   ask(http.MethodPost, "/mcp", listTools),
		"berth tools":  d.OK("tools", "--json"),
		"info":         ask(http.MethodGet, "/api/v1/info", ""),
		"openapi.json": strings.ReplaceAll(ask(http.MethodGet, "/api/v1/openapi.json", ""), "/api/v1/command/", ""),
	}
	subsets := map[command.Toolset]string{}
	for _, toolset := range command.Toolsets() {
		subsets[toolset] = ask(http.MethodPost, "/mcp/"+string(toolset), listTools)
	}

	for _, c := range registry(t).All() {
		open, name := c.Audience == command.Anyone, `"`+c.Name+`"`
		want := func(door string, found bool) {
			if found != open {
				t.Errorf("%s: %s has it: %t", c.Name, door, found)
			}
		}
		for door, list := range lists {
			want(door, strings.Contains(list, name))
		}
		want("its subset", strings.Contains(subsets[c.Toolset], name))
		for door, reply := range map[string]string{
			"berth call":        d.Run("call", c.Name, probe).Stderr,
			"/api/v1/command/…": ask(http.MethodPost, "/api/v1/command/"+c.Name, probe),
			"/api/v1/commands":  ask(http.MethodPost, "/api/v1/commands", `{"name": `+name+`, "args": `+probe+`}`),
			"tools/call":        ask(http.MethodPost, "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": `+name+`, "arguments": `+probe+`}}`),
		} {
			want(door, strings.Contains(reply, "noSuchArgument"))
		}
		if !open && len(c.Routes) > 0 {
			t.Errorf("%s is the operator's, and has a resource route", c.Name)
		}
		if help := d.OK(append(strings.Fields(c.Shell), "--help")...); !strings.Contains(strings.ToLower(help), strings.ToLower(c.Summary)) {
			t.Errorf("%s: the shell's help lacks its summary:\n%s", c.Name, help)
		}
	}
}

func TestCommandsDescribeThemselves(t *testing.T) {
	var taken []string
	for _, c := range registry(t).All() {
		if slices.Contains(taken, c.Name) || slices.Contains(taken, "berth "+c.Shell) {
			t.Errorf("%s: its name or its place in the shell is taken", c.Name)
		}
		taken = append(taken, c.Name, "berth "+c.Shell)
		if !unicode.IsUpper(rune(c.Summary[0])) || strings.HasSuffix(c.Summary, ".") || len(c.Summary) > 80 {
			t.Errorf("%s: a summary is a capitalised line of at most 80 characters, with no full stop", c.Name)
		}
		if c.Risk == "" || c.ResultSchema() == nil {
			t.Errorf("%s has no risk or no result", c.Name)
		}
		for _, p := range c.Params() {
			if p.Description == "" {
				t.Errorf("%s: %s has no description", c.Name, p.Name)
			}
		}
	}
}
