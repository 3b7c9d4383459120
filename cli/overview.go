package cli

import "slices"

// What berth says of itself as a whole, in its help, its reference and its man page.
const (
	tagline = "Run each worktree's stack on ports that never collide"
	premise = "A project declares its apps in an agent-up.json. berth gives each git worktree its own running copy of them, " +
		"and offers the same commands to coding agents."
	exitStatuses = "The exit status is 0 when a command did its job, 1 when it failed, and 2 for wrong usage or invalid arguments."
	jsonPromise  = "With --json, standard output is one document (or, when following, one object a line); " +
		`a failure leaves it empty and puts {"error": …} on standard error.`
)

func firstSteps() []string {
	return []string{"berth init", "berth up", "berth open web", "berth help apps restart"}
}

// section is a heading in a list of subcommands.
type section struct {
	title  string
	topics []*topic
}

// sections puts the everyday commands first.
func (t *topic) sections() (sections []section) {
	rest := t.subcommands()
	if t.parent != nil {
		return []section{{"Commands", rest}}
	}
	for _, planned := range []struct {
		title string
		names []string
	}{
		{"Every day", []string{"init", "up", "status", "logs", "open", "ui", "down"}},
		{"Stacks", []string{"apps", "worktrees", "database", "desktop", "ports", "tickets"}},
		{"Agents", []string{"mcp-config", "mcp-stdio", "serve", "call", "tools", "info"}},
		{"Git, GitHub and SSH", []string{"repos", "git", "tabs", "automation", "accounts", "functions", "reviews", "workflows", "hosts"}},
	} {
		next := section{title: planned.title}
		for _, name := range planned.names {
			if i := slices.Index(namesOf(rest), name); i >= 0 {
				next.topics = append(next.topics, rest[i])
				rest = slices.Delete(rest, i, i+1)
			}
		}
		sections = append(sections, next)
	}
	return append(sections, section{"Setting up", rest})
}

// groupSummary describes a word that only gathers subcommands.
func groupSummary(word string) string {
	return map[string]string{
		"apps":       "Restart, wait for, inspect and remove workspaces' apps",
		"accounts":   "Save GitHub accounts, and select one for a repository",
		"functions":  "Publish single GitHub calls to agents",
		"reviews":    "Read and decide agents' GitHub writes",
		"workflows":  "Run GitHub Actions workflows",
		"database":   "Read an app's PostgreSQL, MySQL or MariaDB server",
		"desktop":    "See and drive desktop apps",
		"hosts":      "Save SSH hosts, and clone onto them",
		"ports":      "Inspect leased ports",
		"profile":    "Keep separate sets of settings",
		"tickets":    "Give and revoke browser access to apps",
		"automation": "Commit, push and merge in one step, or on a timer",
		"git":        "Commit, merge and sync, behind berth's gates",
		"tabs":       "Keep track of the open repositories",
		"worktrees":  "Make and remove worktrees",
		"repos":      "Clone, list and trust repositories",
	}[word]
}
