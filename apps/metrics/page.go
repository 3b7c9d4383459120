// Package metrics reads the numbers that apps publish, keeps their history in
// files, and reports it.
package metrics

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/berth/berth/redact"
)

// The limits on what an app publishes.
const (
	MaxPageBytes = 1 << 20
	MaxSeries    = 100
	longestKey   = 160
)

// Value is one number that an app published.
type Value struct {
	Key    string  `json:"k"`
	Number float64 `json:"v"`
}

// Values gathers what an app's endpoints publish, within the limits.
type Values struct {
	// Scrubber keeps the app's secrets out of the keys.
	Scrubber redact.Scrubber

	// own has the first claim on MaxSeries. Client libraries list their many
	// figures on the runtime first, and would crowd it out.
	own, runtime []Value
	omitted      bool
}

// Read adds a page of JSON or of Prometheus text, with prefix before each key.
// A bad page adds nothing. The error completes a sentence about the endpoint,
// and never quotes it.
func (v *Values) Read(body io.Reader, prefix string) error {
	page, err := io.ReadAll(io.LimitReader(body, MaxPageBytes+1))
	switch {
	case err != nil:
		return errors.New("did not finish its answer")
	case len(page) > MaxPageBytes:
		return fmt.Errorf("sent more than %d MiB", MaxPageBytes>>20)
	}
	page = bytes.TrimPrefix(page, []byte("\uFEFF"))
	parse := parseText
	if bytes.HasPrefix(bytes.TrimSpace(page), []byte("{")) {
		parse = parseJSON
	}
	before := *v
	if err := parse(page, func(name string, number float64) { v.add(prefix, name, number) }); err != nil {
		*v = before
		return err
	}
	return nil
}

// add skips NaN and the infinities, which neither JSON nor a chart can hold.
func (v *Values) add(prefix, name string, number float64) {
	list := &v.own
	switch family, _, _ := strings.Cut(name, "_"); family {
	case "go", "process", "nodejs", "python", "jvm", "dotnet", "promhttp":
		list = &v.runtime
	}
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return
	}
	if len(*list) == MaxSeries || len(prefix+name) > longestKey {
		v.omitted = true
		return
	}
	key := strings.Map(printable, v.Scrubber.Text(prefix+name))
	if !slices.ContainsFunc(*list, func(other Value) bool { return other.Key == key }) {
		*list = append(*list, Value{key, number})
	}
}

func printable(r rune) rune {
	if unicode.IsGraphic(r) {
		return r
	}
	return unicode.ReplacementChar
}

// List returns the values, and whether the limits left any out.
func (v *Values) List() (_ []Value, truncated bool) {
	all := slices.Concat(v.own, v.runtime)
	return all[:min(len(all), MaxSeries)], v.omitted || len(all) > MaxSeries
}
