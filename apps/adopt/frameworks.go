package adopt

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

const loopback = "127.0.0.1"

// framework is a development server whose way of taking a port is known.
type framework struct {
	program string
	// subcommands are those that serve. The empty one stands for none.
	subcommands []string
	// port is the one that it takes by itself.
	port int
	// hostFlags are the ways to say where it binds, and extra follows the port.
	hostFlags, extra []string
	// isPositional says that it takes host:port as a bare argument.
	isPositional bool
	// variable, if set, gives it its port in place of a flag.
	variable string
	// usesLibpq says that its PostgreSQL driver reads PGPORT.
	usesLibpq bool
}

func frameworks() []framework {
	return []framework{
		// Rails finds this server by the same variable.
		{program: "bin/vite", subcommands: []string{"dev"}, port: 3036, variable: "VITE_RUBY_PORT"},
		// Left alone, Vite binds one address of localhost, and moves on from a port that is taken.
		{program: "vite", subcommands: []string{"", "dev", "serve", "preview"}, port: 5173, hostFlags: []string{"--host"}, extra: []string{"--strictPort"}},
		{program: "next", subcommands: []string{"", "dev", "start"}, port: 3000, hostFlags: []string{"--hostname", "-H"}},
		{program: "rails", subcommands: []string{"server", "s"}, port: 3000, hostFlags: []string{"--binding", "-b"}, usesLibpq: true},
		{program: "manage.py", subcommands: []string{"runserver", "runserver_plus"}, port: 8000, isPositional: true, usesLibpq: true},
		{program: "django-admin", subcommands: []string{"runserver"}, port: 8000, isPositional: true, usesLibpq: true},
		{program: "redis-server", subcommands: []string{""}, port: 6379, hostFlags: []string{"--bind"}},
	}
}

// frameworkOf looks past whatever launches the program, such as npx or bundle exec.
func frameworkOf(args []string) *framework {
	for i, arg := range args {
		for _, f := range frameworks() {
			if filepath.Base(arg) != f.program && filepath.Clean(arg) != f.program {
				continue
			}
			subcommand := ""
			if i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") && !strings.ContainsAny(args[i+1], "./") {
				subcommand = args[i+1]
			}
			if slices.Contains(f.subcommands, subcommand) {
				return &f
			}
			return nil
		}
	}
	return nil
}

// flags are the arguments to add to args. A host that those name is kept.
func (f *framework) flags(args []string) (flags []string) {
	switch {
	case f.variable != "":
		return nil
	case f.isPositional:
		host := ""
		if i := slices.IndexFunc(args, isAddress); i >= 0 {
			host = strings.TrimRight(strings.TrimSuffix(args[i], ownPort), digits)
		}
		return []string{cmp.Or(host, loopback+":") + ownPort}
	case !hasFlag(args, f.hostFlags...):
		flags = []string{f.hostFlags[0], loopback}
	}
	flags = append(flags, "--port", ownPort)
	if !hasFlag(args, f.extra...) {
		flags = append(flags, f.extra...)
	}
	return flags
}

func hasFlag(args []string, flags ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(flags, name)
	})
}

// isAddress reports whether an argument is a port, or a host and a port.
func isAddress(arg string) bool {
	return !strings.HasPrefix(arg, "-") && (trailingPort(arg) != 0 || strings.HasSuffix(arg, ownPort))
}

// withoutPort takes out the arguments by which a framework was told its port.
func withoutPort(args []string) (kept []string) {
	isDjango := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "runserver") })
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--port" || arg == "-p" && i+1 < len(args) && isAddress(args[i+1]):
			i++
		case !strings.HasPrefix(arg, "--port=") && (!isDjango || !isAddress(arg)):
			kept = append(kept, arg)
		}
	}
	return kept
}

func (d *draft) readDjango(file string) {
	dir := filepath.Dir(file)
	manage := quotedAll(d.python(dir)) + " manage.py "
	d.addSite(file, dir, manage+"runserver", manage+"migrate --noinput", "*/settings.py")
}

func (d *draft) readRails(file string) {
	dir := filepath.Dir(filepath.Dir(file))
	d.addSite(file, dir, "bin/rails server", "bin/rails db:prepare", "config/database.yml")
}

// noteOldRails is for the version that checks Host, and does not read RAILS_DEVELOPMENT_HOSTS.
func (d *draft) noteOldRails(e *entry) {
	if e.framework.program == "rails" && strings.Contains(d.peek(filepath.Join(e.dir, "Gemfile.lock")), " railties (6.") {
		d.note(`%s: Rails 6 blocks the address of berth open; add config.hosts << /.+\.localhost/ to config/environments/development.rb`, e.name)
	}
}

// addSite adds a server and its migration. That runs by itself only on SQLite,
// whose file a new worktree lacks; any other database may be one that people share.
func (d *draft) addSite(file, dir, serve, migrate, settings string) {
	d.sources = append(d.sources, file)
	server := d.addProcess(job{name: nameFor(dir), dir: dir, line: parseLine(serve)})
	server.loads = d.present(filepath.Join(dir, ".env"))
	files := d.glob(dir, settings)
	if len(files) == 0 {
		return
	}
	task := d.addProcess(job{name: "migrate", dir: dir, line: parseLine(migrate), task: true})
	task.loads, task.framework = server.loads, server.framework
	text := strings.ToLower(d.peek(files[0]))
	namesOther := slices.ContainsFunc([]string{"postgres", "mysql", "database_url", "env.db"}, func(word string) bool { return strings.Contains(text, word) })
	if strings.Contains(text, "sqlite3") && !namesOther && d.valuesIn(server.loads)["DATABASE_URL"] == "" {
		server.waitFor(task)
		return
	}
	task.Autostart = new(false)
	d.note("%s: runs only when you say berth up %[1]s, since its database may be a shared one", task.name)
}

// nameFor names the one app of a folder.
func nameFor(dir string) string {
	if dir == "." {
		return "web"
	}
	return filepath.Base(dir)
}
