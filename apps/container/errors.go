package container

import (
	"errors"
	"strings"
	"time"

	"github.com/berth/berth/command"
)

// The failures that callers tell apart. Each comes with a *command.Error.
var (
	// ErrNoEngine also stands for an engine that is frozen, or closed to this user.
	ErrNoEngine = errors.New("no Docker engine")
	ErrNoImage  = errors.New("no such image")
)

// knownError is one of those, with its explanation.
type knownError struct {
	kind      error
	explained *command.Error
}

func (e knownError) Error() string   { return e.explained.Message }
func (e knownError) Unwrap() []error { return []error{e.kind, e.explained} }

func noClient() error {
	return command.Errorf(command.PreconditionFailed, "the docker client is not in PATH").
		WithHint("install Docker, or run berth from a shell whose PATH has docker")
}

func silentEngine(patience time.Duration) error {
	return knownError{ErrNoEngine, command.Errorf(command.Unavailable, "the Docker engine did not answer within %v", patience).
		WithHint("restart Docker, then run the command again")}
}

// explain reads the client's complaint, whose wording varies between versions.
func explain(stderr string) error {
	cause := causeIn(stderr)
	says := func(phrase string) bool { return strings.Contains(strings.ToLower(cause), phrase) }
	switch {
	case says("permission denied while trying to connect"):
		return knownError{ErrNoEngine, command.Errorf(command.PreconditionFailed, "permission denied on the Docker engine's socket").
			WithHint("join the group that owns the socket, usually docker, and log in again; or use rootless Docker")}
	case says("cannot connect to the docker daemon"), says("failed to connect to the docker api"), says("error during connect"):
		return knownError{ErrNoEngine, command.Errorf(command.Unavailable, "the Docker engine is not running").
			WithHint("start Docker; if it runs elsewhere, check DOCKER_HOST and docker context ls")}
	case says("invalid reference format"):
		return failure("its image name is not valid").WithHint(`write "image" as name:tag, with the name in lower case`)
	case says("no such image"):
		return knownError{ErrNoImage, failure("docker: %s", cause).WithHint("berth up pulls it")}
	case says("address pool"):
		return failure("the Docker engine has no addresses left for another network").
			WithHint(`stop another workspace, run docker network prune, or give the engine more "default-address-pools"`)
	case says("port is already allocated"), says("address already in use"):
		return failure("docker: %s", cause).WithHint("berth up moves it to a free port")
	case says("exec: "):
		return failure("its image cannot run %s", cause[strings.LastIndex(cause, "exec: ")+len("exec: "):]).
			WithHint(`correct "command", which names a program inside the image`)
	}
	return failure("docker: %s", cause)
}

// causeIn picks the line that matters from among warnings and usage notes.
func causeIn(stderr string) string {
	for line := range strings.Lines(stderr) {
		if line = strings.TrimSpace(line); line != "" && line != "[]" && !strings.HasPrefix(line, "WARNING") {
			return strings.TrimPrefix(line, "Error response from daemon: ")
		}
	}
	return strings.TrimSpace(stderr)
}

func failure(format string, args ...any) *command.Error {
	return command.Errorf(command.StartFailed, format, args...)
}
