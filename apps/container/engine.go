// Package container runs a workspace's containers through the docker client,
// so that the user's contexts and registry logins apply.
//
// Every container, network and volume that it makes carries an owner label, and
// it touches nothing that lacks that label.
package container

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
)

// How long the engine may take to answer a question, and to make a change.
const (
	askPatience    = 20 * time.Second
	changePatience = 2 * time.Minute
)

// The labels.
const (
	ownerLabel     = "berth.owner"
	workspaceLabel = "berth.workspace"
	pathLabel      = "berth.workspace.path"
	appLabel       = "berth.application"
)

// clientDir is where the client runs, since a workspace's folder may be gone.
const clientDir = "/"

// Client is a docker program, and the environment that leads it to an engine.
type Client struct {
	Path string   `json:"path"`
	Env  []string `json:"env"`
}

// Equal reports whether two clients are the same.
func (c Client) Equal(other Client) bool {
	return c.Path == other.Path && slices.Equal(c.Env, other.Env)
}

// ClientVariables names the variables that decide which engine is reached.
func ClientVariables() []string {
	return []string{
		"PATH", "HOME", "XDG_RUNTIME_DIR", "SSH_AUTH_SOCK", "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG",
		"DOCKER_API_VERSION", "DOCKER_CERT_PATH", "DOCKER_TLS", "DOCKER_TLS_VERIFY",
	}
}

// Engine is a Docker engine, as far as it concerns one workspace.
type Engine struct {
	client    Client
	workspace db.Workspace
	owner     string
	run       func(*exec.Cmd) error
}

// Find uses the docker client in the PATH of env, without yet running it.
// run is (*exec.Cmd).Run, or stands in for it.
func Find(env []string, dir home.Dir, workspace db.Workspace, run func(*exec.Cmd) error) (*Engine, error) {
	path, err := launch.LookPath("docker", env, clientDir)
	if err != nil {
		return nil, noClient()
	}
	return Open(Client{Path: path, Env: launch.Inheritable(env)}, dir, workspace, run), nil
}

// Open uses a client that was found earlier.
func Open(client Client, dir home.Dir, workspace db.Workspace, run func(*exec.Cmd) error) *Engine {
	return &Engine{client: client, workspace: workspace, owner: home.Hash(string(dir) + "\x00" + workspace.ID), run: run}
}

// Client is enough to reach the engine again. It leaves out the rest of the
// environment, with any registry password, so it may be stored.
func (e *Engine) Client() Client {
	return Client{Path: e.client.Path, Env: slices.DeleteFunc(slices.Clone(e.client.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(ClientVariables(), name)
	})}
}

// Ping fails, with ErrNoEngine, unless the engine answers.
func (e *Engine) Ping(ctx context.Context) error {
	_, err := e.ask(ctx, "version", "--format", "{{.Server.Version}}")
	return err
}

// Command is a run of the client whose output belongs in an app's log.
type Command struct {
	Args, Env []string
	Dir       string
}

func (e *Engine) command(args ...string) Command {
	return Command{Args: append([]string{e.client.Path}, args...), Env: e.client.Env, Dir: clientDir}
}

// call is a run of the client whose output is an answer.
type call struct {
	args     []string
	patience time.Duration
	stdin    io.Reader
	env      []string
}

func (e *Engine) ask(ctx context.Context, args ...string) (string, error) {
	return e.do(ctx, call{args: args, patience: askPatience})
}

func (e *Engine) change(ctx context.Context, args ...string) (string, error) {
	return e.do(ctx, call{args: args, patience: changePatience})
}

func (e *Engine) do(ctx context.Context, c call) (string, error) {
	limited, cancel := context.WithTimeout(ctx, c.patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(limited, e.client.Path, c.args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = clientDir, append(append([]string{}, e.client.Env...), c.env...), time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.stdin, &stdout, &stderr
	switch err := e.run(cmd); {
	case err == nil:
		return strings.TrimSpace(stdout.String()), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case limited.Err() != nil:
		return "", silentEngine(c.patience)
	default:
		return "", explain(cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
}

// labels are those of everything that the workspace owns.
func (e *Engine) labels() []string {
	return []string{ownerLabel + "=" + e.owner, workspaceLabel + "=" + e.workspace.Name, pathLabel + "=" + e.workspace.Path}
}

// owned runs a command that lists things, for those of the workspace.
func (e *Engine) owned(ctx context.Context, list ...string) ([]string, error) {
	listing, err := e.ask(ctx, append(list, "--quiet", "--filter", "label="+ownerLabel+"="+e.owner)...)
	return strings.Fields(listing), err
}

// EnsureNetwork makes the workspace's network if it has none. Calls must take turns.
func (e *Engine) EnsureNetwork(ctx context.Context) error {
	networks, err := e.owned(ctx, "network", "ls")
	if err != nil || len(networks) > 0 {
		return err
	}
	// An interrupted client leaves the engine to finish after any sweep has looked.
	_, err = e.change(context.WithoutCancel(ctx), slices.Concat([]string{"network", "create"}, flags("--label", e.labels()), []string{e.network()})...)
	return err
}

// Sweep stops and removes the workspace's containers, and then its network.
func (e *Engine) Sweep(ctx context.Context, grace time.Duration) error {
	containers, err := e.owned(ctx, "ps", "--all")
	if err != nil {
		return err
	}
	if len(containers) > 0 {
		if err := e.remove(ctx, grace, containers...); err != nil {
			return err
		}
	}
	networks, err := e.owned(ctx, "network", "ls")
	if len(networks) > 0 {
		_, err = e.change(ctx, append([]string{"network", "rm"}, networks...)...)
	}
	return err
}

// remove stops containers gracefully, and removes them. One that is gone already is no failure.
func (e *Engine) remove(ctx context.Context, grace time.Duration, ids ...string) error {
	stop := call{args: append([]string{"stop", "-t", seconds(grace)}, ids...), patience: grace + askPatience}
	if _, err := e.do(ctx, stop); errors.Is(err, ErrNoEngine) {
		return err
	}
	_, err := e.change(ctx, append([]string{"rm", "--force", "--volumes"}, ids...)...)
	return err
}

// Volumes names the workspace's volumes.
func (e *Engine) Volumes(ctx context.Context) ([]string, error) {
	volumes, err := e.owned(ctx, "volume", "ls")
	slices.Sort(volumes)
	return volumes, err
}

// RemoveVolumes deletes the workspace's volumes, and names them.
func (e *Engine) RemoveVolumes(ctx context.Context) ([]string, error) {
	volumes, err := e.Volumes(ctx)
	if len(volumes) == 0 {
		return nil, err
	}
	if _, err := e.change(ctx, append([]string{"volume", "rm"}, volumes...)...); err != nil {
		return nil, err
	}
	return volumes, nil
}

// flags gives a flag once for each value.
func flags(name string, values []string) (args []string) {
	for _, value := range values {
		args = append(args, name+"="+value)
	}
	return args
}
