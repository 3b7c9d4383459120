package metrics

import (
	"math"
	"strings"

	"github.com/berth/berth/command"
)

// Show gives each series a row, with a sparkline.
func Show(v *command.View, r Report) {
	if len(r.Series) == 0 {
		v.Say("No metrics to show. An app has them once it has been ready, and --grep goes by key.")
	} else {
		v.Table("APP", "METRIC", "LAST", "MIN", "MAX", "HISTORY")
	}
	for _, s := range r.Series {
		lowest, highest := s.bounds()
		v.Row(command.Label.Of(s.Application), command.Plain.Of(s.Title), command.Strong.Of(format(s.last().Value, s.Unit)),
			command.Faint.Of(format(lowest, s.Unit)), command.Faint.Of(format(highest, s.Unit)), command.Good.Of(s.sparkline()))
	}
	for _, problem := range r.Problems {
		v.Line(command.Bad.Of(problem.Application + ": " + problem.Message))
	}
	if r.Truncated {
		v.Aside(command.Faint.Of("Some series or points are left out."))
	}
}

// sparkline spans the series' own range, so that small changes show.
func (s Series) sparkline() string {
	bars := []rune("▁▂▃▄▅▆▇█")
	lowest, highest := s.bounds()
	span := highest/2 - lowest/2 // The whole of it might be infinite.
	var line strings.Builder
	for _, point := range s.Points {
		height := 0.0
		if span > 0 {
			height = (point.Value/2 - lowest/2) / span
		}
		line.WriteRune(bars[int(math.Round(height*float64(len(bars)-1)))])
	}
	return line.String()
}
