package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/redact"
)

const (
	longestField = 200
	// deepest keeps one page's event from breaking the parser of whoever lists it.
	deepest = 16
)

// posted is what a page sends. Its workspaceId is not read: the key decides.
type posted struct {
	Kind    string          `json:"kind"`
	Source  string          `json:"source"`
	Action  string          `json:"action"`
	Outcome string          `json:"outcome"`
	Details json.RawMessage `json:"details"`
}

// parse makes a scrubbed event of a body. Whatever kind the page gives it, it
// is an audit event, and so cannot pass for a command or a crash.
func parse(body []byte, key string) (db.Event, error) {
	var p posted
	err := json.Unmarshal(bytes.ToValidUTF8(body, []byte("\uFFFD")), &p)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return db.Event{}, invalid("%q must be a string", wrong.Field)
	}
	if len(p.Details) == 0 || string(p.Details) == "null" {
		p.Details = json.RawMessage("{}")
	}
	switch {
	case err != nil:
		return db.Event{}, invalid("the body is not a JSON object")
	case p.Action == "":
		return db.Event{}, invalid(`the event has no "action"`)
	case p.Details[0] != '{':
		return db.Event{}, invalid(`"details" must be an object`)
	case depth(p.Details) > deepest:
		return db.Event{}, invalid(`"details" nests more than %d deep`, deepest)
	}

	var about struct{ Application string }
	_ = json.Unmarshal(p.Details, &about) // A name that is no string names no app.
	scrubber := redact.New(key)
	field := func(text string) string { return command.Clip(scrubber.Text(text), longestField) }
	return db.Event{
		Kind: db.AuditEvent, Category: field(p.Kind), Application: field(about.Application),
		Source: field(cmp.Or(p.Source, "browser")), Action: field(p.Action), Outcome: field(p.Outcome),
		Details: string(scrubber.JSON(p.Details)),
	}, nil
}

func depth(valid json.RawMessage) (most int) {
	tokens := json.NewDecoder(bytes.NewReader(valid))
	tokens.UseNumber() // Else one that no float64 holds would end the count.
	for now := 0; ; most = max(most, now) {
		switch token, err := tokens.Token(); {
		case err != nil:
			return most
		case token == json.Delim('{'), token == json.Delim('['):
			now++
		case token == json.Delim('}'), token == json.Delim(']'):
			now--
		}
	}
}

func invalid(format string, args ...any) *command.Error {
	return command.Errorf(command.InvalidArguments, format, args...)
}
