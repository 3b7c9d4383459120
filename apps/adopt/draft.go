package adopt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/apps/manifest"
)

// draft is a manifest in the making.
type draft struct {
	root    string
	env     []string
	sources []string
	entries []*entry
	notes   []string
	// fault is about the first file that could not be read.
	fault error
	// packages holds, by folder, each package.json that was looked for.
	packages map[string]*nodePackage
}

// entry is a container if it has an image, and otherwise a process.
type entry struct {
	name    string
	command []string
	manifest.Options
	// former holds, for each port, the number that it had on this machine, or 0.
	former []int
	// loads are the env files that the program reads by itself.
	loads []string
	// keyFiles are its other files that git may not have.
	keyFiles []string
	// derived names the variables that a task writes for it.
	derived []string

	dir       string
	install   []string
	setups    []setup
	framework *framework

	image   string
	volumes []string
	// runsProject marks a container that builds or mounts the project's own code.
	runsProject bool

	// chore says what a task is for, if it is one that berth made up.
	chore string
}

func (e *entry) starts() bool { return e.Autostart == nil || *e.Autostart }

func (e *entry) setenv(name, value string) {
	if e.Environment == nil {
		e.Environment = map[string]manifest.Scalar{}
	}
	e.Environment[name] = manifest.Scalar(value)
}

func (e *entry) waitFor(other *entry) {
	if !slices.Contains(e.DependsOn, other.name) {
		e.DependsOn = append(e.DependsOn, other.name)
	}
}

func (d *draft) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(d.notes, note) {
		d.notes = append(d.notes, note)
	}
}

func (d *draft) named(name string) *entry {
	if i := slices.IndexFunc(d.entries, func(e *entry) bool { return manifest.SameName(e.name, name) }); i >= 0 {
		return d.entries[i]
	}
	return nil
}

// add makes an entry, and numbers its name if that is taken.
func (d *draft) add(name string) *entry {
	e := &entry{name: name, dir: "."}
	for n := 2; d.named(e.name) != nil; n++ {
		e.name = fmt.Sprintf("%s-%d", name, n)
	}
	d.entries = append(d.entries, e)
	return e
}

// addChore makes a task that prepares a worktree.
func (d *draft) addChore(name, purpose string, command ...string) *entry {
	task := d.add(name)
	task.chore, task.command, task.Once = purpose, command, true
	return task
}

// link makes an entry wait for another of its file.
func (d *draft) link(e *entry, name string, ofFile map[string]*entry) {
	if other := ofFile[name]; other != nil {
		e.waitFor(other)
	} else {
		d.note("%s: does not wait for %s, which was not carried over", e.name, name)
	}
}

func (d *draft) noteLeftOut(owner string, keys []string) {
	if len(keys) > 0 {
		d.note("%s: not carried over: %s", owner, strings.Join(keys, ", "))
	}
}

// setRestart knows the words of Compose and of process-compose.
func (d *draft) setRestart(e *entry, word string) {
	switch {
	case word == "always" || word == "unless-stopped":
		e.Restart = manifest.RestartAlways
	case word == "on_failure" || strings.HasPrefix(word, "on-failure"):
		e.Restart = manifest.RestartOnFailure
	case word != "" && word != "no":
		d.note("%s: is never restarted, since berth has no policy %.50q", e.name, word)
	}
}
