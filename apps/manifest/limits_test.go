package manifest_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/textfile"
	"github.com/berth/berth/command"
)

// numbered repeats a format with the numbers below count.
func numbered(format string, count int) string {
	var out strings.Builder
	for i := range count {
		fmt.Fprintf(&out, format, i)
	}
	return out.String()
}

func fill(piece string) string { return strings.Repeat(piece, (textfile.MaxBytes-200)/len(piece)) }

func TestHostileFilesGetASmallReport(t *testing.T) {
	entries := func(format string, count int) string {
		return `{"name": "shop", "applications": [` + numbered(format, count) + `{"name": "z", "command": "run"}]}`
	}
	tests := map[string]struct{ text, want string }{
		"nested arrays":     {fill("["), "limit of 20000 opening brackets"},
		"nested objects":    {fill(`{"a":`), "limit of 20000 opening brackets"},
		"unknown keys":      {`{"name": "shop",` + numbered(`"%x":1,`, 100_000) + "}", "is not a known key"},
		"nested subshells":  {process(`"command": "` + fill("$(") + `"`), "shell syntax"},
		"long assignment":   {process(`"command": "` + fill("A") + `=1 run"`), "a leading NAME=value"},
		"long variable":     {process(`"ports": [{"variable": "` + fill("A") + `"}]`), "is over 200 characters"},
		"long pattern":      {process(`"readyLog": "` + fill(`\\pL`) + `"`), "is over 1000 characters"},
		"long dependency":   {entries(`{"name": "%d", "command": "run", "dependsOn": "`+strings.Repeat("e\u0301", 1500)+`"},`, 199), "no entry is named"},
		"many dependencies": {entries(`{"name": "`+strings.Repeat("e\u0301", 90)+`%d", "command": "run", "dependsOn": [`+strings.Repeat(`"z",`, 30)+`]},`, 199), ""},
		"many entries":      {entries(`{"name": "%d", "command": "run"},`, 200), "limit of 200 entries"},
		"many ports":        {process(`"ports": [` + strings.Repeat("{},", 33) + "]"), "limit of 32 ports"},
		"many env files":    {process(`"environmentFiles": [` + strings.Repeat(`"a",`, 33) + "]"), "limit of 32 env files"},
	}
	for name, test := range tests {
		m, report := manifest.Parse(nowhere, test.text)
		encoded, _ := json.Marshal(report)
		if len(encoded) > command.MaxReplyBytes/2 || !strings.Contains(string(encoded), test.want) || test.want == "" && m == nil {
			t.Errorf("%s: want %q; got %d bytes: %.300s", name, test.want, len(encoded), encoded)
		}
	}
}
