package container

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/manifest"
)

// hostName is how a container reaches the machine that berth runs on.
const hostName = "host.agent-up"

// Image is what a container needs to know of its image.
type Image struct {
	// Volumes holds the paths that it declares as volumes.
	Volumes map[string]struct{}
}

// Image fails with ErrNoImage for one that has to be pulled.
func (e *Engine) Image(ctx context.Context, name string) (image Image, err error) {
	config, err := e.ask(ctx, "image", "inspect", "--format", "{{json .Config}}", "--", name)
	if err != nil {
		return image, err
	}
	err = json.Unmarshal([]byte(config), &image)
	return image, err
}

// Pull is the command that pulls an image.
func (e *Engine) Pull(name string) Command { return e.command("pull", "--", name) }

// Spec is what a container is made from.
type Spec struct {
	App   *manifest.App
	Image Image
	Plan  launch.Plan
	// Ports are the host's side of the app's ports.
	Ports []int
}

// Container is one launch of an app.
type Container struct {
	engine      *Engine
	id          string
	interactive bool
}

// Create makes a container on the workspace's network, without starting it. It
// cannot be cancelled, because the engine would go on to make one unseen.
func (e *Engine) Create(spec Spec) (*Container, error) {
	mounts, err := e.mounts(spec.App, spec.Image)
	if err != nil {
		return nil, err
	}
	create, err := passing(spec.Plan.Own)
	if err != nil {
		return nil, err
	}
	// As for a process, input stays open for watchers, and is at its end for a task.
	c := &Container{engine: e, interactive: !spec.App.Once}
	create.patience = changePatience
	create.args = slices.Concat(
		[]string{
			"create", "--pull=never", "--name=" + e.containerName(spec.App.Name),
			"--network=" + e.network(), "--add-host=" + hostName + ":host-gateway",
			"--interactive=" + strconv.FormatBool(c.interactive),
			"--log-driver=none", // The engine's copy of the output would be unbounded and unscrubbed.
		},
		flags("--label", append(e.labels(), appLabel+"="+spec.App.Name)),
		flags("--network-alias", aliases(spec.App.Name)),
		flags("--publish", published(spec.App.Ports, spec.Ports)),
		mounts, create.args, []string{"--", spec.App.Image}, spec.Plan.Command,
	)
	if c.id, err = e.do(context.Background(), create); err != nil {
		return nil, err
	}
	return c, nil
}

func published(ports []manifest.Port, onHost []int) (mappings []string) {
	for i, port := range ports {
		protocol := "tcp"
		if port.Protocol == "udp" {
			protocol = "udp"
		}
		mappings = append(mappings, fmt.Sprintf("127.0.0.1:%d:%d/%s", onHost[i], cmp.Or(port.DefaultPort, onHost[i]), protocol))
	}
	return mappings
}

// passing is the part of a call that hands variables to a container, and keeps
// their values out of argv. They go in an env file on stdin, where the client
// does not obey them. One that such a file cannot hold goes in the client's
// environment.
func passing(variables []string) (call, error) {
	var file strings.Builder
	c := call{args: []string{"--env-file=/dev/stdin"}}
	for _, entry := range variables {
		switch name, _, _ := strings.Cut(entry, "="); {
		case fitsEnvFile(name, entry):
			file.WriteString(entry + "\n")
		case slices.Contains(ClientVariables(), name):
			return c, failure("its variable %s cannot be passed to a container", name).WithHint("give it a value of one line")
		default:
			c.args, c.env = append(c.args, "--env="+name), append(c.env, entry)
		}
	}
	c.stdin = strings.NewReader(file.String())
	return c, nil
}

func fitsEnvFile(name, entry string) bool {
	return len(entry) < bufio.MaxScanTokenSize-1 && utf8.ValidString(entry) &&
		!strings.ContainsAny(entry, "\r\n") && !strings.ContainsAny(name, "# \t")
}

// Attach is the command that starts the container, relays its output and exits
// with its status.
func (c *Container) Attach() Command {
	return c.engine.command("start", "--attach", "--interactive="+strconv.FormatBool(c.interactive), c.id)
}

type state struct {
	Running, OOMKilled bool
	Pid, ExitCode      int
	// Error says why it could not start.
	Error string
}

func (c *Container) state(ctx context.Context) (s state, err error) {
	text, err := c.engine.ask(ctx, "container", "inspect", "--format", "{{json .State}}", c.id)
	if err != nil {
		return s, err
	}
	err = json.Unmarshal([]byte(text), &s)
	return s, err
}

// Runs reports whether the container is running.
func (c *Container) Runs(ctx context.Context) bool {
	s, err := c.state(ctx)
	return err == nil && s.Running
}

// ID is the engine's name for the container.
func (c *Container) ID() string { return c.id }

// PID is that of the container's first process, on the engine's machine, or 0.
func (c *Container) PID(ctx context.Context) int {
	s, _ := c.state(ctx)
	return s.Pid
}

// Fault explains why Attach has exited. It is nil if the exit status says it all.
func (c *Container) Fault(ctx context.Context) error {
	switch s, err := c.state(ctx); {
	case errors.Is(err, ErrNoEngine):
		return err
	case s.Running:
		return failure("lost the docker client that relayed its output, and was stopped").WithHint("berth up starts it again")
	case s.OOMKilled && s.ExitCode != 0:
		return failure("ran out of memory").WithHint("free some memory, or give the Docker engine more")
	case s.Error != "":
		return explain(s.Error)
	}
	return nil
}

// Remove stops the container gracefully, and removes it. Its volumes stay.
func (c *Container) Remove(ctx context.Context, grace time.Duration) error {
	return c.engine.remove(ctx, grace, c.id)
}

func seconds(d time.Duration) string { return strconv.Itoa(int(math.Ceil(d.Seconds()))) }
