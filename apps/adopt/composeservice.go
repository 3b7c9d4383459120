package adopt

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/apps/manifest"
)

// composeReader turns services into entries.
type composeReader struct {
	*draft
	// dir is that of the first file, from which Compose takes every path.
	dir     string
	project composeProject
	entries map[string]*entry
}

func (c composeReader) dotenv() string { return filepath.Join(c.dir, ".env") }

// resolve works out a value that cannot wait for a task, and notes what it lacks.
func (c composeReader) resolve(e *entry, key, value string) (_ string, whole bool) {
	r := c.resolverFor(c.dotenv())
	value = r.resolve(value)
	for _, name := range r.open {
		c.note("%s: %s needs the value of %s, which berth does not copy; write it into the manifest, unless it is a secret", e.name, key, name)
	}
	for _, name := range r.overridden {
		c.note("%s: %s has the default of %s, and not the value in %s", e.name, key, name, c.dotenv())
	}
	return value, len(r.open) == 0
}

// fill reports whether the service can be carried over.
func (c composeReader) fill(e *entry, s composeService) bool {
	if !c.findImage(e, s) {
		c.note("%s: left out, since its image is not known", e.name)
		return false
	}
	for _, arg := range c.arguments(e, "command", s.Command) {
		e.command = append(e.command, c.withServiceNames(e, arg))
	}
	c.addEnvFiles(e, s)
	for i, assignment := range s.Environment {
		s.Environment[i] = c.withServiceNames(e, assignment)
	}
	c.setVariables(e, s.Environment, c.dotenv())
	c.addPorts(e, s)
	for _, mount := range s.Volumes {
		c.addVolume(e, mount)
	}
	c.addFiles(e, s.Secrets, c.project.Secrets, "/run/secrets")
	c.addFiles(e, s.Configs, c.project.Configs, "/")

	if len(s.Profiles) > 0 {
		e.Autostart = new(false)
	}
	restart, _ := c.resolve(e, "restart", string(s.Restart))
	grace, _ := time.ParseDuration(s.StopGracePeriod) // Without one it is berth's default.
	e.StopTimeout = grace.Seconds()
	c.setRestart(e, restart)
	return true
}

// arguments splits a string as Compose does: by quotes alone, with no shell.
func (c composeReader) arguments(e *entry, key string, given either[[]scalar]) (args []string) {
	for _, arg := range given.long {
		text, _ := c.resolve(e, key, string(arg))
		args = append(args, text)
	}
	if given.short == "" {
		return args
	}
	text, _ := c.resolve(e, key, given.short)
	const dollar = "\uE000" // It hides expansions, which are plain text here, from the shell's rules.
	args, direct := manifest.Split(": " + strings.ReplaceAll(strings.TrimSpace(text), "$", dollar))
	if !direct {
		c.note("%s: its %s has shell syntax, and so runs in sh", e.name, key)
		return []string{"sh", "-c", text}
	}
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], dollar, "$")
	}
	return args[1:]
}

// withServiceNames replaces the names that berth's network does not know.
func (c composeReader) withServiceNames(e *entry, text string) string {
	if strings.Contains(text, "host.docker.internal") {
		c.note("%s: reaches this machine as host.agent-up; on Linux what it calls must listen on 0.0.0.0", e.name)
		text = strings.ReplaceAll(text, "host.docker.internal", "host.agent-up")
	}
	for _, name := range slices.Sorted(maps.Keys(c.project.Services)) {
		for _, alias := range c.project.Services[name].aliases() {
			if _, isService := c.project.Services[alias]; isService {
				continue
			}
			alias = regexp.QuoteMeta(alias)
			for _, host := range []string{`(HOST\w*=|SERVER=|@)` + alias + `($|[:/])`, `(//)` + alias + `($|/)`, `(^|[=/,])` + alias + `(:\d+(?:$|[/,?]))`} {
				text = regexp.MustCompile(host).ReplaceAllString(text, "${1}"+name+"${2}")
			}
		}
	}
	return text
}

func (c composeReader) addEnvFiles(e *entry, s composeService) {
	for _, given := range s.EnvFiles {
		written, whole := c.resolve(e, "env_file", cmp.Or(given.short, given.long.Path))
		switch file, inside := c.local(c.dir, written); {
		case !whole || !inside:
			c.note("%s: the env file %s is left out, since it is not in the project", e.name, written)
		case c.has(file):
			e.EnvironmentFiles = append(e.EnvironmentFiles, file)
			if strings.Contains(c.peek(file), "${") {
				c.note("%s: berth does not expand the variables in it, as Compose does", file)
			}
		case given.long.Required == "false":
			c.note("%s: the optional env file %s is left out, since it does not exist", e.name, file)
		default:
			e.EnvironmentFiles = append(e.EnvironmentFiles, file)
			c.note("%s: create %s before berth up", e.name, file)
		}
	}
}

func (c composeReader) addVolume(e *entry, given either[composeMount]) {
	m := given.long
	written := cmp.Or(given.short, strings.TrimPrefix(m.Source+":"+m.Target, ":"))
	mount, whole := c.resolve(e, "volumes", written)
	source, target, named := strings.Cut(mount, ":")
	if m.ReadOnly == "true" {
		target += ":ro"
	}
	switch {
	case !whole || m.Type == "tmpfs" || strings.HasPrefix(source, "~") || !strings.HasPrefix(cmp.Or(target, source), "/"):
		c.note("%s: the mount %s is left out", e.name, written)
	case !named:
		e.volumes = append(e.volumes, source)
	case m.Type == "bind" || strings.HasPrefix(source, ".") || strings.Contains(source, "/"):
		e.volumes = append(e.volumes, c.hostPath(e, source)+":"+target)
	default:
		if external := c.project.Volumes[source].External; external != nil && external != false {
			c.note("%s: the external volume %s is now an empty one of each worktree's own", e.name, source)
		}
		if len(c.project.Volumes[source].DriverOptions) > 0 {
			c.noteLeftOut("the volume "+source, []string{"driver_opts"})
		}
		if m.Volume.Subpath != "" {
			c.note("%s: mounts the whole of the volume %s, and not its subpath", e.name, source)
		}
		e.volumes = append(e.volumes, source+":"+target)
	}
}

// hostPath is a path as a mount gives it.
func (c composeReader) hostPath(e *entry, given string) string {
	file, inside := c.local(c.dir, given)
	switch {
	case !inside && filepath.IsAbs(given):
		return given
	case !inside:
		c.note("%s: mounts %s, which is taken from each worktree's own root", e.name, file)
		return file
	}
	e.runsProject = e.runsProject || c.holdsProject(file)
	return strings.TrimSuffix("./"+file, "/.")
}

// addFiles mounts the secrets or the configs that are files.
func (c composeReader) addFiles(e *entry, mounts []either[composeMount], declared map[string]struct{ File string }, folder string) {
	for _, m := range mounts {
		name := cmp.Or(m.short, m.long.Source)
		file, whole := c.resolve(e, name, declared[name].File)
		if file == "" || !whole {
			c.note("%s: %s is left out, since it is not a file", e.name, name)
			continue
		}
		target := cmp.Or(m.long.Target, name)
		if !path.IsAbs(target) {
			target = path.Join(folder, target)
		}
		e.volumes = append(e.volumes, c.hostPath(e, file)+":"+target+":ro")
		if local, inside := c.local(c.dir, file); inside {
			e.keyFiles = append(e.keyFiles, local)
		}
	}
}

func (d *draft) holdsProject(dir string) bool {
	return dir == "." || slices.ContainsFunc([]string{"package.json", "manage.py", "Gemfile"}, func(name string) bool { return d.has(filepath.Join(dir, name)) })
}
