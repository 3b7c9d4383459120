package command

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/berth/berth/db"
	"github.com/berth/berth/redact"
)

// shapes scrubs what is said before a handler can know of a credential.
var shapes redact.Scrubber

// Invoke calls a command and returns its scrubbed result as JSON. Every call
// takes this path: audience, screen, schema, run, scrub, record.
func (r *Registry) Invoke(ctx context.Context, caller Caller, name string, args json.RawMessage) (json.RawMessage, *Error) {
	c, call, args, failure := r.accept(ctx, caller, name, args)
	if failure != nil {
		return nil, scrubError(shapes, failure)
	}
	if c.Risk == Read {
		data, failure := call.reply(c.handle(ctx, call, args))
		if call.wrote {
			r.record(ctx, c, call, args, failure)
		}
		return data, failure
	}

	release := func() {}
	if caller.Admit != nil && !c.Urgent {
		queued, cancel := call.Waiting(ctx)
		admitted, err := caller.Admit(queued)
		cancel()
		if err != nil {
			return nil, scrubError(shapes, err)
		}
		release = admitted
	}
	write := func() (json.RawMessage, *Error) {
		defer release()
		return r.write(ctx, c, call, args)
	}
	if c.Outlasts != "" && caller.Patience > 0 {
		return call.outlast(write)
	}
	return write()
}

func (c *Command) handle(ctx context.Context, call *Call, args json.RawMessage) (any, error) {
	began := time.Now()
	result, err := c.run(ctx, call, args)
	if call.OnHandled != nil {
		call.OnHandled(time.Since(began))
	}
	return result, err
}

func (r *Registry) write(ctx context.Context, c *Command, call *Call, args json.RawMessage) (json.RawMessage, *Error) {
	if call.Remote {
		ctx = context.WithoutCancel(ctx) // A dropped connection must not leave a write half done.
	} else {
		// The record needs the database. Opening it beside the work also spares a
		// supervisor that exits meanwhile the checkpoint of the last connection.
		var opening sync.WaitGroup
		defer opening.Wait()
		opening.Go(func() { _ = r.store.Open(ctx) }) // Whoever needs it meets the error again.
	}
	result, err := c.handle(ctx, call, args)
	if c.Reloads { // A write that failed or was interrupted may have done part of its work.
		err = cmp.Or(err, r.reload(context.WithoutCancel(ctx)))
	}
	data, failure := call.reply(result, err)
	r.record(ctx, c, call, args, failure)
	return data, failure
}

// Follow calls the following form of a command, and hands each scrubbed item to
// emit. It returns nil when ctx ends.
func (r *Registry) Follow(ctx context.Context, caller Caller, name string, args json.RawMessage, emit func(json.RawMessage) error) *Error {
	c, call, args, failure := r.accept(ctx, caller, name, args)
	if failure != nil {
		return scrubError(shapes, failure)
	}
	if !c.Follows() {
		return Errorf(InvalidArguments, "%s cannot be followed", name)
	}
	err := c.follow(ctx, call, args, func(item any) error {
		data, failure := call.reply(item, nil)
		if failure != nil {
			return failure
		}
		return emit(data)
	})
	if err == nil || ctx.Err() != nil {
		return nil
	}
	return scrubError(call.scrubber(), err)
}

// accept takes a call as far as its handler, and returns its completed arguments.
func (r *Registry) accept(ctx context.Context, caller Caller, name string, raw json.RawMessage) (*Command, *Call, json.RawMessage, *Error) {
	c, failure := r.Find(caller, name)
	if failure != nil {
		return nil, nil, nil, failure
	}
	args, failure := c.check(caller, raw)
	if failure == nil {
		failure = r.checkProfile(ctx, caller.Profile)
	}
	return c, &Call{Caller: caller, Command: &c.Spec, began: time.Now()}, args, failure
}

func (r *Registry) checkProfile(ctx context.Context, name string) *Error {
	if name == "" {
		return nil
	}
	switch _, err := r.store.Profile(ctx, name); {
	case errors.Is(err, db.ErrNotFound):
		return NoProfile(name)
	case err != nil:
		return AsError(err)
	}
	return nil
}

// NoProfile is the error for a profile that does not exist.
func NoProfile(name string) *Error {
	return Errorf(NotFound, "no profile is named %q", name).WithHint("berth profile list shows the profiles")
}

func (c *Call) reply(result any, err error) (json.RawMessage, *Error) {
	scrubber := c.scrubber()
	if err != nil {
		return nil, scrubError(scrubber, err)
	}
	data, err := Encode(result)
	if err != nil {
		return nil, scrubError(scrubber, err)
	}
	if !c.revealed {
		data = scrubber.JSON(data)
	}
	if len(data) >= MaxReplyBytes && !c.Reading {
		return nil, Errorf(CommandFailed, "the reply would be over %d bytes", MaxReplyBytes).WithHint("ask for less at a time")
	}
	return c.withPicture(result, data), nil
}

func scrubError(scrubber redact.Scrubber, err error) *Error {
	failure := *AsError(err)
	failure.Message, failure.Hint = Clip(scrubber.Text(failure.Message), maxErrorText), Clip(scrubber.Text(failure.Hint), maxErrorText)
	if failure.Details != nil {
		details := json.RawMessage(scrubber.JSON(must(Encode(failure.Details))))
		if len(details) > maxDetailBytes {
			details = json.RawMessage(`{"truncated":true}`)
		}
		failure.Details = details
	}
	excerpt := failure.Excerpt
	failure.Excerpt = nil
	for _, line := range excerpt {
		failure.Excerpt = append(failure.Excerpt, scrubber.Text(line))
	}
	return &failure
}
