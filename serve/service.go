// Package serve runs berth's HTTP server, and manages it from other processes.
//
// The server knows no feature but the proxy, the viewer and the audit endpoint:
// every tool and other route comes from the command registry.
//
// It owns nothing but its listeners, so it can be stopped or killed
// while every app keeps running.
package serve

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/berth/berth/apps/desktop"
	"github.com/berth/berth/command"
	"github.com/berth/berth/daemon"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
	"github.com/berth/berth/serve/bridge"
	"github.com/berth/berth/serve/gate"
	"github.com/berth/berth/serve/remote"
	"github.com/berth/berth/serve/tools"
)

// Service is the server of one state folder.
type Service struct {
	dir      home.Dir
	store    *db.DB
	registry *command.Registry
	release  string

	// Desktops is where the viewer finds a display.
	Desktops *desktop.Service
	// Background is work that runs for as long as a server does, and must return
	// once ctx ends. env is the server's environment.
	Background []func(ctx context.Context, env []string)
}

// Options say where a server listens.
type Options struct {
	// Port 0 means the remembered port.
	Port int `json:"port,omitempty" flag:"port" range:"0,65535" jsonschema:"listen on this port, and remember it"`
	remote.Options
}

// New makes the service. The registry may be filled afterwards.
func New(dir home.Dir, store *db.DB, registry *command.Registry, version string) *Service {
	return &Service{dir: dir, store: store, registry: registry, release: version}
}

// Run is the foreground server. It returns when ctx ends or the server is
// stopped. The status that listening is given has no token.
func (s *Service) Run(ctx context.Context, caller command.Caller, options Options, listening func(Status)) error {
	options, err := s.admit(ctx, caller, options)
	if err != nil {
		return err
	}
	claim, err := daemon.Dir(s.dir.Server()).Claim(ctx)
	if errors.Is(err, daemon.ErrRunning) {
		return command.Errorf(command.Conflict, "the server is already running").
			WithHint("berth serve status shows where; berth serve stop ends it")
	}
	if err != nil {
		return err
	}
	defer claim.Close()
	server, err := s.open(ctx, caller.Env, options)
	if err != nil {
		return err
	}
	status := server.current()
	status.Token = ""
	listening(status)
	return server.run(ctx, claim)
}

// RunDetached is Run for the process that was started on demand, with a claim
// to inherit and its Options in JSON.
func (s *Service) RunDetached(ctx context.Context, encoded string) error {
	claim, err := daemon.Inherit()
	if err != nil {
		return err
	}
	defer claim.Close()
	var options Options
	if err := json.Unmarshal([]byte(encoded), &options); err != nil {
		return err
	}
	server, err := s.open(ctx, os.Environ(), options)
	if err != nil {
		reportFailure(ctx, claim, err)
		return err
	}
	server.detached = true
	return server.run(ctx, claim)
}

// Bridge relays an MCP client's pipes to the server, which it starts if need
// be. With no toolsets it offers every tool.
func (s *Service) Bridge(ctx context.Context, caller command.Caller, toolsets []command.Toolset, in io.Reader, out io.Writer) error {
	if err := s.Start(ctx, caller); err != nil {
		return err
	}
	return bridge.Run(ctx, bridge.Config{
		Caller:   caller,
		Toolsets: toolsets,
		Locate: func(ctx context.Context) (bridge.Target, error) {
			status, err := ask(ctx, s.dir, askStatus)
			if err == nil && !status.Running {
				status, err = s.Ensure(ctx, caller, Options{})
			}
			return status.target(), err
		},
		Running: func(ctx context.Context) (bridge.Target, bool) {
			status, err := ask(ctx, s.dir, askStatus)
			return status.target(), err == nil && status.Running
		},
		Tools: func(ctx context.Context) []tools.Tool {
			list, _ := tools.List(s.registry.Offered(ctx, caller.Profile)) // The client's tools/list meets the error.
			return list
		},
		Reads: func(tool string) bool {
			c, failure := s.registry.Find(command.Caller{Profile: caller.Profile}, tool)
			return failure == nil && c.Risk == command.Read
		},
	}, in, out)
}

func (s Status) target() bridge.Target {
	return bridge.Target{URL: s.URL, Token: s.Token, Key: s.bridgeKey, PID: s.PID}
}

// admit checks what a caller asks of the server.
func (s *Service) admit(ctx context.Context, caller command.Caller, options Options) (_ Options, err error) {
	if options.Options, err = options.Checked(caller); err != nil {
		return options, err
	}
	return options, s.permit(ctx, caller.Profile)
}

// permit says whether a caller who asks for a profile may have the server.
func (s *Service) permit(ctx context.Context, profile string) error {
	active, err := s.store.Profile(ctx, "")
	if err != nil {
		return err
	}
	if !active.Settings.ServerEnabled {
		return command.Errorf(command.PreconditionFailed, "the server is turned off in profile %q", active.Name).
			WithHint("berth profile set serverEnabled true turns it on")
	}
	return gate.CheckProfile(profile, active.Name)
}

func newToken() string {
	secret := make([]byte, 32)
	rand.Read(secret)
	return "berth_" + hex.EncodeToString(secret)
}
