package command

import (
	"encoding/json"
	"math"
)

func (c *Command) schemaFor(caller Caller) *inputSchema {
	if caller.Operator {
		return c.operatorSchema()
	}
	return c.agentSchema()
}

// check screens and validates arguments, and returns them as the handler is to have them.
func (c *Command) check(caller Caller, raw json.RawMessage) (json.RawMessage, *Error) {
	args, failure := screen(raw)
	if failure != nil {
		return nil, failure
	}
	if len(args) == 0 {
		raw = json.RawMessage("{}")
	}
	// An agent may have moved on since its bridge started, so a remote write
	// never falls back on the folder.
	knowsFolder := caller.Dir != "" && (c.Risk == Read || !caller.Remote)
	schema, changes := c.schemaFor(caller), map[string]any{}
	for _, p := range schema.params {
		value, given := args[p.Name]
		if p.Here && !given && knowsFolder {
			args[p.Name], changes[p.Name] = caller.Dir, caller.Dir
		}
		// JSON Schema takes 200.0 for an integer, as some clients send it; Go does not.
		if number, ok := value.(float64); ok && p.Type == Integer && math.Abs(number) < 1<<53 {
			changes[p.Name] = number
		}
	}
	return withMembers(raw, changes), schema.validate(args)
}
