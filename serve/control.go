package serve

import (
	"context"
	"runtime"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/daemon"
)

const (
	questionPatience = 5 * time.Second
	// stopPatience is how long "serve stop" waits for writes that have begun.
	// The process stays until they end, without its port or its lock.
	stopPatience = 5 * time.Second
)

// verb is what a question on the control socket asks for. Each is answered
// with the server's status.
type verb string

const (
	askStatus verb = "status"
	// askStarted is askStatus from one who wants to hear of a failure to start.
	askStarted verb = "started"
	askReload  verb = "reload"
	askStop    verb = "stop"
)

type question struct {
	Verb verb `json:"verb"`
}

type answer struct {
	Status    Status         `json:"status"`
	BridgeKey string         `json:"bridgeKey,omitempty"`
	Error     *command.Error `json:"error,omitempty"`
}

func (s *server) control(ctx context.Context, conn *daemon.Conn) {
	var q question
	if conn.ReceiveWithin(questionPatience, &q) != nil {
		return
	}
	reply := answer{BridgeKey: s.gate.BridgeKey()}
	if q.Verb == askReload {
		if err := s.reload(ctx); err != nil {
			reply.Error = command.AsError(err)
		}
	}
	if reply.Status = s.current(); q.Verb == askStatus {
		reply.Status.Goroutines = runtime.NumGoroutine()
	}
	switch {
	case q.Verb == askStop:
		s.stop()
		s.awaitExit(conn)
	case !reply.Status.Running:
		// Not s.drained, since the asker may be one of the server's own writes.
		<-s.released
		return
	}
	_ = conn.Send(reply) // The asker may be gone.
}

func (s *server) awaitExit(conn *daemon.Conn) {
	<-s.released
	select {
	case <-s.drained:
		if s.detached {
			_ = conn.HoldUntilExit() // Without it the asker returns a moment sooner.
		}
	case <-time.After(stopPatience):
	}
}

// reportFailure tells the process that started this one why it cannot serve.
func reportFailure(ctx context.Context, claim *daemon.Claim, failure error) {
	ctx, done := context.WithTimeout(ctx, questionPatience)
	defer done()
	claim.Serve(ctx, func(conn *daemon.Conn) {
		var q question
		if conn.ReceiveWithin(questionPatience, &q) == nil && q.Verb == askStarted {
			done()
			_ = conn.Send(answer{Error: command.AsError(failure)}) // The log has it too.
		}
	})
}
