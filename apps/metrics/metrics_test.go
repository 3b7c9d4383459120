package metrics_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/berth/berth/apps/metrics"
	"github.com/berth/berth/command"
	"github.com/berth/berth/home"
	"github.com/berth/berth/internal/berthtest"
)

func TestMain(m *testing.M) {
	berthtest.SeedProperties()
	m.Run()
}

func read(page string) (list []metrics.Value, truncated bool, _ error) {
	var values metrics.Values
	err := values.Read(strings.NewReader(page), "")
	list, truncated = values.List()
	return list, truncated, err
}

func everything(string) bool { return true }

// pages maps what an endpoint sends to the values in it.
var pages = map[string]string{
	"": "[]",
	`{"a": {"b": 1.5, "c": [2, true]}, "name": "7", "none": null}`:             "[{a.b 1.5} {a.c.0 2} {a.c.1 1}]",
	"\uFEFF " + `{"skipped": 1, "metrics": {"a": 2}}`:                          "[{a 2}]",
	`{"metrics": 3, "a": 1, "a": 2}`:                                           "[{metrics 3} {a 1}]",
	`{"NaN \" NaN": 1, "a": NaN, "b": -Infinity, "c": 1e999, "\u001b": -1}`:    "[{NaN \" NaN 1} {\uFFFD -1}]",
	"# HELP a x\r\n\r\n a 1e3 1700000000\r\nb NaN\nc -Inf\nd:e{} 2\n# EOF":     "[{a 1000} {d:e 2}]",
	`a {x="} \" #",y="\\",} 1 # {trace="1"} 2`:                                 `[{a{x="} \" #",y="\\"} 1}]`,
	"# TYPE x gauge\n" + `{"my.name",x="1"} 4`:                                 `[{{"my.name",x="1"} 4}]`,
	"go_threads 5\nt_bucket{le=\"+Inf\"} 2\nt_sum 0.5\nt_count 2\ns3_bucket 1": "[{t_sum 0.5} {t_count 2} {s3_bucket 1} {go_threads 5}]",
}

func TestPages(t *testing.T) {
	for page, want := range pages {
		if list, _, err := read(page); err != nil || fmt.Sprint(list) != want {
			t.Errorf("%q: got %v, %v", page, list, err)
		}
	}
	for _, page := range []string{"OK", "a 1\nnot found", "<p> 1", "[1]", "{", `{"a": 1} x`, `a{x="1 2`, "a{ 1", "a-1", "a 1 2 3", "a 1 x", "\x00"} {
		if list, _, err := read(page); err == nil || len(list) > 0 {
			t.Errorf("%q: got %v, %v", page, list, err)
		}
	}
}

func TestAnAppsOwnSeriesComeFirstWithinTheLimit(t *testing.T) {
	var page strings.Builder
	for i := range 3 * metrics.MaxSeries {
		fmt.Fprintf(&page, "nodejs_heap{space=\"%d\"} 1\n", i)
	}
	if list, truncated, _ := read(page.String() + "orders 1"); len(list) != metrics.MaxSeries || list[0].Key != "orders" || !truncated {
		t.Errorf("got %v", list)
	}
	deep := strings.Repeat(`{"":`, 5000) + "1" + strings.Repeat("}", 5000)
	if list, truncated, err := read(`{"deep": ` + deep + `, "a": 1}`); fmt.Sprint(list) != "[{a 1}]" || !truncated {
		t.Errorf("got %v, %v", list, err)
	}
}

func TestWhateverIsReadCanBeStored(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"{", "}", `"`, `\`, `"a":`, "[", "]", ",", " ", "\n", "#", "a", "1", "NaN", "+Inf", "1e999", "\xff", "a 1\n"})
	rapid.Check(t, func(t *rapid.T) {
		list, _, err := read(strings.Join(rapid.SliceOf(pieces).Draw(t, "page"), ""))
		if _, unfit := json.Marshal(list); unfit != nil || err != nil && len(list) > 0 {
			t.Fatalf("got %v, %v", list, err)
		}
	})
}

// fullSample has as many keys as an app may, each padded with filler.
func fullSample(n int, filler string) metrics.Sample {
	sample := metrics.Sample{Time: time.Unix(int64(n), 0), Generation: 1, Usage: &metrics.Usage{CPU: 1.5, Memory: 3 << 20}}
	for i := range metrics.MaxSeries {
		sample.Values = append(sample.Values, metrics.Value{Key: fmt.Sprint(filler, i), Number: float64(n)})
	}
	return sample
}

func TestHistoryIsBoundedAndSurvivesATornLine(t *testing.T) {
	dir := home.Dir(t.TempDir())
	history := metrics.HistoryOf(dir, "w", "../app")
	const samples, hour = 500, 120
	for n := range samples {
		berthtest.Must(t, history.Append(fullSample(n, strings.Repeat("k", 60))))
		if n == samples-5 {
			file, err := os.OpenFile(string(history), os.O_APPEND|os.O_WRONLY, 0)
			berthtest.Must(t, err)
			fmt.Fprint(file, "\n{\"time\":")
			file.Close()
		}
	}
	kept, err := history.Newest(samples)
	berthtest.Must(t, err)
	if len(kept) < hour || len(kept) > samples*2/3 {
		t.Fatalf("%d samples are kept", len(kept))
	}
	for i, sample := range kept {
		if want := samples - len(kept) + i; sample.Time.Unix() != int64(want) {
			t.Fatalf("got %v in place of sample %d", sample.Time, want)
		}
	}
	gone := home.Dir(filepath.Join(string(dir), "deleted"))
	if metrics.HistoryOf(gone, "w", "app").Append(metrics.Sample{}) == nil {
		t.Error("a deleted state folder was made again")
	}
}

func TestTheLargestReportFitsAReply(t *testing.T) {
	app := metrics.App{Name: strings.Repeat("n", 200), Generation: 1}
	for n := range 120 {
		app.Samples = append(app.Samples, fullSample(n, strings.Repeat(`"`, 157)))
	}
	report := metrics.NewReport("w", []metrics.App{app, app, app, app, app}, everything)
	data, err := command.Encode(report)
	berthtest.Must(t, err)
	last := report.Series[len(report.Series)-1]
	if len(data) >= command.MaxReplyBytes || !report.Truncated || last.Key != metrics.MemoryKey || report.Summary[1].Value != "15 MiB" {
		t.Errorf("got %d bytes, ending in %s, with %v", len(data), last.Key, report.Summary)
	}
}

func TestUnitsAndSparklines(t *testing.T) {
	app := metrics.App{Name: "web"}
	for _, n := range []float64{-1, 0, 1} {
		app.Samples = append(app.Samples, metrics.Sample{Values: []metrics.Value{
			{Key: "wide", Number: n * math.MaxFloat64}, {Key: "items", Number: 1234567}, {Key: "latencyMs", Number: 12.345},
			{Key: `wait_seconds_sum{a="b"}`, Number: n / 4}, {Key: "heap.bytes", Number: 1536}, {Key: metrics.CPUKey, Number: 1},
		}})
	}
	var view command.View
	metrics.Show(&view, metrics.NewReport("w", []metrics.App{app}, everything))
	var got []string
	for _, row := range view.Blocks[0].Rows {
		got = append(got, row[2].Value+" "+row[5].Value)
	}
	if want := "1.8e+308 ▁▅█, 1234567 ▁▁▁, 12.3 ms ▁▁▁, 250 ms ▁▅█, 1.5 KiB ▁▁▁"; strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
}
