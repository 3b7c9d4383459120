package adopt

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// addParts is addProcess, but gives each of the commands that a script runs side
// by side an entry, and so a port, of its own.
func (d *draft) addParts(j job) (entries []*entry) {
	last, _ := d.throughScripts(j)
	parts := d.sideBySide(last)
	if len(parts) == 0 || j.task || j.line.before != "" || j.line.piped || last.line.piped {
		if e := d.addProcess(j); e != nil {
			return []*entry{e}
		}
		return nil
	}
	var steps []job
	if p, name, calls := d.calledScript(j); calls && p.Scripts["pre"+name] != "" {
		steps = append(steps, d.scriptJob(p, "pre"+name))
	}
	if before := strings.TrimRight(last.line.before, "&; "); before != "" {
		steps = append(steps, job{name: "prepare", dir: last.dir, line: parseLine(before), scripted: last.scripted})
	}
	var first *entry
	for i, part := range append(steps, parts...) {
		part.line.env = slices.Concat(j.line.env, last.line.env, part.line.env)
		part.task, part.serves = i < len(steps), d.looksLikeServer(part)
		e := d.addProcess(part)
		if e == nil {
			continue
		}
		if entries = append(entries, e); first != nil {
			e.waitFor(first)
		}
		if part.task {
			first = e
		} else if len(e.Ports) == 0 && !d.isBuild(part) {
			d.note(`%s: has no port; if it listens on one, give it "ports"`, e.name)
		}
	}
	return entries
}

func (d *draft) isBuild(j job) bool {
	last, _ := d.throughScripts(j)
	return last.line.isBuild()
}

// sideBySide lists what concurrently, run-p or npm-run-all --parallel would start.
func (d *draft) sideBySide(j job) (parts []job) {
	p, args := d.packageIn(j.folder()), j.line.args
	if p == nil || len(args) < 2 {
		return nil
	}
	if len(j.line.computed) > 0 && j.line.program() == "concurrently" {
		d.note("%s: the commands of concurrently stay one app, with one port, since a shell builds them", j.name)
		return nil
	}
	inParallel := j.line.program() == "run-p" || j.line.program() == "npm-run-all" && hasFlag(args[1:2], "-p", "--parallel") && !hasFlag(args, "-s", "--serial", "--sequential")
	if !inParallel && j.line.program() != "concurrently" {
		return nil
	}
	var names []string
	for i := 1; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		manager, pattern, _ := strings.Cut(args[i], ":")
		switch {
		case strings.HasPrefix(flag, "-"):
			if !joined && i+1 < len(args) && (flag == "--max-parallel" || !inParallel && slices.Contains(concurrentlyValueFlags(), flag)) {
				i++
				value = args[i]
			}
			if flag == "-n" || flag == "--names" {
				names = strings.Split(value, ",")
			}
		case inParallel:
			parts = append(parts, d.scriptsLike(p, args[i])...)
		case isManager(manager):
			parts = append(parts, d.scriptsLike(p, pattern)...)
		case !parseLine(args[i]).isEmpty():
			parts = append(parts, d.inlinePart(p, args[i]))
		}
	}
	for i := range min(len(names), len(parts)) {
		parts[i].name = cmp.Or(strings.TrimSpace(names[i]), parts[i].name)
	}
	return parts
}

func concurrentlyValueFlags() []string {
	return strings.Fields(`-n --names --name-separator -c --prefix-colors -p --prefix -l --prefix-length -s --success -m --max-processes
		-t --timestamp-format --hide --kill-signal --kill-timeout --restart-tries --restart-after --default-input-target --teardown`)
}

func (d *draft) scriptsLike(p *nodePackage, given string) (jobs []job) {
	pattern, passed, _ := strings.Cut(given, " ")
	for _, script := range slices.Sorted(maps.Keys(p.Scripts)) {
		if matches, _ := path.Match(pattern, script); matches { // A bad pattern matches nothing.
			j := d.scriptJob(p, script)
			j.line.args = append(j.line.args, strings.Fields(passed)...)
			jobs = append(jobs, j)
		}
	}
	if len(jobs) == 0 {
		d.note("%s: no script matches %.100q", p.file(), pattern)
	}
	return jobs
}

func (d *draft) inlinePart(p *nodePackage, text string) job {
	j := job{dir: p.dir, line: parseLine(text), scripted: true}
	switch target, script, calls := d.calledScript(j); {
	case calls && target != p:
		j.name = nameFor(target.dir)
	case calls:
		j.name = d.scriptJob(p, script).name
	default:
		j.name = cmp.Or(j.line.program(), "app")
	}
	return j
}
