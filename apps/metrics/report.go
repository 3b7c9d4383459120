package metrics

import (
	"cmp"
	"slices"
	"time"
)

// The keys of the series that berth measures itself.
const (
	CPUKey    = "berth.cpu"
	MemoryKey = "berth.memory"
)

const (
	// These keep a report well within the limit on a reply.
	mostReportedSeries = 300
	mostReportedPoints = 5000

	mostCards = 8
)

// Report is the metrics of one app, or of a workspace's.
type Report struct {
	WorkspaceID string    `json:"workspaceId"`
	Summary     []Card    `json:"summary"`
	Series      []Series  `json:"series"`
	Problems    []Problem `json:"problems"`
	// Truncated says that series, or the oldest points, were left out.
	Truncated bool `json:"truncated"`
}

// Card is a figure to see at a glance, as text.
type Card struct {
	Label string `json:"label"`
	Value string `json:"value"`
	Hint  string `json:"hint"`
}

// Series is one metric of one app.
type Series struct {
	Application string `json:"application"`
	Key         string `json:"key"`
	Title       string `json:"title"`
	// Unit is percent, bytes, seconds, milliseconds or empty.
	Unit   string  `json:"unit"`
	Points []Point `json:"points"`
}

// Point is a series at one moment.
type Point struct {
	Timestamp time.Time `json:"timestamp"`
	Value     float64   `json:"value"`
}

// Problem says why an app's endpoint gave nothing when it was last pulled.
type Problem struct {
	Application string `json:"application"`
	Message     string `json:"message"`
}

// App is an app with its samples, the oldest first.
type App struct {
	Name string
	// Generation is that of its launch while it is up, and otherwise 0.
	Generation int64
	Samples    []Sample
}

// Current is the last sample of the launch that is up, and otherwise empty.
func (a App) Current() Sample {
	if n := len(a.Samples); n > 0 && a.Samples[n-1].Generation == a.Generation {
		return a.Samples[n-1]
	}
	return Sample{}
}

// NewReport reports the series whose keys are wanted.
func NewReport(workspaceID string, apps []App, wanted func(key string) bool) Report {
	r := Report{WorkspaceID: workspaceID, Summary: []Card{}, Series: []Series{}, Problems: []Problem{}}
	room := mostReportedSeries - 2*len(apps) // Every app keeps its CPU and memory.
	for _, app := range apps {
		published := 0
		for _, series := range app.series() {
			measured := series.Key == CPUKey || series.Key == MemoryKey
			switch {
			case !wanted(series.Key):
			case measured:
				r.Series = append(r.Series, series)
			case room > 0 && published < MaxSeries:
				r.Series, room, published = append(r.Series, series), room-1, published+1
			default:
				r.Truncated = true
			}
		}
		for _, message := range app.Current().Problems {
			r.Problems = append(r.Problems, Problem{app.Name, message})
		}
		r.Truncated = r.Truncated || app.Current().Truncated
	}
	for i, series := range r.Series {
		if excess := len(series.Points) - max(mostReportedPoints/len(r.Series), 1); excess > 0 {
			r.Series[i].Points, r.Truncated = series.Points[excess:], true
		}
	}
	if len(apps) == 1 {
		r.summariseApp(apps[0])
	} else {
		r.summariseWorkspace(apps)
	}
	return r
}

// series lists CPU and memory, and then the keys as the newest samples order them.
func (a App) series() []Series {
	all := []Series{{Key: CPUKey, Title: "CPU", Unit: percent}, {Key: MemoryKey, Title: "Memory", Unit: byteCount}}
	const firstPublished = 2
	index := map[string]int{CPUKey: 0, MemoryKey: 1}
	for _, sample := range slices.Backward(a.Samples) {
		add := func(i int, value float64) { all[i].Points = append(all[i].Points, Point{sample.Time, value}) }
		if sample.Usage != nil {
			add(index[CPUKey], sample.Usage.CPU)
			add(index[MemoryKey], float64(sample.Usage.Memory))
		}
		for _, value := range sample.Values {
			if _, known := index[value.Key]; !known {
				index[value.Key] = len(all)
				all = append(all, Series{Key: value.Key, Title: value.Key, Unit: unitOf(value.Key)})
			}
			if i := index[value.Key]; i >= firstPublished {
				add(i, value.Number)
			}
		}
	}
	for i := range all {
		all[i].Application = a.Name
		slices.Reverse(all[i].Points)
	}
	return slices.DeleteFunc(all, func(s Series) bool { return len(s.Points) == 0 })
}

func (r *Report) summariseApp(app App) {
	for _, series := range r.Series[:min(len(r.Series), mostCards)] {
		_, highest := series.bounds()
		card := Card{series.Title, format(series.last().Value, series.Unit), "peak " + format(highest, series.Unit)}
		if !series.last().Timestamp.Equal(app.Current().Time) {
			card.Hint = "last known; " + card.Hint
		}
		r.Summary = append(r.Summary, card)
	}
}

func (r *Report) summariseWorkspace(apps []App) {
	var total Usage
	for _, app := range apps {
		if usage := app.Current().Usage; usage != nil {
			total.CPU, total.Memory = total.CPU+usage.CPU, total.Memory+usage.Memory
		}
	}
	if total != (Usage{}) {
		const hint = "of all running apps"
		r.Summary = []Card{{"CPU", format(total.CPU, percent), hint}, {"Memory", format(float64(total.Memory), byteCount), hint}}
	}
}

func (s Series) last() Point { return s.Points[len(s.Points)-1] }

func (s Series) bounds() (lowest, highest float64) {
	byValue := func(a, b Point) int { return cmp.Compare(a.Value, b.Value) }
	return slices.MinFunc(s.Points, byValue).Value, slices.MaxFunc(s.Points, byValue).Value
}
