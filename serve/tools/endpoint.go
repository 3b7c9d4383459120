package tools

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/berth/berth/command"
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

type endpoint struct {
	commands  map[string]*command.Command
	transport *server.StreamableHTTPServer
}

// exchange is one request, as it reaches a tool through mcp-go.
type exchange struct {
	request  *gate.Request
	reply    imageWriter
	toolsets []command.Toolset
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// Mount adds the MCP routes.
func Mount(router *gate.Router, registry *command.Registry, release string) error {
	list, err := List(registry)
	if err != nil {
		return err
	}
	e := &endpoint{commands: map[string]*command.Command{}}
	for _, c := range registry.ForAgents() {
		e.commands[c.Name] = c
	}
	core := server.NewMCPServer("berth", release, server.WithToolCapabilities(false), server.WithToolFilter(e.offered))
	for _, tool := range list {
		core.AddTool(tool.definition(), e.call)
	}
	e.transport = server.NewStreamableHTTPServer(core, server.WithStateLess(true), server.WithDisableLocalhostProtection(true))
	router.Handle(http.MethodPost, Path, e.serve)
	router.Handle(http.MethodPost, Path+"/{toolsets}", e.serve)
	return nil
}

// offered narrows both what is listed and what can be called.
func (e *endpoint) offered(ctx context.Context, all []mcp.Tool) []mcp.Tool {
	toolsets := exchangeOf(ctx).toolsets
	if len(toolsets) == 0 {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(tool mcp.Tool) bool {
		return !slices.Contains(toolsets, e.commands[tool.Name].Toolset)
	})
}

func (e *endpoint) serve(w http.ResponseWriter, r *gate.Request) error {
	current := &exchange{request: r, reply: imageWriter{ResponseWriter: w}}
	for name := range strings.FieldsFuncSeq(r.PathValue("toolsets"), func(c rune) bool { return c == ',' }) {
		if !slices.Contains(command.Toolsets(), command.Toolset(name)) {
			return gate.NoRoute()
		}
		current.toolsets = append(current.toolsets, command.Toolset(name))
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

	ctx := context.WithValue(r.Context(), exchangeKey{}, current)
	if c := e.commands[message.Tool()]; c != nil && c.Risk != command.Read {
		ctx = context.WithoutCancel(ctx) // mcp-go drops the reply once its context has ended.
	}
	inner := r.WithContext(ctx)
	inner.Body = io.NopCloser(bytes.NewReader(r.JSON))
	inner.Header.Del(mcp.HeaderSessionID)
	e.transport.ServeHTTP(&current.reply, inner)
	if answered := message.ID == nil || w.Header().Get("Content-Type") != ""; !answered {
		return r.Interrupted()
	}
	return nil
}
