package github

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/github/function"
)

// Export lists a profile's functions as a file carries them, sound or not.
func Export(ctx context.Context, store *db.DB, profile string) ([]json.RawMessage, error) {
	rows, err := store.Functions(ctx, profile)
	definitions := make([]json.RawMessage, len(rows))
	for i, row := range rows {
		if definitions[i] = json.RawMessage(row.Definition); !json.Valid(definitions[i]) {
			definitions[i], _ = command.Encode(row.Definition) // A string always encodes.
		}
	}
	return definitions, err
}

// Import saves a file's functions in a new profile. They are judged when they
// are used, as stored ones are. One with no name of its own is filed by number,
// so that it can be removed.
func Import(ctx context.Context, call *command.Call, store *db.DB, profile string, definitions []json.RawMessage) error {
	rows, taken := make([]db.Function, len(definitions)), map[string]bool{}
	for i, text := range definitions {
		var named struct{ Name string }
		if json.Unmarshal(text, &named) != nil || function.CheckName(named.Name) != nil || taken[named.Name] {
			named.Name = fmt.Sprintf("#%d", i+1)
		}
		// A credential is not stored, and the function that had one no longer matches its fingerprint.
		rows[i], taken[named.Name] = db.Function{Name: named.Name, Definition: string(call.ScrubJSON(text))}, true
	}
	return store.AddFunctions(ctx, profile, rows, func([]db.Function) error { return nil })
}
