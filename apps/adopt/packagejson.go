package adopt

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// nodePackage is a package.json.
type nodePackage struct {
	Name            string            `json:"name"`
	PackageManager  string            `json:"packageManager"`
	Scripts         texts             `json:"scripts"`
	Dependencies    texts             `json:"dependencies"`
	DevDependencies texts             `json:"devDependencies"`
	Workspaces      workspacePatterns `json:"workspaces"`

	dir string
	// members are the folders of its workspaces.
	members []string
}

// texts passes over a member that is no string, as the arrays are that stand in for comments.
type texts map[string]string

func (t *texts) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, (*map[string]string)(t)) // It goes on past such a member.
	return nil
}

func (p *nodePackage) file() string { return filepath.Join(p.dir, "package.json") }

func (p *nodePackage) startScript() string {
	for _, name := range []string{"dev", "develop", "start:dev", "start", "serve"} {
		if p.Scripts[name] != "" {
			return name
		}
	}
	return ""
}

// packageIn is nil for a folder that has none.
func (d *draft) packageIn(dir string) *nodePackage {
	p, known := d.packages[dir]
	if known {
		return p
	}
	if p = (&nodePackage{dir: dir}); !filepath.IsLocal(dir) || !d.has(p.file()) {
		return nil
	}
	d.packages[dir] = p
	text := d.read(p.file())
	if err := json.Unmarshal([]byte(text), p); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d is not valid JSON: %w", 1+strings.Count(text[:syntax.Offset], "\n"), err)
		} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(wrong.Field, "it"), wrong.Value)
		}
		d.unreadable(p.file(), err)
	}
	if file := filepath.Join(dir, "pnpm-workspace.yaml"); d.has(file) {
		d.decodeYAML(file, d.read(file), &p.Workspaces)
	}
	p.members = d.membersOf(p)
	return p
}

func (d *draft) manager(p *nodePackage) string {
	root := d.installRoot(p)
	if declared, _, _ := strings.Cut(root.PackageManager, "@"); isManager(declared) {
		return declared
	}
	for _, lock := range [][2]string{{"pnpm-lock.yaml", "pnpm"}, {"pnpm-workspace.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}} {
		if d.has(filepath.Join(root.dir, lock[0])) {
			return lock[1]
		}
	}
	return "npm"
}

func isManager(program string) bool {
	return slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, program)
}

// needsPackages gives an entry the install, and the env files, of the package in dir.
func (d *draft) needsPackages(e *entry, dir string) {
	p := d.packageIn(dir)
	if p == nil {
		return
	}
	for _, name := range []string{".env", ".env.development", ".env.local", ".env.development.local"} {
		if file := filepath.Join(dir, name); d.has(file) && !slices.Contains(e.loads, file) {
			e.loads = append(e.loads, file)
		}
	}
	switch root := d.installRoot(p); {
	case len(root.Dependencies)+len(root.DevDependencies)+len(root.members) == 0:
	case d.manager(p) == "npm":
		// These leave the worktree clean and, given a lock file, ask the registry nothing when all is there.
		e.needs(root.dir, "npm", "install", "--no-save", "--no-audit", "--no-fund")
	default:
		e.needs(root.dir, d.manager(p), "install")
	}
}

func (d *draft) readPackage(file string) {
	d.sources = append(d.sources, file)
	p := d.packageIn(filepath.Dir(file))
	script := p.startScript()
	whole := d.scriptJob(p, script)
	whole.name, whole.serves = nameFor(p.dir), true
	if d.named(whole.name) != nil {
		whole.name = "app"
	}
	last, _ := d.throughScripts(whole)
	fansOut := isManager(last.line.program()) && last.line.program() != "bun" || hasFlag(last.line.args, "turbo", "nx", "lerna", "--filter")
	members := slices.DeleteFunc(slices.Clone(p.members), func(dir string) bool { return d.packageIn(dir).Scripts["dev"] == "" })
	switch {
	case len(members) > 0 && (script == "" || fansOut):
		if script != "" {
			d.note("%s: each workspace's dev script is an app, in place of the script %s; a build that it ran first needs a task", file, script)
		}
		for _, dir := range p.members {
			if other := d.packageIn(dir).startScript(); other != "" && other != "dev" {
				d.note("%s: left out, since its script is %s and not dev; --from chooses", d.packageIn(dir).file(), other)
			}
		}
		for _, dir := range members {
			j := d.scriptJob(d.packageIn(dir), "dev")
			j.name, j.serves = nameFor(dir), d.looksLikeServer(j)
			d.addParts(j)
		}
	case script == "":
		d.note("%s: has no dev, start or serve script", file)
	default:
		whole.serves = !last.line.isBuild()
		d.addParts(whole)
	}
}

func (d *draft) scriptJob(p *nodePackage, script string) job {
	return job{name: cmp.Or(strings.TrimPrefix(script[strings.LastIndex(script, ":")+1:], "dev-"), script), dir: p.dir, line: line{args: []string{d.manager(p), "run", script}}}
}

// isBuild knows the commands that watch files and serve nothing.
func (l line) isBuild() bool {
	return slices.Contains([]string{"tsc", "tsup", "rollup", "tailwindcss", "sass", "postcss"}, l.program()) || len(l.args) > 1 && l.args[1] == "build"
}

// looksLikeServer guesses, for one of several commands, whether it listens.
func (d *draft) looksLikeServer(j job) bool {
	last, _ := d.throughScripts(j)
	if len(last.line.args) > 1 && slices.Contains([]string{"dev", "start", "serve"}, last.line.args[1]) {
		return true
	}
	p := d.packageIn(last.dir)
	return p != nil && slices.Contains([]string{"node", "nodemon", "tsx", "ts-node", "ts-node-dev", "bun"}, last.line.program()) &&
		!strings.Contains(j.name+strings.Join(last.line.args, " "), "worker") &&
		slices.ContainsFunc([]string{"express", "fastify", "koa", "hono", "elysia", "@hapi/hapi"}, func(name string) bool { return p.Dependencies[name] != "" })
}
