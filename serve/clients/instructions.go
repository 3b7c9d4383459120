package clients

import (
	"slices"
	"strings"

	"github.com/berth/berth/command"
)

const (
	opening = "berth runs each git worktree's stack, which its agent-up.json declares, on ports of its own. " +
		"Give the absolute path of the worktree that you work in as workspaceId or path."
	closing = "A failure's hint says what to do next. Only the user can trust a repository or approve a review: ask them."
)

func lesson(toolset command.Toolset) string {
	return map[command.Toolset]string{
		command.Orchestration: "Start no dev server yourself, and assume no port.\n" +
			"1. `start_workspace` waits until the apps are ready, and returns their URLs. After a timeout, go on with `wait_for_workspace`.\n" +
			"2. Edit and try. `restart_application` restarts an app that does not reload; `get_workspace_console` has the output.\n" +
			"3. If something fails, `get_workspace_diagnostics` says why.\n" +
			"4. `stop_workspace` stops the apps when nobody needs them.\n" +
			"To write an agent-up.json, read `get_agent_up_json_format`, then run `check_manifest`.",
		command.Browser: "For a desktop app, `desktop_inspect` gives the generation and refs that `desktop_click` and `desktop_fill` take; " +
			"`desktop_screenshot` shows the result.",
		command.Git: "`create_worktree` gives a branch a worktree of its own. Read `get-diff` before you `commit` and `push`.",
	}[toolset]
}

// Instructions teaches an agent the usual loop of the given toolsets; none means all.
func Instructions(toolsets []command.Toolset) string {
	lines := []string{opening}
	for _, toolset := range command.Toolsets() {
		if len(toolsets) == 0 || slices.Contains(toolsets, toolset) {
			lines = append(lines, lesson(toolset))
		}
	}
	return strings.Join(append(lines, closing), "\n")
}
