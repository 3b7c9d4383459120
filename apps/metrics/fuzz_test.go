package metrics_test

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/apps/metrics"
	"github.com/berth/berth/redact"
)

func FuzzMetricsPage(f *testing.F) {
	for page := range pages {
		f.Add(page, 1.5)
	}
	for _, page := range []string{`a{token="§"} 1`, `{"§": [1]}`, "§", `{"a": §}`, "} \" # \\\n"} {
		f.Add(page, -1e-300)
	}
	f.Fuzz(func(t *testing.T, page string, number float64) {
		const secret = "hunter2"
		page = strings.ReplaceAll(page, "§", secret)
		values := metrics.Values{Scrubber: redact.New(secret)}
		err := values.Read(strings.NewReader(page), "")
		list, _ := values.List()
		if err != nil && len(list) > 0 || len(list) > metrics.MaxSeries || strings.Contains(fmt.Sprint(list, err), secret) {
			t.Fatalf("%q gives %v, %v", page, list, err)
		}
		var stored []metrics.Value
		if encoded, _ := json.Marshal(list); json.Unmarshal(encoded, &stored) != nil || !reflect.DeepEqual(stored, list) {
			t.Fatalf("%v is stored as %v", list, stored)
		}
		for i, value := range list {
			if !isPrintable(value.Key) || slices.ContainsFunc(list[:i], func(other metrics.Value) bool { return other.Key == value.Key }) {
				t.Fatalf("%q is unprintable, or comes twice", value.Key)
			}
		}
		checkAgainstJSON(t, page)
		checkAsLabel(t, page, number)
	})
}

func isPrintable(key string) bool {
	return utf8.ValidString(key) && !strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsGraphic(r) })
}

func isKeptAsItIs(key string) bool {
	return len(key) < 150 && isPrintable(key) && redact.New().Text(key) == key
}

func checkAgainstJSON(t *testing.T, page string) {
	var root map[string]any
	if json.Unmarshal([]byte(page), &root) != nil || root == nil {
		return
	}
	// Written again, no key repeats, and a "metrics" of its own is like any other.
	encoded, _ := json.Marshal(map[string]any{"metrics": root})
	_, _, err := read(page)
	list, truncated, _ := read(string(encoded))
	if err != nil {
		t.Fatalf("%q is valid, but gives %v", page, err)
	}
	want := map[string][]float64{}
	flatten(root, nil, want)
	for key := range want {
		if truncated || !isKeptAsItIs(key) {
			return
		}
	}
	if len(list) != len(want) || slices.ContainsFunc(list, func(v metrics.Value) bool { return !slices.Contains(want[v.Key], v.Number) }) {
		t.Fatalf("%s gives %v, want %v", encoded, list, want)
	}
}

func flatten(value any, path []string, into map[string][]float64) {
	switch key := strings.Join(path, "."); value := value.(type) {
	case float64:
		into[key] = append(into[key], value)
	case bool:
		into[key] = append(into[key], map[bool]float64{true: 1}[value])
	case []any:
		for i, item := range value {
			flatten(item, append(path, strconv.Itoa(i)), into)
		}
	case map[string]any:
		for name, member := range value {
			flatten(member, append(path, name), into)
		}
	}
}

// checkAsLabel writes text as a label's value, the way that the format prescribes.
func checkAsLabel(t *testing.T, text string, number float64) {
	key := `a{x="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text) + `"}`
	page := fmt.Sprintf("%s %g 1700000000 # {trace=\"1\"} 2\nlast 1\n", key, number)
	list, _, err := read(page)
	want := []metrics.Value{{Key: key, Number: number}, {Key: "last", Number: 1}}
	if math.IsNaN(number) || math.IsInf(number, 0) {
		want = want[1:]
	}
	if err != nil && len(page) <= metrics.MaxPageBytes || isKeptAsItIs(key) && !slices.Equal(list, want) {
		t.Fatalf("%q gives %v, %v", page, list, err)
	}
}
