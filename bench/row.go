package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"
)

// subject is the contender that the others are compared with.
const subject = "berth"

// row is one piece of work, as each contender did it in each turn.
type row struct {
	title, unit string
	targets     []target
	contenders  []string
	samples     map[string][]float64
}

// target bounds berth's figure, or its ratio to another contender's.
type target struct {
	against string
	// inverse takes their figure over berth's, and wants at least bound.
	inverse bool
	bound   float64
}

// atMost wants berth's figure within factor times that of another contender or,
// against the subject itself, within factor.
func atMost(factor float64, against string) target { return target{against, false, factor} }

// fasterBy wants another contender's figure to be at least factor times berth's.
func fasterBy(factor float64, against string) target { return target{against, true, factor} }

func (r *row) add(contender string, value float64) {
	if r.samples[contender] == nil {
		r.contenders = append(r.contenders, contender)
	}
	r.samples[contender] = append(r.samples[contender], value)
}

// time adds how many milliseconds work takes.
func (r *row) time(contender string, work func()) {
	began := time.Now()
	work()
	r.add(contender, milliseconds(time.Since(began)))
}

// timeEach adds the median of several timings, for work too short to time once.
func (r *row) timeEach(contender string, repeats int, work func()) {
	each := row{samples: map[string][]float64{}}
	for range repeats {
		each.time(contender, work)
	}
	r.add(contender, spreadOf(each.samples[contender]).median)
}

func (r *row) print(out io.Writer) {
	fmt.Fprintf(out, "\n%s (%s)\n", r.title, r.unit)
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	defer table.Flush()
	for _, name := range r.contenders {
		fmt.Fprintf(table, "  %s\t%v\t%s\n", name, spreadOf(r.samples[name]), r.verdict(name))
	}
}

// verdict compares turn by turn, since a machine's speed drifts during a run.
func (r *row) verdict(name string) string {
	goal := target{against: name, inverse: true}
	if i := slices.IndexFunc(r.targets, func(t target) bool { return t.against == name }); i >= 0 {
		goal = r.targets[i]
	}
	figures := slices.Clone(r.samples[subject])
	comparison := ""
	if name != subject {
		for turn, theirs := range r.samples[name] {
			if figures[turn] /= theirs; goal.inverse {
				figures[turn] = 1 / figures[turn]
			}
		}
		if comparison = fmt.Sprintf("berth takes %v×", spreadOf(figures)); goal.inverse {
			comparison = fmt.Sprintf("takes %v× berth", spreadOf(figures))
		}
	}
	median := spreadOf(figures).median
	sign, met := "≤", median <= goal.bound
	if goal.inverse {
		sign, met = "≥", median >= goal.bound
	}
	switch {
	case goal.bound == 0:
		return comparison
	case met:
		return fmt.Sprintf("%s\ttarget %s %g: met", comparison, sign, goal.bound)
	}
	return fmt.Sprintf("%s\ttarget %s %g: MISSED", comparison, sign, goal.bound)
}

type spread struct{ low, median, high float64 }

func spreadOf(samples []float64) spread {
	sorted := slices.Sorted(slices.Values(samples))
	last := len(sorted) - 1
	return spread{sorted[last/4], (sorted[last/2] + sorted[(last+1)/2]) / 2, sorted[last-last/4]}
}

func (s spread) String() string {
	digits := decimals(s.median)
	return fmt.Sprintf("%.*f [%.*f–%.*f]", digits, s.median, digits, s.low, digits, s.high)
}

func figure(value float64) string { return fmt.Sprintf("%.*f", decimals(value), value) }

func decimals(value float64) int {
	switch {
	case value >= 100:
		return 0
	case value >= 10:
		return 1
	}
	return 2
}
