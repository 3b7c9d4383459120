package adopt

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// deepestScript ends the search in scripts that call each other.
const deepestScript = 5

// calledScript finds the script of a package.json that a job's last command runs.
func (d *draft) calledScript(j job) (p *nodePackage, name string, calls bool) {
	if !isManager(j.line.program()) {
		return nil, "", false
	}
	dir, args := j.folder(), j.line.args[1:]
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		isFolder := slices.Contains([]string{"--prefix", "--dir", "--cwd", "-C"}, flag)
		isMember := slices.Contains([]string{"--workspace", "workspace", "--filter", "-F"}, flag) || flag == "-w" && j.line.program() == "npm"
		if (isFolder || isMember) && !joined && i+1 < len(args) {
			i++
			value = args[i]
		}
		switch {
		case isFolder:
			dir = filepath.Join(dir, value)
		case isMember:
			dir = d.member(dir, value)
		case slices.Contains([]string{"-r", "--recursive", "--parallel", "--workspaces", "-ws"}, flag):
			return nil, "", false
		case name == "" && flag != "run" && flag != "run-script" && !strings.HasPrefix(flag, "-"):
			name = args[i]
		}
	}
	p = d.packageIn(dir)
	return p, name, p != nil && p.Scripts[name] != ""
}

// member finds a workspace by its name or its folder, and is empty if there is none.
func (d *draft) member(dir, given string) string {
	if p := d.packageIn(dir); p != nil {
		for _, member := range p.members {
			if member == filepath.Join(dir, given) || d.packageIn(member).Name == given {
				return member
			}
		}
	}
	return ""
}

// throughScripts follows a job to the command that it comes to. An argument
// reaches that command if it follows forward.
func (d *draft) throughScripts(j job) (last job, forward []string) {
	for depth := range deepestScript {
		p, name, calls := d.calledScript(j)
		if !calls || depth > 0 && j.line.piped {
			break
		}
		var passed []string
		switch end := slices.Index(j.line.args, "--"); {
		case end >= 0:
			passed = j.line.args[end+1:]
		case j.line.program() == "npm":
			forward = append(forward, "--")
		default:
			passed = j.line.args[slices.Index(j.line.args, name)+1:]
		}
		call := j
		j.dir, j.line, j.scripted = p.dir, parseLine(p.Scripts[name]), true
		if len(j.line.args) > 0 && !j.line.piped {
			j.line.args = append(j.line.args, passed...)
		}
		if depth > 0 {
			j = j.calledBy(call)
		}
	}
	return j, forward
}

// calledBy gives a script all that stands around the call of it.
func (j job) calledBy(call job) job {
	outer, l := call.line, &j.line
	// The caller's own commands and redirections stay in its folder.
	if there, back := changeFolder(call, j), changeFolder(j, call); call.folder() != j.folder() {
		if strings.ContainsAny(outer.before, "&;\n") {
			outer.before = "(" + back + outer.before + ":) && "
		}
		if outer.after != "" {
			l.before, l.after, outer.before = back+"("+there+outer.before+l.before, l.after+")", ""
		}
	}
	l.before, l.after, l.env = outer.before+l.before, l.after+outer.after, slices.Concat(outer.env, l.env)
	l.readsPort, l.setsPort, l.port = l.readsPort || outer.readsPort, l.setsPort || outer.setsPort, cmp.Or(l.port, outer.port)
	return j
}

func changeFolder(from, to job) string {
	way, _ := filepath.Rel(from.folder(), to.folder()) // Both are under the root.
	return "cd " + quoted("./"+way) + " && "
}

// findPackagePrograms lets a script's command find its programs outside the script.
func (d *draft) findPackagePrograms(j *job) {
	p := d.packageIn(j.dir)
	program := j.line.program()
	switch {
	case j.line.needsShell():
		folders := "$PWD/node_modules/.bin"
		if up, _ := filepath.Rel(j.folder(), d.installRoot(p).dir); up != "." { // Both are under the root.
			folders += ":$PWD/" + up + "/node_modules/.bin"
		}
		j.line.before = `PATH="` + folders + `:$PATH"; ` + j.line.before
	case j.line.isEmpty() || isManager(program) || program != j.line.args[0] || slices.Contains(systemPrograms(), program):
	default:
		launcher := map[string][]string{"npm": {"npx", "--no", "--"}, "pnpm": {"pnpm", "exec"}, "yarn": {"yarn", "run"}, "bun": {"bun", "run"}}
		j.line.args = slices.Concat(launcher[d.manager(p)], j.line.args)
	}
}

func systemPrograms() []string {
	return strings.Fields("node npx bunx deno python python3 uv poetry go cargo php ruby bundle dotnet make sh bash docker redis-server")
}
