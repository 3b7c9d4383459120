package adopt

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// job is a command line of a source, and what that source knows of it.
type job struct {
	name, dir string
	line      line
	// shell runs what berth cannot launch directly; it is sh if empty.
	shell string
	// scripted says that the line is from a package.json, and so finds the package's programs.
	scripted bool
	// task says that it runs to an end, and serves that it is taken to listen on a port.
	task, serves bool
	// port is where it is known to listen.
	port int
}

// folder is where the job's last command runs.
func (j job) folder() string { return filepath.Join(j.dir, j.line.dir) }

// addProcess makes the entry for a job. It is nil for one that is left out.
func (d *draft) addProcess(j job) *entry {
	last, forward := d.throughScripts(j)
	if last.line.startsCompose() && last.line.before == "" && slices.ContainsFunc(d.entries, func(e *entry) bool { return e.image != "" }) {
		d.note("%s: left out, since berth runs the containers that it starts", j.name)
		return nil
	}
	e := d.add(j.name)
	e.dir, e.Once = j.folder(), j.task
	if last.line.startsCompose() {
		d.note("%s: runs docker compose, whose ports every worktree would share; take that out of its command", e.name)
	}
	if strings.ContainsAny(last.line.text(), "“”‘’\u00a0") {
		d.note("%s: its command has a curly quote or a no-break space, which a shell takes as plain text", e.name)
	}
	d.findSetups(e, j)
	d.findNamedEnvFiles(e, last)
	if !j.task {
		d.noteUnreachedServers(e, last.line)
		j = d.givePort(e, j, last, forward)
	}
	for _, v := range j.line.env {
		e.setenv(v.Name, v.Value)
	}
	if e.dir = j.folder(); j.scripted {
		d.findPackagePrograms(&j)
	}
	e.command = j.line.command(cmp.Or(j.shell, "sh"))
	return e
}

func (l line) startsCompose() bool {
	text := l.text()
	return (strings.Contains(text, "docker compose ") || strings.Contains(text, "docker-compose ")) && strings.Contains(text, " up")
}

// givePort has a server listen on a port of berth's, and returns the job that does so.
// last is what j comes to through scripts, and forward leads further arguments there.
func (d *draft) givePort(e *entry, j, last job, forward []string) job {
	at, written := d.writtenPort(last)
	_, _, calls := d.calledScript(j)
	if e.framework = frameworkOf(last.line.args); e.framework != nil {
		e.addPort(cmp.Or(written, last.line.port, j.line.port, e.framework.port))
		e.Ports[0].Variable = e.framework.variable
		d.noteOldRails(e)
		// Django takes one address only; the others obey the last of two flags.
		if calls && (last.line.piped || e.framework.isPositional && written != 0) {
			j, forward = d.inline(e, j, last), nil
		}
		j.line.args = slices.Concat(withoutPort(j.line.args), forward, e.framework.flags(last.line.args))
		return j
	}

	known := cmp.Or(written, last.line.port, j.port, j.line.port)
	reads := last.line.readsPort || j.line.readsPort
	if known == 0 && !reads && !j.serves {
		return j
	}
	e.addPort(cmp.Or(known, portNumber(d.valuesIn(d.present(filepath.Join(e.dir, ".env")))["PORT"])))
	e.setenv("PORT", ownPort)
	// No argument or variable outranks a number that a script spells out.
	if calls && (written != 0 || last.line.setsPort) {
		j = d.inline(e, j, last)
	}
	switch {
	case written != 0:
		j.line.args = slices.Clone(j.line.args)
		j.line.args[at] = strings.TrimRight(j.line.args[at], digits) + ownPort
	case !reads:
		d.note("%s: is taken to listen on $PORT; if it has a flag for that, add it to its command, and if it is no server, remove its ports", e.name)
	}
	return j
}

// inline puts a script's command in place of the call of it.
func (d *draft) inline(e *entry, call, script job) job {
	d.note("%s: runs the command of its script, to which no port can be passed, and so runs no pre- or post-script", e.name)
	return script.calledBy(call)
}

// noteUnreachedServers is for the commands of a line that givePort does not see.
func (d *draft) noteUnreachedServers(e *entry, l line) {
	if strings.Contains(l.before, " & ") {
		d.note("%s: starts a command with &, which gets no port; if that is a server, make it an app of its own", e.name)
	}
	nested := slices.DeleteFunc(slices.Clone(l.args), func(arg string) bool { return !strings.Contains(arg, " ") })
	words := strings.FieldsFunc(strings.Join(append(nested, l.before, l.after), " "), func(r rune) bool { return strings.ContainsRune(" \n\"';", r) })
	for i, word := range words {
		if number := trailingPort(word); i > 0 && number != 0 && followsPortFlag(words, i) {
			d.note(`%s: its command still names the port %d, which every worktree would share; write the variable of one of its "ports" there`, e.name, number)
		}
	}
}

// writtenPort finds the argument that ends in the number of the port on which a job listens.
func (d *draft) writtenPort(j job) (index, number int) {
	for i, arg := range j.line.args {
		number := trailingPort(arg)
		if i == 0 || number == 0 {
			continue
		}
		// With another entry's number, a port flag is a client's.
		client := d.formerOwner(nil, number) != "" && frameworkOf(j.line.args) == nil
		if number == j.port || followsPortFlag(j.line.args, i) && !client {
			return i, number
		}
	}
	return 0, 0
}
