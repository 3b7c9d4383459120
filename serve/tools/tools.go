// Package tools serves the registry's commands as MCP tools.
package tools

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/berth/berth/command"
)

// patience ends a wait well before the minute after which many clients give up.
const patience = 44 * time.Second

// pictureSide is about the most that models take in without scaling it themselves.
const pictureSide = 1920

// Tool is an entry of the tool list.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
	Annotations Annotations     `json:"annotations"`
}

// Annotations say what a tool can do to the machine.
type Annotations struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
}

// List describes commands, by name, as MCP lists them.
func List(commands []*command.Command) ([]Tool, error) {
	list := []Tool{}
	for _, c := range commands {
		schema, err := command.Encode(c.InputSchema())
		if err != nil {
			return nil, err
		}
		list = append(list, Tool{
			Name:        c.Name,
			Description: strings.TrimSpace(c.Summary + "\n" + c.Description),
			InputSchema: schema,
			Annotations: Annotations{ReadOnly: c.Risk == command.Read, Destructive: c.Risk == command.Destructive},
		})
	}
	slices.SortFunc(list, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	return list, nil
}

func (t Tool) definition() mcp.Tool {
	return mcp.Tool{
		Name:           t.Name,
		Description:    t.Description,
		RawInputSchema: t.InputSchema,
		Annotations:    mcp.ToolAnnotation{ReadOnlyHint: &t.Annotations.ReadOnly, DestructiveHint: &t.Annotations.Destructive},
	}
}

func handlerOf(c *command.Command) server.ToolHandlerFunc {
	return func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return invoke(ctx, c, call)
	}
}

func invoke(ctx context.Context, c *command.Command, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	request := exchangeOf(ctx).request
	request.Caller.Patience = patience
	request.Caller.Canvas = &command.Canvas{Side: pictureSide}
	// Any notification turns the reply into an event stream, whatever the client accepts.
	if meta := call.Params.Meta; meta != nil && meta.ProgressToken != nil && acceptsStream(request.Header.Values("Accept")) {
		request.Caller.OnProgress = progress(ctx, meta.ProgressToken)
	}
	data, err := request.Invoke(c, call.Params.RawArguments)
	if err != nil {
		failure, err := command.Encode(command.AsError(err))
		return mcp.NewToolResultError(string(failure)), err
	}
	reply := &exchangeOf(ctx).reply
	result := mcp.NewToolResultText(reply.text(data))
	if png := request.Caller.Canvas.PNG; png != nil {
		// Some clients drop an image that comes with structuredContent.
		result.Content = slices.Insert(result.Content, 0, reply.image(png))
	} else if data[0] == '{' {
		result.RawStructuredContent = reply.object(data)
	}
	return result, nil
}

func acceptsStream(accept []string) bool {
	return slices.ContainsFunc(accept, func(value string) bool { return strings.Contains(value, "text/event-stream") })
}

func progress(ctx context.Context, token mcp.ProgressToken) func(message string) {
	step := 0
	return func(message string) {
		step++
		// A client that is slow or gone misses progress; the work goes on.
		_ = server.ServerFromContext(ctx).SendNotificationToClient(ctx, string(mcp.MethodNotificationProgress),
			map[string]any{"progressToken": token, "progress": step, "message": message})
	}
}
