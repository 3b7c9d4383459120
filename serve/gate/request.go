package gate

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/berth/berth/command"
)

// bodyPatience bounds the wait for a request's body.
const bodyPatience = 30 * time.Second

// Request is a request that has passed the gate. Its context ends when the
// caller hangs up, the token is rotated or the server stops.
type Request struct {
	*http.Request
	// JSON is the body: valid JSON, or empty.
	JSON   json.RawMessage
	Caller command.Caller

	gate  *Gate
	grant *grant
	reply http.Header
}

// Invoke calls a command. The error is a *command.Error, or what Interrupted returns.
func (r *Request) Invoke(c *command.Command, args json.RawMessage) (json.RawMessage, error) {
	r.gate.calls.RLock()
	defer r.gate.calls.RUnlock()
	if err := r.Interrupted(); err != nil {
		return nil, err
	}
	data, failure := r.timed(c.Name, args)
	if failure == nil {
		return data, nil
	}
	// A write's own outcome is never hidden: a refusal would say that it did not run.
	if err := r.Interrupted(); err != nil && c.Risk == command.Read {
		return nil, err
	}
	return nil, failure
}

// timed calls a command, and puts its handler's time in the reply's header.
func (r *Request) timed(name string, args json.RawMessage) (json.RawMessage, *command.Error) {
	caller, handled := r.Caller, make(chan time.Duration, 1)
	if caller.OnProgress == nil { // Progress sends the header early.
		caller.OnHandled = func(took time.Duration) { handled <- took }
	}
	data, failure := r.gate.registry.Invoke(r.Context(), caller, name, args)
	select {
	case took := <-handled:
		r.reply.Set("Server-Timing", command.Timing(took))
	default: // The handler did not run, or has not ended.
	}
	return data, failure
}

// Follow hands emit each item that a command follows, until the request ends.
func (r *Request) Follow(c *command.Command, args json.RawMessage, emit func(json.RawMessage) error) error {
	if failure := r.gate.registry.Follow(r.Context(), r.Caller, c.Name, args, emit); failure != nil {
		return failure
	}
	return r.Interrupted()
}

// Interrupted returns a *Refusal, if the gate has ended the request.
func (r *Request) Interrupted() error { return context.Cause(r.grant.ctx) }

func readJSON(w http.ResponseWriter, r *http.Request) (json.RawMessage, error) {
	if r.ContentLength == 0 {
		return nil, nil
	}
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return nil, &Refusal{http.StatusUnsupportedMediaType,
			command.Errorf(command.InvalidArguments, "the body must be JSON").WithHint("send Content-Type: application/json")}
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyPatience)) // Fails only once closed.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, command.MaxArgumentBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, TooLarge()
	}
	if err != nil {
		return nil, command.Errorf(command.InvalidArguments, "cannot read the body: %v", err)
	}
	_ = control.SetReadDeadline(time.Time{})
	if len(body) > 0 && !json.Valid(body) {
		return nil, command.Errorf(command.InvalidArguments, "the body is not valid JSON: %v", json.Unmarshal(body, new(any)))
	}
	return body, nil
}

// TooLarge is the refusal of a body that is over the limit.
func TooLarge() *Refusal {
	return &Refusal{http.StatusRequestEntityTooLarge,
		command.Errorf(command.InvalidArguments, "the request is over %d bytes", command.MaxArgumentBytes)}
}
