package tools

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/berth/berth/command"
	"github.com/berth/berth/serve/clients"
	"github.com/berth/berth/serve/gate"
)

// Path is where every tool is served.
const Path = "/mcp"

// PathOf is where just the given toolsets are served; none means all.
func PathOf(toolsets ...command.Toolset) string {
	path, separator := Path, "/"
	for _, toolset := range toolsets {
		path, separator = path+separator+string(toolset), ","
	}
	return path
}

// Endpoint serves MCP.
type Endpoint struct {
	registry  *command.Registry
	core      *server.MCPServer
	transport *server.StreamableHTTPServer

	reloading sync.Mutex
	offer     atomic.Pointer[offer]
}

// exchange is one request, as it reaches a tool through mcp-go.
type exchange struct {
	request  *gate.Request
	reply    bulkWriter
	toolsets []command.Toolset
	listing  bool
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// Mount adds the MCP routes. Reload must be called before the first request.
func Mount(router *gate.Router, registry *command.Registry, release string) *Endpoint {
	e := &Endpoint{registry: registry}
	e.core = server.NewMCPServer("berth", release, server.WithToolCapabilities(true), server.WithToolFilter(e.offered), server.WithHooks(instructing()))
	e.transport = server.NewStreamableHTTPServer(e.core, server.WithStateLess(true), server.WithDisableLocalhostProtection(true))
	for _, path := range []string{Path, Path + "/{toolsets}"} {
		router.Handle(http.MethodPost, path, e.serve)
		router.Handle(http.MethodGet, path, e.listen)
	}
	return e
}

// instructing fills in the instructions for each request, so that they name no tool that its route lacks.
func instructing() *server.Hooks {
	hooks := &server.Hooks{}
	hooks.AddAfterInitialize(func(ctx context.Context, _ any, _ *mcp.InitializeRequest, result *mcp.InitializeResult) {
		result.Instructions = clients.Instructions(exchangeOf(ctx).toolsets)
	})
	hooks.AddAfterDiscover(func(ctx context.Context, _ any, _ *mcp.DiscoverRequest, result *mcp.DiscoverResult) {
		result.Instructions = clients.Instructions(exchangeOf(ctx).toolsets)
	})
	return hooks
}

func newExchange(w http.ResponseWriter, r *gate.Request) (*exchange, error) {
	current := &exchange{request: r, reply: bulkWriter{ResponseWriter: w}}
	for name := range strings.FieldsFuncSeq(r.PathValue("toolsets"), func(c rune) bool { return c == ',' }) {
		if !slices.Contains(command.Toolsets(), command.Toolset(name)) {
			return nil, gate.NoRoute()
		}
		current.toolsets = append(current.toolsets, command.Toolset(name))
	}
	r.Header.Del(mcp.HeaderSessionID)
	return current, nil
}

// listen is the stream on which a client hears that the tools have changed. From
// revision 2026-07-28 on, it posts subscriptions/listen instead.
func (e *Endpoint) listen(w http.ResponseWriter, r *gate.Request) error {
	if _, err := newExchange(w, r); err != nil {
		return err
	}
	if !acceptsStream(r.Header.Values("Accept")) {
		w.Header().Set("Allow", http.MethodPost)
		return &gate.Refusal{Status: http.StatusMethodNotAllowed,
			Failure: command.Errorf(command.InvalidArguments, "this route takes POST, or a GET that accepts text/event-stream")}
	}
	e.transport.ServeHTTP(w, r.Request)
	return nil
}

func (e *Endpoint) serve(w http.ResponseWriter, r *gate.Request) error {
	current, err := newExchange(w, r)
	if err != nil {
		return err
	}
	if len(r.JSON) == 0 {
		return command.Errorf(command.InvalidArguments, "the body must be a JSON-RPC message")
	}
	message, _ := Peek(r.JSON) // mcp-go answers a malformed message.
	if message.Cancels() {
		// With no sessions, an id does not say whose call is meant, and mcp-go
		// would cancel anyone's. A client cancels by hanging up.
		w.WriteHeader(http.StatusAccepted)
		return nil
	}
	if current.listing = message.Method == mcp.MethodToolsList; current.listing {
		if err := e.Reload(r.Context()); err != nil { // Not every change comes from a command.
			return err
		}
	}

	ctx := context.WithValue(r.Context(), exchangeKey{}, current)
	if c := e.offer.Load().commands[message.Tool()]; c != nil && c.Risk != command.Read {
		ctx = context.WithoutCancel(ctx) // mcp-go drops the reply once its context has ended.
	}
	inner := r.WithContext(ctx)
	inner.Body = io.NopCloser(bytes.NewReader(r.JSON))
	e.transport.ServeHTTP(&current.reply, inner)
	if answered := message.ID == nil || w.Header().Get("Content-Type") != ""; !answered {
		return r.Interrupted()
	}
	return nil
}
