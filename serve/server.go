package serve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/daemon"
	"github.com/berth/berth/db"
	"github.com/berth/berth/proxy/ticket"
	"github.com/berth/berth/serve/dashboard"
	"github.com/berth/berth/serve/gate"
	"github.com/berth/berth/serve/remote"
	"github.com/berth/berth/serve/tools"
)

const (
	headerPatience = 10 * time.Second
	idlePatience   = 2 * time.Minute
	// flushPatience is how long the last replies get to leave.
	flushPatience = time.Second
	checkInterval = 2 * time.Second
)

// server is one run of the server.
type server struct {
	*Service
	gate      *gate.Gate
	sessions  *ticket.Sessions
	tools     *tools.Endpoint
	http      *http.Server
	listeners []net.Listener
	detached  bool
	env       []string

	// A server ends in three steps. It is told to; it gives up its port, its
	// file and its lock, so that another can start; its last writes finish.
	stopping, released, drained chan struct{}

	mu     sync.Mutex
	status Status
}

// serverFile is server.json.
type serverFile struct {
	Version int    `json:"version"`
	URL     string `json:"url"`
	Port    int    `json:"port"`
	Token   string `json:"token"`
	PID     int    `json:"pid"`
}

// open binds the port and publishes it. The caller holds the claim.
func (s *Service) open(ctx context.Context, env []string, options Options) (_ *server, err error) {
	os.Remove(s.dir.ServerFile()) // Left by a server that was killed.
	if err := s.permit(ctx, ""); err != nil {
		return nil, err
	}
	if err := s.store.InitServerToken(ctx, newToken()); err != nil {
		return nil, err
	}
	listeners, port, err := s.listen(ctx, options.Port)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			closeAll(listeners)
		}
	}()
	status := Status{Running: true, URL: fmt.Sprintf("http://127.0.0.1:%d", port), Port: port, PID: os.Getpid(), Release: s.release}
	if options.Address != "" {
		var secure net.Listener
		if secure, status.Remote, err = remote.Listen(s.dir, options.Options); err != nil {
			return nil, err
		}
		listeners = append(listeners, secure)
	}
	if err := s.store.SetPublic(ctx, status.Remote.Public()); err != nil {
		return nil, err
	}
	if err := dashboard.ForgetSessions(ctx, s.store); err != nil {
		return nil, err
	}
	g, sessions := gate.New(s.registry, env), ticket.NewSessions(s.store)
	handler := s.newRouter(g, sessions, port, options.AppsDomain)
	opened := &server{
		Service:   s,
		gate:      g,
		sessions:  sessions,
		tools:     handler.tools,
		http:      &http.Server{Handler: handler, ReadHeaderTimeout: headerPatience, IdleTimeout: idlePatience, ErrorLog: remote.ErrorLog()},
		listeners: listeners,
		env:       env,
		stopping:  make(chan struct{}),
		released:  make(chan struct{}),
		drained:   make(chan struct{}),
		status:    status,
	}
	return opened, opened.reload(ctx)
}

func (s *server) run(ctx context.Context, claim *daemon.Claim) error {
	debug.SetGCPercent(gcPercent)
	var parts sync.WaitGroup
	defer parts.Wait()
	failed := make(chan error, len(s.listeners))
	for _, listener := range s.listeners {
		parts.Go(func() { failed <- s.http.Serve(listener) })
	}
	controlling := context.WithoutCancel(ctx) // It ends with the claim.
	parts.Go(func() { claim.Serve(controlling, func(conn *daemon.Conn) { s.control(controlling, conn) }) })
	var background sync.WaitGroup
	working, stopWork := context.WithCancel(ctx)
	for _, work := range s.Background {
		background.Go(func() { work(working, s.env) })
	}

	err := s.awaitStop(ctx, failed)
	stopWork()
	s.stop()
	s.http.SetKeepAlivesEnabled(false)
	closeAll(s.listeners)
	s.gate.Close()
	s.sessions.Close()
	if s.current().Remote != nil {
		err = errors.Join(err, s.store.SetPublic(controlling, db.Public{}))
	}
	os.Remove(s.dir.ServerFile())
	claim.Close()
	close(s.released)

	s.gate.Drain()
	background.Wait()
	flushing, cancel := context.WithTimeout(controlling, flushPatience)
	defer cancel()
	if s.http.Shutdown(flushing) != nil {
		s.http.Close()
	}
	close(s.drained)
	return err
}

func (s *server) awaitStop(ctx context.Context, failed <-chan error) error {
	check := time.NewTicker(checkInterval)
	defer check.Stop()
	var memory trimmer
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-s.stopping:
			return nil
		case err := <-failed:
			return err
		case <-check.C:
			memory.look()
			// Without its control socket, nothing could stop the server.
			if _, err := os.Stat(s.dir.Server()); errors.Is(err, fs.ErrNotExist) {
				return errors.New("the state folder was deleted")
			}
		}
	}
}

// reload puts the database's token, sessions, tools and active profile in force.
func (s *server) reload(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.status.Running {
		return nil
	}
	if err := s.sessions.Reload(ctx); err != nil {
		return err
	}
	profile, err := s.store.Profile(ctx, "")
	if err != nil {
		return err
	}
	remembered, err := s.store.Server(ctx)
	if err != nil {
		return err
	}
	s.gate.Accept(remembered.Token, profile.Name)
	if err := s.tools.Reload(ctx); err != nil {
		return err
	}
	s.status.Token, s.status.Profile = remembered.Token, profile.Name
	if !profile.Settings.ServerEnabled {
		s.stopLocked()
		return nil
	}
	file, err := json.MarshalIndent(serverFile{1, s.status.URL, s.status.Port, s.status.Token, s.status.PID}, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.dir.ServerFile(), append(file, '\n'), 0o600, renameio.WithTempDir(string(s.dir)))
}

func (s *server) current() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

func (s *server) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopLocked()
}

func (s *server) stopLocked() {
	if s.status.Running {
		s.status.Running = false
		close(s.stopping)
	}
}
