// Package launch works out what an app is started with: its folder, its
// arguments and its environment.
package launch

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
)

// Stack is a workspace as one start saw it.
type Stack struct {
	Workspace     db.Workspace
	Manifest      *manifest.Manifest
	Ports         ports.Table
	AuditEndpoint string
	// PublicHosts are the names by which other machines come. One that starts
	// with a dot stands for all below it.
	PublicHosts []string
	// Inherited is the environment of whoever started it.
	Inherited []string
}

// Plan is one launch of an app.
type Plan struct {
	Dir              string
	Command, Install []string
	// Own holds the variables that berth sets, as NAME=value. Env adds the
	// inherited ones.
	Own, Env []string
	// Secrets are the values to keep out of the logs.
	Secrets []string
	// PortVariables are the ports of the workspace that the app is told of.
	PortVariables map[string]int
	// Fingerprint changes when the app's entry, env files or own ports do. It
	// leaves out what a running app does not need a restart for.
	Fingerprint string
}

// Plan reads the app's env files, and fills in its ports. An app with no name
// stands for the workspace as a whole.
func (s Stack) Plan(app *manifest.App) (Plan, error) {
	dir, err := s.folder(app.Path)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Dir: dir, PortVariables: s.PortVariables(app.Name)}
	declared, err := readDeclared(s.Workspace.Path, app, plan.PortVariables)
	if err != nil {
		return Plan{}, err
	}

	// A container's program listens on the container's side of its own ports.
	listening := maps.Clone(plan.PortVariables)
	for _, port := range app.Ports {
		if app.Kind == manifest.Container && port.Variable != "" {
			listening[port.Variable] = cmp.Or(port.DefaultPort, listening[port.Variable])
		}
	}
	plan.Command, plan.Install = expandAll(app.Command, listening), expandAll(app.Install, listening)

	own := s.ownVariables(app, declared, listening)
	inherited := inherit(s.Inherited)
	inherited["PWD"] = dir
	plan.Secrets = secretsIn(declared, inherited)
	maps.Copy(inherited, own)
	plan.Own, plan.Env = own.entries(), inherited.entries()

	essence, err := json.Marshal([]any{
		app.Kind, dir, plan.Command, plan.Install, declared, app.Ports, s.Ports[app.Name],
		app.Image, app.Volumes, app.Window, app.SDK, app.Once, app.ReadyLog,
	})
	plan.Fingerprint = home.Hash(string(essence))
	return plan, err
}

// PortVariables gives the port variables that reach an app their numbers.
func (s Stack) PortVariables(app string) map[string]int {
	numbers := map[string]int{}
	for name, ref := range s.Manifest.VisiblePorts(app) {
		numbers[name] = s.Ports[ref.App][ref.Index]
	}
	return numbers
}

func (s Stack) folder(path string) (string, error) {
	dir, err := manifest.Inside(s.Workspace.Path, cmp.Or(path, "."))
	if errors.Is(err, fs.ErrNotExist) {
		return "", failure("its folder %q does not exist", path).WithHint(`create it, or correct "path" in %s`, manifest.FileName)
	} else if err != nil {
		return "", failure("cannot use its folder: %v", err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", failure("its path %q is not a folder", path).WithHint(`correct "path" in %s`, manifest.FileName)
	}
	return dir, nil
}

func expandAll(args []string, ports map[string]int) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		args[i] = manifest.Expand(arg, ports)
	}
	return args
}

func failure(format string, args ...any) *command.Error {
	return command.Errorf(command.StartFailed, format, args...)
}
