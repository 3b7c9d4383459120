package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/berth/berth/db"
)

// entry says how the sweep calls one command.
type entry struct {
	name string
	args arguments
	// prepare and undo surround each call, and are not timed. prepare may add arguments.
	prepare func(*state) arguments
	undo    func(*state)
	// want is text that the reply must have, for a command that could succeed at doing nothing.
	want string
	// grows marks a list, or other work on all of something, which may take time in proportion.
	grows    bool
	picture  bool
	terminal bool
}

// entries come in the order in which they run: a group's reads before the writes
// that add to what they list, and last those that disturb the whole state.
func entries() []entry {
	return slices.Concat(appEntries(), ticketEntries(), repositoryEntries(), gitEntries(), gitHubEntries(), hostEntries(),
		desktopEntries(), databaseEntries(), machineEntries())
}

// step makes a step that calls a command.
func step(name string, args arguments) func(*state) {
	return func(s *state) { s.do(name, args) }
}

// first makes a prepare of a step.
func first(work func(*state)) func(*state) arguments {
	return func(s *state) arguments {
		work(s)
		return nil
	}
}

const running = `"state":"Running"`

func appEntries() []entry {
	const stopped = `"state":"Stopped"`
	return []entry{
		{name: "get_workspace_status", want: running},
		{name: "list_workspaces", want: running, grows: true},
		{name: "get_workspace_console", want: "localhost"},
		{name: "wait_for_workspace", want: running},
		{name: "get_application_metrics", want: "_total"},
		{name: "list_events", want: "browser"},
		{name: "get_workspace_diagnostics"},
		{name: "check_manifest"},
		{name: "get_agent_up_json_format"},
		{name: "get_manifest_schema"},
		{name: "get_workspace_environment", args: arguments{"application": "web"}, want: "PORT"},
		{name: "list_ports", want: "worker", grows: true},
		{name: "init_manifest", want: "worker", undo: func(s *state) { check(os.Remove(s.path("agent-up.json"))) }, prepare: first(func(s *state) {
			s.write("Procfile", "web: node server.js --port $PORT\nworker: node jobs.js\n")
		})},
		{name: "exec_in_workspace"},
		{name: "start_workspace", prepare: first(step("stop_workspace", nil)), want: running},
		{name: "stop_workspace", undo: step("start_workspace", nil), want: stopped},
		{name: "restart_application", args: arguments{"application": "web"}, want: running},
		{name: "remove_workspace", prepare: func(s *state) arguments {
			main := arguments{"workspaceId": s.focused().RepositoryPath}
			s.do("start_workspace", main)
			return main
		}},
		{name: "prune_workspaces", want: "gone", grows: true, prepare: first(func(s *state) {
			dir := filepath.Dir(s.write("gone/agent-up.json", s.manifest()))
			s.do("get_workspace_environment", arguments{"workspaceId": dir})
			check(os.RemoveAll(dir))
		})},
		{name: "trust_repository", prepare: first(step("trust_repository", arguments{"revoke": true}))},
	}
}

func ticketEntries() []entry {
	web := arguments{"application": "web"}
	return []entry{
		{name: "list_tickets", want: "web", grows: true},
		{name: "issue_ticket", args: web, undo: (*state).dropUnusedTickets},
		{name: "open_application", args: arguments{"application": "web", "print": true}, undo: (*state).dropUnusedTickets},
		{name: "open_dashboard", args: arguments{"print": true}, terminal: true, undo: (*state).dropUnusedTickets},
		{name: "revoke_tickets", prepare: first(step("issue_ticket", web)), want: "web"},
	}
}

func (s *state) dropUnusedTickets() {
	ctx := context.Background()
	for _, unused := range slices.DeleteFunc(must(s.store.Tickets(ctx)), func(t db.Ticket) bool { return t.Redeemed }) {
		must(s.store.DeleteTickets(ctx, unused.ID, ""))
	}
}

func desktopEntries() []entry {
	list := []entry{
		{name: "desktop_status", want: running},
		{name: "desktop_inspect", want: "Cancel"},
		{name: "desktop_screenshot", picture: true},
		{name: "desktop_wait", args: arguments{"text": "Greeter"}},
		{name: "desktop_click", args: arguments{"generation": 1, "x": 20, "y": 20}},
		{name: "desktop_fill", args: arguments{"generation": 1, "text": "Hello, world", "clear": true}},
		{name: "desktop_press", args: arguments{"generation": 1, "key": "End"}},
		{name: "desktop_scroll", args: arguments{"generation": 1, "deltaY": 2}},
		{name: "desktop_drag", args: arguments{"generation": 1, "x": 20, "y": 20, "toX": 200, "toY": 90}},
		{name: "view_desktop", args: arguments{"print": true}, undo: (*state).dropUnusedTickets},
		{name: "desktop_viewer_ticket", undo: (*state).dropUnusedTickets},
	}
	for i := range list {
		list[i].prepare = func(s *state) arguments { return arguments{"workspaceId": s.desktop(), "application": "form"} }
	}
	return list
}

func databaseEntries() []entry {
	ledger := func(s *state) arguments { return arguments{"workspaceId": s.database(), "application": "db"} }
	return []entry{
		{name: "database_list", prepare: ledger, want: "postgres"},
		{name: "database_tables", prepare: ledger, want: "orders"},
		{name: "database_query", prepare: ledger, args: arguments{"sql": "SELECT * FROM orders ORDER BY total DESC"}, want: "buyer"},
	}
}

func machineEntries() []entry {
	named := func(s *state) arguments { return arguments{"name": s.inventor.name()} }
	reconnect := func(s *state) {
		s.client.transport.CloseIdleConnections()
		s.client = s.serve()
	}
	return []entry{
		{name: "get_info", want: "github_api_prs", grows: true},
		{name: "list_tools", want: "github_api_prs", grows: true},
		{name: "get_server_status", want: `"running":true`},
		{name: "get_mcp_config", args: arguments{"client": "claude"}, want: "mcp-stdio"},
		{name: "check_machine", grows: true},
		{name: "list_profiles"},
		{name: "show_profile"},
		{name: "export_profile", want: "prs", grows: true},
		{name: "set_profile_setting", args: arguments{"setting": "gitTimeout", "value": "500"}},
		{name: "create_profile", prepare: named},
		{name: "use_profile", grows: true, args: arguments{"name": "default"}, prepare: first(func(s *state) {
			other := named(s)
			s.do("create_profile", other)
			s.do("use_profile", other)
		})},
		{name: "import_profile", grows: true, prepare: func(s *state) arguments {
			return arguments{"name": s.inventor.name(), "file": s.write("profile.json", string(s.do("export_profile", nil)))}
		}},
		{name: "rotate_token", undo: reconnect},
		{name: "start_server", grows: true, prepare: first(step("stop_server", nil)), undo: reconnect},
		{name: "stop_server", want: `"stopped":true`, undo: reconnect},
		{name: "stop_all_workspaces", grows: true, prepare: first((*state).startAll)},
	}
}
