package desktop

import (
	"context"
	"maps"
	"sync"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/command"
	"github.com/berth/berth/xvfb"
)

// link is a connection to the display of one launch. The cookie keeps it so: it
// cannot reach a later one.
type link struct {
	// Screen is as it was when the link was made.
	Screen
	conn *xvfb.Conn
}

// session is one call's use of a link.
type session struct {
	link
	call *command.Call
}

// onScreen runs work on an app's display, within the caller's patience. A
// generation, if one is given, must be the current one.
func onScreen[Out any](ctx context.Context, s *Service, call *command.Call, target Target, generation *int64,
	work func(context.Context, session) (Out, error)) (none Out, _ error) {
	ctx, cancel := call.Waiting(ctx)
	defer cancel()
	l, kept, err := s.link(ctx, call, target, generation)
	if err != nil {
		return none, err
	}
	if !kept {
		defer l.conn.Close()
	}
	result, err := work(ctx, session{l, call})
	return result, l.explain(err)
}

func (s *Service) link(ctx context.Context, call *command.Call, target Target, generation *int64) (_ link, kept bool, _ error) {
	// A workspace that is given by its id need not be looked up.
	if l, found := s.links.find(linkKey{target.WorkspaceID, target.Application}); found {
		call.ActsOn(l.WorkspaceID)
		return l, true, l.expect(generation)
	}
	place, err := s.apps.Locate(ctx, call, target.Target)
	if err != nil {
		return link{}, false, err
	}
	key := linkKey{place.ID, target.Application}
	if l, found := s.links.find(key); found {
		return l, true, l.expect(generation)
	}
	l, err := s.connect(ctx, place, target.Application, generation)
	return l, err == nil && call.Remote && s.links.keep(key, l), err
}

func (s *Service) connect(ctx context.Context, place apps.Place, application string, generation *int64) (l link, err error) {
	if l.Screen, err = s.Screen(ctx, place, application); err != nil {
		return l, err
	}
	if err := l.expect(generation); err != nil {
		return l, err
	}
	address, err := l.Address()
	if err != nil {
		return l, err
	}
	l.conn, err = xvfb.Dial(address)
	return l, l.explain(err)
}

func (l Launch) expect(generation *int64) error {
	if generation == nil || *generation == l.Generation {
		return nil
	}
	return command.Errorf(command.StaleGeneration, "%s is at generation %d, not %d; nothing was sent", l.Application, l.Generation, *generation).
		WithHint("it has restarted, so look at it again first").WithDetails(l)
}

// links holds the server's connections, which spare it a question to the
// supervisor at each call. Each ends by itself, with its display.
type links struct {
	mu    sync.Mutex
	byApp map[linkKey]link
}

type linkKey struct{ workspaceID, application string }

// find returns a link only while its launch is the current one.
func (all *links) find(key linkKey) (link, bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	l, ok := all.byApp[key]
	return l, ok && l.current()
}

func (l link) current() bool { return !l.conn.Ended() && !l.conn.Retired() }

// keep declines if another call got there first.
func (all *links) keep(key linkKey, l link) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	maps.DeleteFunc(all.byApp, func(_ linkKey, old link) bool { return !old.current() })
	_, taken := all.byApp[key]
	if !taken {
		all.byApp[key] = l
	}
	return !taken
}
