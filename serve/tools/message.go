package tools

import (
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"
)

// Message is as much of a JSON-RPC message as it takes to route it.
type Message struct {
	// ID is nil in a notification.
	ID     json.RawMessage `json:"id"`
	Method mcp.MCPMethod   `json:"method"`
	Params struct {
		Name      string          `json:"name"`
		RequestID json.RawMessage `json:"requestId"`
		// Notifications is what a subscription asks for, or was granted.
		Notifications mcp.SubscriptionFilter `json:"notifications"`
		Meta          struct {
			// Revision is set from revision 2026-07-28 on.
			Revision string `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
	} `json:"params"`
}

// Peek reads a message. With an error, it still returns the members that were
// of the right type.
func Peek(text []byte) (message Message, err error) {
	err = json.Unmarshal(text, &message)
	return message, err
}

// Tool is the name of the tool that the message calls, if it calls one.
func (m Message) Tool() string {
	if m.Method != mcp.MethodToolsCall {
		return ""
	}
	return m.Params.Name
}

// Cancels reports whether the message cancels the request Params.RequestID.
func (m Message) Cancels() bool { return m.ID == nil && m.Method == mcp.MethodNotificationCancelled }
