package supervisor

import (
	"context"
	"slices"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/apps/proc"
	"github.com/berth/berth/command"
	"github.com/berth/berth/daemon"
)

// serve answers one connection. alive ends when the supervisor begins to exit.
func (s *supervisor) serve(alive context.Context, conn *daemon.Conn) {
	if s.answerFirst(alive, conn) != verbStatus {
		return
	}
	// From here on it is one of a client's Lines, which keeps no supervisor alive.
	defer context.AfterFunc(alive, conn.Close)()
	for conn.Receive(new(request)) == nil {
		_ = conn.Send(s.snapshot(nil)) // The next read fails too.
	}
}

func (s *supervisor) answerFirst(alive context.Context, conn *daemon.Conn) (asked verb) {
	s.locked(func() { s.clients++ })
	defer s.locked(func() {
		s.clients--
		s.starterServed = s.starterServed || !asked.reads()
		s.exitIfIdle()
	})

	var req request
	keep := context.AfterFunc(alive, conn.Close)
	if err := conn.ReceiveWithin(startPatience, &req); !keep() || err != nil {
		return ""
	}
	var answer reply
	switch req.Verb {
	case verbStatus:
		answer = s.snapshot(nil)
	case verbInspect:
		answer = s.inspect(req.Apps)
	case verbWait:
		_ = conn.Send(reply{}) // Here and below, a client that has gone needs no answer.
		answer = s.awaitReady(conn, req, s.awaited(req.Apps), isHealthy)
	case verbUp:
		if !s.admitStart() {
			return "" // The client tries again, with the next supervisor.
		}
		_ = conn.Send(reply{})
		answer = s.up(conn, req)
	case verbDown:
		_ = conn.Send(reply{})
		answer = s.down(conn, req.Apps)
	case verbSample:
		_ = conn.Send(reply{})
		s.sample(req.Apps, (*meter).sampleOnce)
		answer = s.snapshot(nil)
	case verbSave:
		s.save(false)
		answer = s.snapshot(nil)
	default:
		answer = reply{Error: outdated()}
	}
	_ = conn.Send(answer)
	return req.Verb
}

func (s *supervisor) snapshot(culprit *Application) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	snapshot := snapshotOf(s.workspace, s.apps)
	snapshot.Culprit = culprit
	return reply{Snapshot: &snapshot}
}

func (s *supervisor) inspect(names []string) reply {
	families := map[string]*proc.Family{}
	s.locked(func() {
		for name, a := range s.apps {
			if a.family != nil && a.Kind != manifest.Container && (len(names) == 0 || slices.Contains(names, name)) {
				families[name] = a.family
			}
		}
	})
	answer := s.snapshot(nil)
	answer.Snapshot.Listeners = map[string]ports.Listeners{}
	for name, family := range families {
		if listeners, err := ports.Listening(family.PIDs(), s.reaper.Run); err == nil {
			answer.Snapshot.Listeners[name] = slices.DeleteFunc(listeners, func(l ports.Listener) bool { return !l.Own })
		}
	}
	return answer
}

func (s *supervisor) admitStart() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.exiting {
		s.starts++
	}
	return !s.exiting
}

func (s *supervisor) up(conn *daemon.Conn, req request) reply {
	defer s.trim.Reset(trimDelay)
	targets, refused, err := s.reconcile(req)
	if err != nil {
		return reply{Error: command.AsError(err)}
	}
	answer := s.awaitReady(conn, req, targets, isReady)
	if answer.Snapshot.Culprit == nil {
		answer.Snapshot.Culprit = refused
	}
	return answer
}

func (s *supervisor) down(conn *daemon.Conn, names []string) reply {
	<-s.recovered
	var ending []*run
	s.locked(func() { ending = s.stop(names) })
	var culprit *Application
	for _, r := range ending {
		<-r.done
		if r.survivor != nil {
			culprit = &Application{Name: r.entry.Name, Error: r.survivor.Error()}
		}
	}
	answer := s.snapshot(culprit)
	s.locked(func() {
		if s.idle() {
			s.exiting, answer.Exiting = true, conn.HoldUntilExit() == nil
		}
	})
	return answer
}

// stop stops the named apps, or all, and returns their runs. It needs mu.
func (s *supervisor) stop(names []string) (ending []*run) {
	var apps []*app
	for name, a := range s.apps {
		if len(names) == 0 || slices.Contains(names, name) {
			apps = append(apps, a)
			if a.run != nil {
				ending = append(ending, a.run)
			}
		}
	}
	for _, a := range apps {
		a.stopRequested(ending)
	}
	return ending
}

func outdated() *command.Error {
	return command.Errorf(command.PreconditionFailed, "this stack was started by another version of berth").
		WithHint("run berth down, then berth up")
}
