package redact_test

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/redact"
)

// TestMain fixes the seed of the property tests; -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// The cases are model-labelled.
func TestCases(t *testing.T) {
	data, err := os.ReadFile("testdata/cases.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Input       json.RawMessage
		MustVanish  string
		MustSurvive bool
	}
	if err := json.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		got := redact.New().JSON(c.Input)
		if !json.Valid(got) || c.MustSurvive && string(got) != string(c.Input) ||
			!c.MustSurvive && strings.Contains(string(got), c.MustVanish) {
			t.Errorf("JSON(%s) = %s", c.Input, got)
		}
	}
}
