package viewer

import (
	"context"
	"encoding/binary"
	"errors"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/desktop"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/db"
	"github.com/berth/berth/proxy/ticket"
	"github.com/berth/berth/xvfb"
)

const (
	// framesAhead is how many frames a page may have left to draw. So a slow one
	// gets fewer frames, and not older ones.
	framesAhead = 2
	// While there is no display, the pause between two looks for one grows.
	firstPause, longestPause = 20 * time.Millisecond, time.Second
)

// stream is one page's WebSocket. It has its own connections to the display,
// and shares nothing with another.
//
// The page is sent a status, as JSON, whenever that changes, and frames while it
// is live. A frame is binary: for each patch its x, y and length, as big-endian
// 32-bit numbers, and then its PNG. The page sends events.
type stream struct {
	*Handler
	socket  *websocket.Conn
	display ticket.Target
	told    status
	// undrawn holds a token for each frame that the page has yet to confirm.
	undrawn chan struct{}
	inputs  chan event
}

type status struct {
	desktop.Screen
	Workspace string `json:"workspace"`
	// Live says that frames follow, the first of them whole.
	Live bool `json:"live"`
}

func (h *Handler) newStream(socket *websocket.Conn, display ticket.Target) *stream {
	return &stream{Handler: h, socket: socket, display: display, undrawn: make(chan struct{}, framesAhead), inputs: make(chan event, queuedInputs)}
}

// run follows the app from one launch to the next, until the page or ctx is gone.
func (s *stream) run(ctx context.Context) {
	var listening sync.WaitGroup
	defer listening.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	listening.Go(func() {
		defer cancel()
		s.listen(ctx)
	})
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		now, err := s.look(ctx)
		if err != nil {
			return
		}
		if s.show(ctx, now) {
			pause, now.State = firstPause, supervisor.Stopping
		}
		s.tell(ctx, now)
		s.idle(ctx, pause)
	}
}

// look counts an app that the manifest has lost as stopped, since it may come back.
func (s *stream) look(ctx context.Context) (status, error) {
	stopped := status{Screen: desktop.Screen{State: supervisor.Stopped}}
	workspace, err := s.store.Workspace(ctx, s.display.WorkspaceID)
	if errors.Is(err, db.ErrNotFound) {
		return stopped, nil
	} else if err != nil {
		return status{}, err
	}
	screen, err := s.desktops.Screen(ctx, apps.Place{ID: workspace.ID, Root: workspace.Path}, s.display.Application)
	if err != nil {
		screen = stopped.Screen
	}
	return status{Screen: screen, Workspace: workspace.Name}, nil
}

// tell and its like ignore a failed write, which closes the socket and so ends listen.
func (s *stream) tell(ctx context.Context, now status) {
	if now.Live != s.told.Live || now.State != s.told.State || now.Launch != s.told.Launch {
		s.told = now
		_ = wsjson.Write(ctx, s.socket, now)
	}
}

// idle drops input, which has nowhere to go.
func (s *stream) idle(ctx context.Context, pause time.Duration) {
	for over := time.After(pause); ; {
		select {
		case <-s.inputs:
		case <-over:
			return
		case <-ctx.Done():
			return
		}
	}
}

// show serves one launch until its display ends, and reports whether it had one.
func (s *stream) show(ctx context.Context, now status) bool {
	address, err := now.Address()
	if err != nil {
		return false
	}
	watcher, err := xvfb.Watch(address)
	if err != nil {
		return false
	}
	defer watcher.Close()
	conn, err := xvfb.Dial(address)
	if err != nil {
		return false
	}
	defer conn.Close()

	now.Live = true
	s.tell(ctx, now)
	var steering sync.WaitGroup
	defer steering.Wait()
	launch, end := context.WithCancel(ctx)
	defer end()
	steering.Go(func() { s.steer(launch, conn, now.Generation) })
	for s.sendFrame(ctx, watcher, conn.Done()) {
	}
	return true
}

func (s *stream) sendFrame(ctx context.Context, watcher *xvfb.Watcher, gone <-chan struct{}) bool {
	select {
	case s.undrawn <- struct{}{}:
	case <-gone:
		return false
	case <-ctx.Done():
		return false
	}
	patches, err := watcher.Next(ctx)
	if err != nil {
		s.drawn()
		return false
	}
	var frame []byte
	for _, p := range patches {
		for _, number := range []int{p.Bounds.Min.X, p.Bounds.Min.Y, len(p.PNG)} {
			frame = binary.BigEndian.AppendUint32(frame, uint32(number))
		}
		frame = append(frame, p.PNG...)
	}
	return s.socket.Write(ctx, websocket.MessageBinary, frame) == nil
}

func (s *stream) drawn() {
	select {
	case <-s.undrawn:
	default:
	}
}
