// Package bridge relays newline-delimited JSON-RPC between an MCP client's
// pipes and the server.
package bridge

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/berth/berth/command"
	"github.com/berth/berth/serve/gate"
	"github.com/berth/berth/serve/tools"
)

// maxLine is far over what the server takes, so that an oversized request
// still gets an answer under its own id.
const maxLine = 32 << 20

// Target is a running server.
type Target struct {
	URL   string
	Token string
	// Key is the gate's BridgeKey.
	Key string
	PID int
}

// Config says where a bridge relays to.
type Config struct {
	// Locate finds the server that is running now, and starts one if need be.
	// It is asked before every message, since a stranger may have taken the
	// port of a server that has died.
	Locate func(context.Context) (Target, error)
	// Running is Locate, but starts no server.
	Running func(context.Context) (Target, bool)
	// Tools lists the tools as they are now.
	Tools func(context.Context) []tools.Tool
	// Reads reports whether a tool is known to change nothing.
	Reads    func(tool string) bool
	Caller   command.Caller
	Toolsets []command.Toolset
}

type bridge struct {
	upstream *upstream
	out      io.Writer
	fail     context.CancelCauseFunc
	writing  sync.Mutex
	// reading ends with the client's input, and so do the announcements.
	reading     context.Context
	initialized bool

	relays  sync.WaitGroup
	mu      sync.Mutex
	pending map[string]*pendingCall
}

type pendingCall struct{ cancel context.CancelFunc }

// Run relays until in ends and every call has been answered, or until ctx ends.
func Run(ctx context.Context, config Config, in io.Reader, out io.Writer) error {
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	b := &bridge{upstream: newUpstream(config), out: out, fail: fail, pending: map[string]*pendingCall{}}
	defer b.upstream.transport.CloseIdleConnections()

	reading, endInput := context.WithCancel(running)
	defer endInput()
	b.reading = reading
	lines := make(chan []byte)
	// A read of standard input cannot be interrupted, so nobody waits for this goroutine.
	go func() {
		defer endInput()
		if err := scan(reading, in, lines); err != nil {
			fail(fmt.Errorf("cannot read the client's messages: %w", err))
		}
	}()
	for reading.Err() == nil {
		select {
		case line := <-lines:
			b.receive(running, line)
		case <-reading.Done():
		}
	}
	b.relays.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(running)
}

func scan(ctx context.Context, in io.Reader, lines chan<- []byte) error {
	scanner := bufio.NewScanner(in)
	scanner.Buffer(nil, maxLine)
	for scanner.Scan() {
		select {
		case lines <- bytes.Clone(bytes.TrimSpace(scanner.Bytes())):
		case <-ctx.Done():
			return nil
		}
	}
	return scanner.Err()
}

func (b *bridge) receive(ctx context.Context, line []byte) {
	message, _ := tools.Peek(line) // The server judges members of the wrong type.
	switch {
	case len(line) == 0:
	case !json.Valid(line):
		b.refuse(nil, mcp.PARSE_ERROR, command.Errorf(command.InvalidArguments, "the line is not valid JSON"))
	case line[0] != '{':
		b.refuse(nil, mcp.INVALID_REQUEST, command.Errorf(command.InvalidArguments, "a line must hold one JSON-RPC message"))
	case len(line) > command.MaxArgumentBytes:
		b.refuse(message.ID, mcp.INVALID_REQUEST, gate.TooLarge())
	case message.Cancels():
		b.cancel(message.Params.RequestID)
	case message.Method == mcp.MethodNotificationInitialized && !b.initialized:
		b.initialized = true
		known := b.upstream.Tools(ctx)
		b.relays.Go(func() { b.announce(b.reading, known, nil) })
		b.start(ctx, message, line)
	default:
		b.start(ctx, message, line)
	}
}

func (b *bridge) start(ctx context.Context, message tools.Message, line []byte) {
	ctx, cancel := context.WithCancel(ctx)
	call, id := &pendingCall{cancel}, string(message.ID)
	b.mu.Lock()
	defer b.mu.Unlock()
	if message.ID != nil {
		b.pending[id] = call
	}
	b.relays.Go(func() {
		defer cancel()
		var err error
		if message.Method == mcp.MethodSubscriptionsListen {
			err = b.subscribe(ctx, message, line)
		} else {
			err = b.upstream.relay(ctx, message, line, b.write)
		}
		if err != nil && message.ID != nil && ctx.Err() == nil {
			b.refuse(message.ID, mcp.INTERNAL_ERROR, err)
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.pending[id] == call { // The client may have used the id again by now.
			delete(b.pending, id)
		}
	})
}

// cancel hangs up on a request, which is how the server is told.
func (b *bridge) cancel(id json.RawMessage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if call := b.pending[string(id)]; call != nil {
		call.cancel()
	}
}

type errorReply struct {
	Version string                  `json:"jsonrpc"`
	ID      json.RawMessage         `json:"id"`
	Error   mcp.JSONRPCErrorDetails `json:"error"`
}

func (b *bridge) refuse(id json.RawMessage, code int, err error) {
	failure := command.AsError(err)
	details := mcp.JSONRPCErrorDetails{Code: code, Message: failure.Message, Data: failure}
	if failure.Hint != "" { // Most clients show the message alone.
		details.Message += "; " + failure.Hint
	}
	line, err := command.Encode(errorReply{mcp.JSONRPC_VERSION, id, details})
	if err != nil {
		b.fail(err)
		return
	}
	b.write(line)
}

func (b *bridge) write(line []byte) {
	b.writing.Lock()
	defer b.writing.Unlock()
	if _, err := b.out.Write(append(line, '\n')); err != nil {
		b.fail(fmt.Errorf("cannot write to the client: %w", err))
	}
}
