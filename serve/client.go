package serve

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/daemon"
	"github.com/berth/berth/home"
	"github.com/berth/berth/serve/remote"
)

const (
	answerPatience = 30 * time.Second
	// A server that is on its way out hangs up, so a question is put again.
	questionAttempts = 3
)

// Status says whether the server runs, and how to reach it.
type Status struct {
	Running bool   `json:"running"`
	URL     string `json:"url,omitempty"`
	Port    int    `json:"port,omitempty"`
	Token   string `json:"token,omitempty"`
	PID     int    `json:"pid,omitempty"`
	Profile string `json:"profile,omitempty"`
	Release string `json:"release,omitempty"`
	// Goroutines shows whether the server leaks. Only "serve status" has it.
	Goroutines int `json:"goroutines,omitempty"`
	// Remote is nil unless other machines are served.
	Remote *remote.Status `json:"remote,omitempty"`

	bridgeKey string
}

// Reload has a running server reread the database, and returns once what it
// found is in force. A command that runs inside the server may call it.
func Reload(ctx context.Context, dir home.Dir) error {
	_, err := ask(ctx, dir, askReload)
	return err
}

// Status asks the server how it is, and starts none.
func (s *Service) Status(ctx context.Context) (Status, error) { return ask(ctx, s.dir, askStatus) }

// Start is Ensure for a command that needs the server. It never asks for the
// remote listener, not even in place of a server that had one.
func (s *Service) Start(ctx context.Context, caller command.Caller) error {
	_, err := s.Ensure(ctx, caller, Options{})
	return err
}

// Ensure returns the status of the server, and first starts it in the
// background if there is none. An option that is not given matches any server.
func (s *Service) Ensure(ctx context.Context, caller command.Caller, options Options) (_ Status, err error) {
	if options, err = s.admit(ctx, caller, options); err != nil {
		return Status{}, err
	}
	encoded, _ := json.Marshal(options) // They always encode.
	args := []string{"serve", "daemon", string(encoded)}
	env := append(slices.Clip(caller.Env), s.dir.Env())
	status, err := converse(s.dir, askStarted, func(d daemon.Dir) (*daemon.Conn, error) { return d.Ensure(ctx, args, env) })
	const hint = "berth serve stop ends it"
	switch {
	case err != nil:
		return Status{}, err
	case options.Port != 0 && status.Port != options.Port:
		return Status{}, command.Errorf(command.Conflict, "the server is already running on port %d", status.Port).WithHint(hint)
	case options.Address != "" && (status.Remote == nil || status.Remote.Options != options.Options):
		return Status{}, command.Errorf(command.Conflict, "the server is already running, without this remote listener").WithHint(hint)
	}
	return status, nil
}

// ask puts a question to the server. If none runs, the status says so.
func ask(ctx context.Context, dir home.Dir, what verb) (Status, error) {
	return converse(dir, what, func(d daemon.Dir) (*daemon.Conn, error) { return d.Dial(ctx) })
}

func converse(dir home.Dir, what verb, connect func(daemon.Dir) (*daemon.Conn, error)) (Status, error) {
	folder := daemon.Dir(dir.Server())
	for range questionAttempts {
		conn, err := connect(folder)
		if errors.Is(err, daemon.ErrNotRunning) {
			return Status{}, nil
		}
		if err != nil {
			return Status{}, err
		}
		status, err := exchange(conn, what)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		if !errors.Is(err, daemon.ErrHungUp) {
			return status, err
		}
	}
	return Status{}, command.Errorf(command.Unavailable, "the server does not answer").WithHint("%s may say why", folder.Log())
}

func exchange(conn *daemon.Conn, what verb) (Status, error) {
	defer conn.Close()
	if err := conn.Send(question{what}); err != nil {
		return Status{}, err
	}
	var reply answer
	if err := conn.ReceiveWithin(answerPatience, &reply); err != nil {
		return Status{}, err
	}
	if reply.Error != nil {
		return Status{}, reply.Error
	}
	if what == askStop {
		conn.AwaitHangUp()
	}
	reply.Status.bridgeKey = reply.BridgeKey
	return reply.Status, nil
}
