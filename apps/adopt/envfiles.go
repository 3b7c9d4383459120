package adopt

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/apps/dnslabel"
	"github.com/berth/berth/apps/envfile"
)

// People commit the manifest, so no value of an env file may get into it. Where
// an entry needs such a value in another form, a task writes that in each
// worktree, to a folder that keeps itself out of git.
const (
	derivedFolder = ".berth"
	makeFolder    = "umask 077; mkdir -p " + derivedFolder + "; echo '*' >" + derivedFolder + "/.gitignore; "
)

// valuesIn merges env files, and passes over those that do not exist.
func (d *draft) valuesIn(files []string) map[string]string {
	values := map[string]string{}
	for _, file := range d.present(files...) {
		if filepath.Dir(file) == derivedFolder {
			continue
		}
		vars, err := envfile.Read(filepath.Join(d.root, file))
		if err != nil {
			d.note("%s: %v", file, err)
		}
		for _, v := range vars {
			values[v.Name] = v.Value
		}
	}
	return values
}

// envFiles lists an entry's own files from low to high. What a program loads
// by itself gives way to what it is started with.
func (e *entry) envFiles() (files []string) {
	for _, file := range slices.Concat(e.loads, e.EnvironmentFiles) {
		if files = slices.DeleteFunc(files, func(other string) bool { return other == file }); filepath.Dir(file) != derivedFolder {
			files = append(files, file)
		}
	}
	return files
}

// findNamedEnvFiles is for commands such as node --env-file=.env.dev and dotenv -e .env.dev.
func (d *draft) findNamedEnvFiles(e *entry, j job) {
	words := strings.FieldsFunc(j.line.text(), func(r rune) bool { return strings.ContainsRune(" =;", r) })
	for i := 1; i < len(words); i++ {
		file, inside := d.local(j.folder(), words[i])
		isLoaded := strings.HasPrefix(words[i-1], "--env-file") ||
			slices.Contains([]string{"-e", "-f", "source", "."}, words[i-1]) && strings.Contains(filepath.Base(file), ".env")
		if isLoaded && inside && d.has(file) {
			e.loads = append(e.loads, file)
		}
	}
}

func (d *draft) variablesOf(e *entry) map[string]string {
	variables := d.valuesIn(e.envFiles())
	for _, name := range e.derived {
		variables[name] = "?"
	}
	for name, value := range e.Environment {
		variables[name] = string(value)
	}
	return variables
}

// derive makes the task that writes an env file from the output of a shell's command.
func (d *draft) derive(name, purpose, script string) (task *entry, file string) {
	task = d.addChore(name, purpose)
	file = fmt.Sprintf("%s/.env.%s", derivedFolder, dnslabel.Of(task.name, dnslabel.Max))
	task.command = []string{"sh", "-c", makeFolder + script + " >" + file}
	d.note("%s/: tasks write env files there when the stack starts, so after you edit an env file run berth down, then berth up", derivedFolder)
	return task, file
}

func (e *entry) takes(task *entry, file string) {
	e.EnvironmentFiles = append(slices.Clip(e.EnvironmentFiles), file)
	e.waitFor(task)
}

// redirectEnvFiles overrides the lines that name a port which berth now picks.
func (d *draft) redirectEnvFiles() {
	type derivation struct {
		task *entry
		file string
	}
	byScript := map[string]derivation{}
	for _, e := range slices.Clone(d.entries) {
		values := d.valuesIn(e.envFiles())
		var names, edits []string
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if _, overridden := e.Environment[name]; overridden || slices.Contains(e.derived, name) {
				continue
			}
			for _, match := range machineAddress().FindAllStringSubmatch(values[name], -1) {
				placeholder := d.formerOwner(e, portNumber(match[2]))
				switch {
				case placeholder == "":
				case strings.Contains(values[name], "${"):
					d.note("%s: %s names the port %s, and is built from other variables; write ${%s} for that number", e.name, name, match[2], strings.Trim(placeholder, "{}"))
				default:
					names = append(names, name)
					edits = append(edits, fmt.Sprintf(`s/((localhost|127.0.0.1|::1])(:|[; ]+[Pp]ort=))%s([^0-9]|$)/\1%s\4/g`, match[2], placeholder))
				}
			}
		}
		if len(names) == 0 {
			continue
		}
		slices.Sort(edits)
		names = slices.Compact(names)
		script := fmt.Sprintf(`grep -hsE '\<(%s) *=' -- %s | sed -E '%s'`, strings.Join(names, "|"), quotedAll(e.envFiles()), strings.Join(slices.Compact(edits), "; "))
		made, shared := byScript[script]
		if !shared {
			made.task, made.file = d.derive("env-ports", "gives "+listed(names)+" this worktree's ports", script)
			made.task.loads, byScript[script] = e.envFiles(), made
		}
		e.takes(made.task, made.file)
	}
}
