package profiles_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/profiles"
)

func TestImport(t *testing.T) {
	store := db.New(filepath.Join(t.TempDir(), "berth.db"))
	defer store.Close()
	registry := command.NewRegistry(store, nil)
	registry.Add(profiles.New(store).Commands()...)

	for file, want := range map[string]string{
		"\ufeff{\"format\": 1, \"name\": \"bare\"}\r\n":                    `"serverEnabled":true`,
		`{"format": 1, "name": "a", "settings": {"serverEnabeld": false}}`: `unknown field "serverEnabeld"`,
		`{"format": 1, "name": "b"} {"format": 1, "name": "c"}`:            "has more after its profile",
		`{"format": 1, "name": "a/../b"}`:                                  "cannot name a profile",
		`{"format": 1}`:                                                    "cannot name a profile",
		`{"name": "d"}`:                                                    `it has no "format"`,
	} {
		caller := command.Caller{Operator: true, Stdin: strings.NewReader(file)}
		data, failure := registry.Invoke(t.Context(), caller, "import_profile", json.RawMessage(`{"file": "-"}`))
		got := string(data)
		if failure != nil {
			got = failure.Message
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %s; want %s", file, got, want)
		}
	}
}
