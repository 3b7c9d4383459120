package container

import (
	"encoding/csv"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/apps/manifest"
)

// mounts gives the flags for an app's volumes. The anonymous ones, and those
// that its image declares, get names too, so that their data outlives the container.
func (e *Engine) mounts(app *manifest.App, image Image) (args []string, err error) {
	volumes := slices.Clone(app.Volumes)
	for _, target := range slices.Sorted(maps.Keys(image.Volumes)) {
		target = path.Join("/", target)
		if !slices.ContainsFunc(volumes, func(v manifest.Volume) bool { return path.Clean(v.Target) == target }) {
			volumes = append(volumes, manifest.Volume{Target: target})
		}
	}
	for _, v := range volumes {
		var arg string
		if v.HostPath != "" {
			arg, err = e.bindMount(v)
		} else {
			arg, err = e.volumeMount(app.Name, v)
		}
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	return args, nil
}

// volumeMount has the engine make the volume, with its labels, on first use.
func (e *Engine) volumeMount(app string, v manifest.Volume) (string, error) {
	name := e.volumeName(v.Name)
	if v.Name == "" {
		name = e.anonymousVolumeName(app, path.Clean(v.Target))
	}
	return mountFlag(v, append(flags("volume-label", e.labels()), "type=volume", "source="+name))
}

func (e *Engine) bindMount(v manifest.Volume) (string, error) {
	source := v.HostPath
	if !filepath.IsAbs(source) {
		source = filepath.Join(e.workspace.Path, source)
		// The engine would make it too, but for root, and git could not then remove the worktree.
		if _, err := os.Lstat(source); errors.Is(err, fs.ErrNotExist) {
			if err := os.MkdirAll(source, 0o777); err != nil {
				return "", failure("cannot make the folder that it mounts: %v", err)
			}
		}
	}
	// Only --volume can relabel for SELinux, and only --mount can take a colon.
	if strings.Contains(source, ":") {
		return mountFlag(v, []string{"type=bind", "source=" + source})
	}
	return "--volume=" + strings.TrimSuffix(source+":"+v.Target+":"+v.Options, ":"), nil
}

// mountFlag completes a --mount flag, whose value is a line of CSV.
func mountFlag(v manifest.Volume, fields []string) (string, error) {
	fields = append(fields, "target="+v.Target)
	for option := range strings.SplitSeq(v.Options, ",") {
		switch option {
		case "ro":
			fields = append(fields, "readonly")
		case "nocopy":
			fields = append(fields, "volume-nocopy")
		case "", "rw", "z", "Z", "cached", "delegated", "consistent":
		default:
			return "", failure("cannot mount %s with the option %q", v.Target, option).WithHint(`write "ro", "rw" or "nocopy"`)
		}
	}
	var line strings.Builder
	err := csv.NewWriter(&line).WriteAll([][]string{fields})
	return "--mount=" + strings.TrimSuffix(line.String(), "\n"), err
}
