package adopt

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// readCompose merges files in order. A lone one is followed by its override file.
func (d *draft) readCompose(ctx context.Context, files []string) error {
	if stem := strings.TrimSuffix(files[0], filepath.Ext(files[0])); len(files) == 1 {
		files = append(files, d.present(cmp.Or(d.first(stem+".override.yml"), stem+".override.yaml"))...)
	}
	d.sources = append(d.sources, files...)
	output, err := d.composeConfig(ctx, files)
	if err != nil {
		return err
	}
	c := composeReader{draft: d, dir: filepath.Dir(files[0]), entries: map[string]*entry{}}
	var keys struct {
		Services map[string]map[string]json.RawMessage `json:"services"`
	}
	if err := cmp.Or(json.Unmarshal(output, &c.project), json.Unmarshal(output, &keys)); err != nil {
		d.unreadable(listed(files), err)
		return d.fault
	}

	d.withholdIncludedValues(files, c.project)

	names := slices.Sorted(maps.Keys(c.project.Services))
	for _, name := range names {
		c.entries[name] = d.add(name) // Their names come before those of any task.
	}
	for _, name := range names {
		if e := c.entries[name]; c.fill(e, c.project.Services[name]) {
			d.noteLeftOut(name, otherKeys[composeService](keys.Services[name]))
		} else {
			delete(c.entries, name)
			d.entries = slices.DeleteFunc(d.entries, func(other *entry) bool { return other == e })
		}
	}
	for _, name := range names {
		dependencies := c.project.Services[name].DependsOn
		for _, other := range slices.Sorted(maps.Keys(dependencies)) {
			if c.entries[name] == nil {
				break
			}
			if d.link(c.entries[name], other, c.entries); c.entries[other] != nil && dependencies[other].awaitsExit() {
				c.entries[other].Once = true
			}
		}
	}
	return nil
}
