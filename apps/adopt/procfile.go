package adopt

import (
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

var procfileLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\w.-]+)\s*:(.*)$`) })

// readProcfile follows foreman, which gives every process the .env beside the
// file, and Heroku, where web serves and release runs first.
func (d *draft) readProcfile(file string) {
	d.sources = append(d.sources, file)
	dir := filepath.Dir(file)
	var release, others []*entry
	seen := map[string]bool{}
	for i, text := range strings.Split(d.read(file), "\n") {
		if text = strings.TrimSpace(text); text == "" || text[0] == '#' {
			continue
		}
		match := procfileLine().FindStringSubmatch(text)
		if match == nil || parseLine(match[2]).isEmpty() {
			d.note(`%s:%d: left out, since it is not "name: command"`, file, i+1)
			continue
		}
		name := match[1]
		if seen[name] {
			d.note("%s:%d: names %s again; both lines are apps, so delete one if it is a leftover", file, i+1, name)
		}
		seen[name] = true
		j := job{name: name, dir: dir, line: parseLine(match[2]), task: name == "release", serves: name == "web"}
		if j.task {
			release = append(release, d.addParts(j)...)
		} else {
			others = append(others, d.addParts(j)...)
		}
	}
	for _, e := range others {
		for _, task := range release {
			e.waitFor(task)
		}
	}
	for _, e := range append(others, release...) {
		e.EnvironmentFiles = d.present(filepath.Join(dir, ".env"))
	}
}
