package rest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/berth/berth/command"
)

const (
	// openingPatience is how long a stream with nothing to say stays unopened,
	// so that an early failure still gets its own status.
	openingPatience = 250 * time.Millisecond
	// heartbeat keeps tunnels and proxies from closing a quiet stream.
	heartbeat = 15 * time.Second
	// sendPatience frees the server of a client that has stopped reading.
	sendPatience = 10 * time.Second
)

// eventStream writes server-sent events.
type eventStream struct {
	mu     sync.Mutex
	w      http.ResponseWriter
	opened bool
}

// stream sends what follow emits as events. Once the stream is open, a failure
// is its last event.
func stream(w http.ResponseWriter, follow func(emit func(json.RawMessage) error) error) error {
	events := &eventStream{w: w}
	stop := events.keepAlive()
	defer stop()
	err := follow(func(item json.RawMessage) error { return events.send("data: %s\n\n", item) })
	stop()
	if err == nil || !events.opened {
		return err
	}
	if failure, err := command.Encode(command.AsError(err)); err == nil {
		_ = events.send("event: error\ndata: %s\n\n", failure) // The client may be gone.
	}
	return nil
}

func (s *eventStream) keepAlive() (stop func()) {
	done := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		for pause := openingPatience; ; pause = heartbeat {
			select {
			case <-done:
				return
			case <-time.After(pause):
				_ = s.send(":\n\n") // A failed write ends the request's context.
			}
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		beating.Wait()
	})
}

func (s *eventStream) send(format string, args ...any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.opened {
		s.opened = true
		s.w.Header().Set("Content-Type", "text/event-stream")
		s.w.Header().Set("Cache-Control", "no-store")
	}
	control := http.NewResponseController(s.w)
	if err := control.SetWriteDeadline(time.Now().Add(sendPatience)); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(s.w, format, args...); err != nil {
		return err
	}
	if err := control.Flush(); err != nil {
		return err
	}
	return control.SetWriteDeadline(time.Time{})
}
