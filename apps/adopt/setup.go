package adopt

import (
	"path/filepath"
	"slices"
	"strings"
)

// slowTask is the seconds that an install or a build may take as a task.
const slowTask = 1800

// setup is a command that fetches what a new worktree lacks. Each is quick when
// there is nothing to fetch.
type setup struct {
	dir     string
	command []string
}

func (s setup) equals(other setup) bool {
	return s.dir == other.dir && slices.Equal(s.command, other.command)
}

func (e *entry) needs(dir string, command ...string) {
	if s := (setup{dir, command}); !slices.ContainsFunc(e.setups, s.equals) {
		e.setups = append(e.setups, s)
	}
}

// findSetups goes by the programs that a job names.
func (d *draft) findSetups(e *entry, j job) {
	words := strings.Fields(j.line.text())
	names := func(programs ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(programs, filepath.Base(word)) })
	}
	has := func(file string) bool { return d.has(filepath.Join(e.dir, file)) }
	isBinstub := len(j.line.args) > 0 && filepath.Dir(j.line.args[0]) == "bin"

	if has("Gemfile") && (isBinstub || names("bundle", "rails", "rake", "puma", "sidekiq")) {
		e.needs(e.dir, "bundle", "install", "--quiet")
		e.keyFiles = []string{filepath.Join(e.dir, "config/master.key")}
	}
	if names("poetry") && has("pyproject.toml") {
		e.needs(e.dir, "poetry", "install", "--no-root")
	}
	if names("pipenv") && has("Pipfile") {
		e.needs(e.dir, "pipenv", "install", "--dev")
	}
	if venv := d.virtualEnv(e.dir); venv != "" && len(j.line.args) > 0 && strings.HasPrefix(filepath.Clean(j.line.args[0]), venv+"/") {
		e.needs(e.dir, "sh", "-c", strings.ReplaceAll("test -d @ || python3 -m venv @; @/bin/python -m pip install -qr requirements.txt", "@", venv))
	}
	if j.scripted || names("node", "npx", "npm", "pnpm", "yarn", "bun", "bunx", "vite", "next") || strings.Contains(j.line.text(), "node_modules/") {
		last, _ := d.throughScripts(j)
		d.needsPackages(e, e.dir)
		d.needsPackages(e, last.folder())
	}
}

// python is how the project in dir runs its interpreter.
func (d *draft) python(dir string) []string {
	for _, tool := range [][2]string{{"uv.lock", "uv"}, {"poetry.lock", "poetry"}, {"Pipfile", "pipenv"}} {
		if d.has(filepath.Join(dir, tool[0])) {
			return []string{tool[1], "run", "python"}
		}
	}
	if venv := d.virtualEnv(dir); venv != "" {
		return []string{venv + "/bin/python"}
	}
	d.note("%s: runs the python3 of your PATH, so activate its environment before berth up", nameFor(dir))
	return []string{"python3"}
}

// virtualEnv names the one in dir, if another worktree can make its like.
func (d *draft) virtualEnv(dir string) string {
	for _, name := range []string{".venv", "venv"} {
		if d.has(filepath.Join(dir, name, "pyvenv.cfg")) && d.has(filepath.Join(dir, "requirements.txt")) {
			return name
		}
	}
	return ""
}

// placeSetups makes each setup an entry's install where it can. One that serves
// several folders must run only once, and so becomes a task.
func (d *draft) placeSetups() {
	entries := slices.Clone(d.entries)
	for _, first := range entries {
		for _, s := range slices.Clone(first.setups) {
			users := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !slices.ContainsFunc(e.setups, s.equals) })
			var task *entry
			if slices.ContainsFunc(users, func(e *entry) bool { return e.dir != s.dir || e.install != nil }) {
				task = d.addChore("install", "installs the dependencies", s.command...)
				task.dir, task.ReadyTimeout = s.dir, slowTask
			}
			for _, e := range users {
				if e.setups = slices.DeleteFunc(e.setups, s.equals); task != nil {
					e.waitFor(task)
				} else {
					e.install = s.command
				}
			}
		}
	}
}
