package tools

import (
	"context"
	"reflect"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/berth/berth/command"
)

// offer is the tools at one moment.
type offer struct {
	list []Tool
	// commands has each under its name and its alias.
	commands map[string]*command.Command
}

// Reload puts the active profile's tools in force. If they have changed, mcp-go
// tells each client that listens.
func (e *Endpoint) Reload(ctx context.Context) error {
	e.reloading.Lock()
	defer e.reloading.Unlock()
	commands := e.registry.Offered(context.WithoutCancel(ctx), "") // An asker who hangs up must not empty the list.
	list, err := List(commands)
	if old := e.offer.Load(); err != nil || old != nil && reflect.DeepEqual(old.list, list) {
		return err
	}
	next := &offer{list, map[string]*command.Command{}}
	for _, c := range commands {
		next.commands[c.Name] = c
	}
	var served []server.ServerTool
	for _, tool := range list {
		c := next.commands[tool.Name]
		served = append(served, server.ServerTool{Tool: tool.definition(), Handler: handlerOf(c)})
		if c.Alias != "" {
			tool.Name, next.commands[c.Alias] = c.Alias, c
			served = append(served, server.ServerTool{Tool: tool.definition(), Handler: handlerOf(c)})
		}
	}
	e.offer.Store(next)
	e.core.SetTools(served...)
	return nil
}

// offered narrows both what is listed and what can be called.
func (e *Endpoint) offered(ctx context.Context, all []mcp.Tool) []mcp.Tool {
	current, commands := exchangeOf(ctx), e.offer.Load().commands
	return slices.DeleteFunc(slices.Clone(all), func(tool mcp.Tool) bool {
		c := commands[tool.Name]
		return c == nil || current.listing && tool.Name != c.Name ||
			len(current.toolsets) > 0 && !slices.Contains(current.toolsets, c.Toolset)
	})
}
