package adopt

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/apps/gitdir"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/command"
	"github.com/berth/berth/redact"
)

// finish joins up the entries, and checks the outcome as berth up will.
func (d *draft) finish(ctx context.Context) (Result, error) {
	d.namePorts()
	d.redirectValues()
	d.redirectEnvFiles()
	d.noteFixedAddresses()
	d.noteOuterProject()
	d.placeSetups()
	d.copyPrivateFiles(ctx)
	d.order()
	if d.fault != nil {
		return Result{}, d.fault
	}

	result := Result{Path: manifest.Path(d.root), Sources: d.sources, Page: d.page()}
	file := manifest.File{Schema: manifest.SchemaURL, Name: d.projectName()}
	for _, e := range d.entries {
		e.declareIn(&file)
		d.noteCredentials(e)
		result.Entries = append(result.Entries, Entry{e.name, cmp.Or(e.chore, e.image, quotedAll(e.command))})
	}
	var err error
	if result.Text, err = file.Text(); err != nil {
		return Result{}, err
	}
	_, report := manifest.Parse(d.root, result.Text)
	if len(report.Faults) > 0 {
		fault := report.Faults[0]
		return Result{}, command.Errorf(command.PreconditionFailed, "cannot make a valid manifest from %s: %s: %s", listed(d.sources), fault.Key, fault.Message).
			WithHint("%s", cmp.Or(fault.Hint, "berth apps format describes what a manifest can say"))
	}
	for _, warning := range report.Warnings {
		d.note("%v", warning)
	}
	result.Notes = append([]string{}, d.notes...)
	return result, nil
}

// order puts the chores last, and keeps them from running for nobody. It also has
// processes wait for the databases, which berth sees to only where dependsOn is absent.
func (d *draft) order() {
	var own, chores []*entry
	for _, e := range d.entries {
		if e.chore != "" {
			chores = append(chores, e)
			continue
		}
		own = append(own, e)
		for _, database := range d.entries {
			if e.image == "" && len(e.DependsOn) > 0 && database.Database && database.starts() {
				e.waitFor(database)
			}
		}
	}
	for _, task := range chores {
		if !d.isNeeded(task) {
			task.Autostart = new(false)
		}
	}
	d.entries = slices.Concat(own, chores)
}

// isNeeded reports whether an entry that starts by itself comes to wait for a chore.
func (d *draft) isNeeded(chore *entry) bool {
	return slices.ContainsFunc(d.entries, func(e *entry) bool {
		return slices.Contains(e.DependsOn, chore.name) && (e.chore == "" && e.starts() || e.chore != "" && d.isNeeded(e))
	})
}

func (d *draft) page() string {
	var frontEnd, own, published string
	for _, e := range d.entries {
		switch {
		case !e.starts() || len(e.Ports) == 0 || e.Ports[0].Protocol != "":
		case slices.Contains([]string{"web", "frontend", "client", "site", "ui"}, e.name):
			frontEnd = cmp.Or(frontEnd, e.name)
		case e.image == "" || e.runsProject:
			own = cmp.Or(own, e.name)
		case e.former[0] != 0:
			published = cmp.Or(published, e.name)
		}
	}
	return cmp.Or(frontEnd, own, published)
}

func (e *entry) declareIn(file *manifest.File) {
	named := manifest.Named{Name: e.name}
	if e.image != "" {
		file.Services = append(file.Services, manifest.ContainerEntry{Named: named, Image: e.image, Command: e.command, Options: e.Options, Volumes: e.volumes})
		return
	}
	folder := manifest.Folder{Install: e.install}
	if e.dir != "." {
		folder.Path = &e.dir
	}
	file.Applications = append(file.Applications, manifest.ProcessEntry{Named: named, Folder: folder, Command: e.command, Options: e.Options})
}

// noteCredentials is for a source that spells one out, and may itself be kept out of git.
func (d *draft) noteCredentials(e *entry) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(e.Environment)), func(name string) bool {
		value := string(e.Environment[name])
		return value == "" || !redact.SecretName(name) && redact.New().Text(value) == value
	})
	if len(names) > 0 {
		d.note("%s: the value of %s is as its source spells it; move a real secret to an env file before you commit", e.name, listed(names))
	}
	if text := strings.Join(e.command, " "); e.chore == "" && redact.New().Text(text) != text || slices.ContainsFunc(e.command, setsSecret) {
		d.note("%s: its command has a credential as its source spells it; move a real secret to an env file before you commit", e.name)
	}
}

// setsSecret knows an argument such as NPM_TOKEN=abc.
func setsSecret(arg string) bool {
	name, value, _ := strings.Cut(arg, "=")
	return isAssignment(arg) && redact.SecretName(name) && value != "" && value[0] != '$'
}

// projectName is the same in every worktree.
func (d *draft) projectName() string {
	dir := d.root
	if checkout, found := gitdir.Find(dir); found && checkout.Root == dir {
		dir = checkout.Repository()
	}
	return strings.TrimSuffix(filepath.Base(dir), ".git")
}
