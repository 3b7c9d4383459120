package adopt

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// processFile is a process-compose.yaml, whose decoder takes json tags. Its numbers
// are read as text, since any of them may be a variable.
type processFile struct {
	Environment []string          `json:"environment"`
	Vars        map[string]string `json:"vars"`
	Literal     bool              `json:"disable_env_expansion"`
	Shell       struct {
		Command string `json:"shell_command"`
	} `json:"shell"`
	Processes map[string]fileProcess `json:"processes"`
}

type fileProcess struct {
	Command     string                `json:"command"`
	Entrypoint  []string              `json:"entrypoint"`
	WorkingDir  string                `json:"working_dir"`
	Environment []string              `json:"environment"`
	Vars        map[string]string     `json:"vars"`
	DependsOn   map[string]dependency `json:"depends_on"`
	Disabled    string                `json:"disabled"`
	Foreground  string                `json:"is_foreground"`
	ReadyLine   string                `json:"ready_log_line"`
	Probe       struct {
		Exec    any `json:"exec"`
		HTTPGet struct {
			Path string `json:"path"`
			Port string `json:"port"`
		} `json:"http_get"`
	} `json:"readiness_probe"`
	Availability struct {
		Restart     string `json:"restart"`
		MaxRestarts string `json:"max_restarts"`
	} `json:"availability"`
	Shutdown struct {
		Command string `json:"command"`
		Signal  string `json:"signal"`
		Timeout string `json:"timeout_seconds"`
	} `json:"shutdown"`
}

func (p fileProcess) innerKeysLeftOut() (keys []string) {
	for key, given := range map[string]bool{
		"readiness_probe.exec":      p.Probe.Exec != nil,
		"availability.max_restarts": p.Availability.MaxRestarts != "",
		"shutdown.command":          p.Shutdown.Command != "",
		"shutdown.signal":           p.Shutdown.Signal != "" && p.Shutdown.Signal != "15",
	} {
		if given {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// dependency is a member of depends_on, here and in a Compose file.
type dependency struct {
	Condition string `json:"condition"`
}

func (d dependency) awaitsExit() bool { return strings.Contains(d.Condition, "_completed") }

func (d *draft) readProcessCompose(file string) {
	d.sources = append(d.sources, file)
	var project processFile
	var rootKeys map[string]any
	var keys struct {
		Processes map[string]map[string]any `json:"processes"`
	}
	text := d.read(file)
	for _, into := range []any{&project, &rootKeys, &keys} {
		d.decodeYAML(file, text, into)
	}
	d.noteLeftOut(file, otherKeys[processFile](rootKeys, "version", "name", "is_strict", "log_"))
	for _, override := range d.glob(filepath.Dir(file), "process-compose.override.y*ml") {
		d.note("%s: not read", override)
	}

	tasks, entries := map[string]bool{}, map[string]*entry{}
	for _, p := range project.Processes {
		for name, dependency := range p.DependsOn {
			tasks[name] = tasks[name] || dependency.awaitsExit()
		}
	}
	names := slices.Sorted(maps.Keys(project.Processes))
	for _, name := range names {
		if e := d.addFileProcess(project, job{name: name, dir: filepath.Dir(file), task: tasks[name]}); e != nil {
			entries[name] = e
			d.noteLeftOut(e.name, append(otherKeys[fileProcess](keys.Processes[name], "description", "namespace", "is_tty", "log_"), project.Processes[name].innerKeysLeftOut()...))
		}
	}
	for _, name := range names {
		for _, other := range slices.Sorted(maps.Keys(project.Processes[name].DependsOn)) {
			if e := entries[name]; e != nil {
				d.link(e, other, entries)
			}
		}
	}
}

func (d *draft) addFileProcess(project processFile, j job) *entry {
	p, dotenv := project.Processes[j.name], filepath.Join(j.dir, ".env")
	fill := templateFiller(p.Vars, project.Vars)
	r := d.resolverFor(dotenv)
	text := fill(cmp.Or(p.Command, quotedAll(p.Entrypoint)))
	if !project.Literal {
		text = strings.ReplaceAll(text, "$$", "$") // The shell expands the rest as process-compose would.
	}
	var inside bool
	j.dir, inside = d.local(j.dir, r.resolve(fill(p.WorkingDir)))
	j.line, j.shell, j.port = parseLine(text), cmp.Or(project.Shell.Command, "bash"), portNumber(r.resolve(fill(p.Probe.HTTPGet.Port)))
	if !inside || j.line.isEmpty() {
		d.note("%s: left out, since it has no command, or runs outside the project", j.name)
		return nil
	}
	assignments := slices.Concat(project.Environment, p.Environment)
	for i, assignment := range assignments {
		if project.Literal {
			assignments[i] = strings.ReplaceAll(assignment, "$", "$$")
		}
		if port, isPort := strings.CutPrefix(assignment, "PORT="); isPort && i >= len(project.Environment) {
			j.line.readsPort, j.port = true, cmp.Or(portNumber(r.resolve(port)), j.port)
		}
	}
	e := d.addProcess(j)
	if e == nil {
		return nil
	}
	e.EnvironmentFiles = d.present(dotenv)
	d.setVariables(e, slices.DeleteFunc(assignments, func(assignment string) bool {
		name, value, _ := strings.Cut(assignment, "=")
		_, setByLine := e.Environment[name]
		return setByLine || value == "${"+name+"}" || value == "$"+name
	}), dotenv)

	if strings.Contains(text, "{{") {
		d.note("%s: its command has a template that berth does not fill in", e.name)
	}
	if len(e.Ports) > 0 && p.Probe.HTTPGet.Port != "" {
		e.Ports[0].HealthCheck = cmp.Or(fill(p.Probe.HTTPGet.Path), "/")
	}
	if p.Disabled == "true" || p.Foreground == "true" {
		e.Autostart = new(false)
	}
	e.ReadyLog = regexp.QuoteMeta(p.ReadyLine)
	d.setRestart(e, p.Availability.Restart)
	e.StopTimeout, _ = strconv.ParseFloat(r.resolve(p.Shutdown.Timeout), 64) // Without one it is berth's default.
	return e
}

// templateFiller fills in the plainest use of a variable in a Go template.
func templateFiller(scopes ...map[string]string) func(string) string {
	var pairs []string
	for _, vars := range append(scopes, map[string]string{"PC_REPLICA_NUM": "0"}) {
		for name, value := range vars {
			pairs = append(pairs, "{{."+name+"}}", value, "{{ ."+name+" }}", value)
		}
	}
	return strings.NewReplacer(pairs...).Replace
}
