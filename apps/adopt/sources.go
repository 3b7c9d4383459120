package adopt

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/apps/gitdir"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/command"
)

const formats = "a Procfile, a Compose file, process-compose.yaml, package.json, manage.py or bin/rails"

// Draft makes the manifest for the project at root, which is a real path, and
// writes nothing. With no files named, it picks them. env is for git and docker.
func Draft(ctx context.Context, root string, env, from []string) (Result, error) {
	d := &draft{root: root, env: env, packages: map[string]*nodePackage{}}
	var err error
	if len(from) > 0 {
		err = d.readNamed(ctx, from)
	} else {
		err = d.readFound(ctx)
	}
	switch {
	case err != nil:
		return Result{}, err
	case d.fault != nil:
		return Result{}, d.fault
	case len(d.sources) == 0:
		return Result{}, d.foundNothing()
	case len(d.entries) == 0:
		return Result{}, command.Errorf(command.PreconditionFailed, "found nothing to run in %s", listed(d.sources)).
			WithHint("--from names another file, and berth apps format tells how to write %s yourself", manifest.FileName).
			WithDetails(d.notes, d.notes...)
	}
	return d.finish(ctx)
}

func (d *draft) foundNothing() error {
	err := command.Errorf(command.NotFound, "found nothing in %s to make %s from", d.root, manifest.FileName)
	switch top := d.outerTop(); {
	case top == "":
		return err.WithHint("berth init reads %s; --from names one elsewhere, and berth apps format tells how to write it yourself", formats)
	case d.has(filepath.Join(top, manifest.FileName)):
		return err.WithHint("the top of this repository has one already, which berth up runs from here too")
	default:
		return err.WithHint("berth init reads only this folder; for the whole repository, run berth -C %s init", top)
	}
}

// outerTop is the way up to the top of the worktree, if the root lies below that.
func (d *draft) outerTop() string {
	checkout, found := gitdir.Find(d.root)
	if !found || checkout.Root == d.root {
		return ""
	}
	top, _ := filepath.Rel(d.root, checkout.Root) // Both are absolute.
	return top
}

func (d *draft) noteOuterProject() {
	switch top := d.outerTop(); {
	case top == "":
	case d.has(filepath.Join(top, manifest.FileName)):
		d.note("%s: in this folder, berth up takes the new manifest in place of that one", filepath.Join(top, manifest.FileName))
	case d.packageIn(".") != nil && d.has(filepath.Join(top, "package.json")):
		d.note("%s/package.json: not read; if this folder is one of its workspaces, run berth -C %[1]s init instead", top)
	}
}

func (d *draft) readNamed(ctx context.Context, from []string) error {
	var composeFiles, others []string
	for _, given := range from {
		file, inside := d.local(".", given)
		switch name := strings.ToLower(filepath.Base(file)); {
		case !inside:
			return command.Errorf(command.InvalidArguments, "%.200s is not under %s", given, d.root).WithHint("run berth init in a folder that holds it")
		case !d.has(file):
			return command.Errorf(command.NotFound, "there is no file %.200s", given).WithHint("--from takes %s", formats)
		case slices.Contains(composeFiles, file) || slices.Contains(others, file):
		case isYAML(name) && !strings.Contains(name, "process-compose"):
			composeFiles = append(composeFiles, file)
		default:
			others = append(others, file)
		}
	}
	if len(composeFiles) > 0 {
		if err := d.readCompose(ctx, composeFiles); err != nil {
			return err
		}
	}
	for _, file := range others {
		if err := d.readProcesses(file); err != nil {
			return err
		}
	}
	return nil
}

func isYAML(name string) bool { return filepath.Ext(name) == ".yaml" || filepath.Ext(name) == ".yml" }

func (d *draft) readProcesses(file string) error {
	switch name := strings.ToLower(filepath.Base(file)); {
	case isYAML(name):
		d.readProcessCompose(file)
	case strings.Contains(name, "procfile"):
		d.readProcfile(file)
	case name == "package.json":
		d.readPackage(file)
	case name == "manage.py":
		d.readDjango(file)
	case name == "rails" && filepath.Base(filepath.Dir(file)) == "bin":
		d.readRails(file)
	default:
		return command.Errorf(command.InvalidArguments, "cannot tell the format of %.200s by its name", file).WithHint("--from takes %s", formats)
	}
	return nil
}

// readFound takes the Compose file, and the best account of the project's own
// processes, unless the containers already run those.
func (d *draft) readFound(ctx context.Context) error {
	if file := d.first("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"); file != "" {
		if err := d.readCompose(ctx, []string{file}); err != nil {
			return err
		}
	}
	forDevelopment := d.present("process-compose.yaml", "process-compose.yml", "Procfile.dev")
	lists, projects := slices.Concat(forDevelopment, d.present("Procfile")), d.projectFiles()
	chosen := projects
	if len(lists) > 0 {
		chosen = lists[:1]
	}
	for _, e := range d.entries {
		switch {
		case !e.runsProject || !e.starts():
		case len(forDevelopment) > 0:
			e.Autostart = new(false)
			d.note("%s: starts only when named, since %s runs the project too", e.name, chosen[0])
		case len(chosen) > 0:
			d.note("%s: not read, since the container %s runs the project; --from chooses", listed(chosen), e.name)
			return nil
		}
	}
	if len(lists) > 1 {
		d.note("%s: not read, in favour of %s; --from chooses", listed(lists[1:]), lists[0])
	}
	for _, file := range chosen {
		if err := d.readProcesses(file); err != nil {
			return err
		}
	}
	return nil
}

// projectFiles finds the projects at the root and, unless a package.json there
// leads to them, in the folders that they usually have.
func (d *draft) projectFiles() (files []string) {
	dirs := []string{"."}
	if p := d.packageIn("."); p == nil || p.startScript() == "" && len(p.members) == 0 {
		dirs = append(dirs, "backend", "server", "api", "frontend", "client", "web", "ui")
	}
	for _, dir := range dirs {
		servers := d.present(filepath.Join(dir, "manage.py"), filepath.Join(dir, "bin/rails"))
		files = append(files, servers...)
		if p := d.packageIn(dir); p != nil && (len(servers) == 0 || p.Scripts["dev"] != "") {
			files = append(files, p.file())
		}
	}
	return files
}
