package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/berth/berth/command"
)

// The targets: milliseconds that a door may add to a read, and how many times
// slower the large state may be.
const (
	httpLimit, shellLimit, bridgeLimit = 1, 5, 1
	flatLimit, linearLimit             = 1.5, 10
	// megabyte is the size from which a reply is set aside. berth's stay just under 1 MiB.
	megabyte = 512 << 10
)

// finding is a figure that has a target.
type finding struct {
	what  string
	turns []float64
	limit float64
}

func (f finding) median() float64 { return spreadOf(f.turns).median }

// mark is empty if the target is met, "!" if it is missed, and "?" if the miss is
// within the noise: by a sign test, too many turns met the target.
func (f finding) mark() string {
	n := float64(len(f.turns))
	lowest := slices.Sorted(slices.Values(f.turns))[max(0, int(n/2-math.Sqrt(n)))]
	switch {
	case f.median() <= f.limit:
		return ""
	case lowest <= f.limit:
		return "?"
	}
	return "!"
}

func (t *timing) median(at place) float64 {
	return spreadOf(t.byTurn(at, at, func(s, _ sample) float64 { return s.took })).median
}

// byTurn compares two places turn by turn, since a machine's speed drifts.
func (t *timing) byTurn(one, other place, compare func(one, other sample) float64) (figures []float64) {
	for turn, s := range t.samples[one] {
		figures = append(figures, compare(s, t.samples[other][turn]))
	}
	return figures
}

// overheads are what each door adds to a read's handler, in the order of the doors.
func (t *timing) overheads(size string) (findings []finding) {
	if t.command.Risk != command.Read || t.picture || t.replyBytes[size] >= megabyte {
		return nil
	}
	at := func(d door) place { return place{size, d} }
	add := func(d, beside door, limit float64, compare func(one, other sample) float64) {
		findings = append(findings, finding{fmt.Sprintf("%s adds (%s)", d, size), t.byTurn(at(d), at(beside), compare), limit})
	}
	add(shellDoor, shellDoor, shellLimit, func(s, _ sample) float64 { return s.took - s.version - s.handler })
	if t.command.Audience != command.Anyone {
		return findings
	}
	for _, d := range []door{restDoor, mcpDoor} {
		add(d, d, httpLimit, func(s, _ sample) float64 { return s.took - s.handler })
	}
	add(stdioDoor, mcpDoor, bridgeLimit, func(stdio, mcp sample) float64 { return stdio.took - mcp.took })
	return findings
}

// growth is large over small: at the shell, and then through the server's doors together.
func (t *timing) growth() (findings []finding) {
	limit, ratios := flatLimit, map[bool][]float64{}
	if t.grows {
		limit = linearLimit
	}
	for _, d := range doorsOf(t.command) {
		turns := t.byTurn(place{large().name, d}, place{small().name, d}, func(large, small sample) float64 { return large.took / small.took })
		ratios[d == shellDoor] = append(ratios[d == shellDoor], turns...)
	}
	findings = []finding{{"large/small at the shell", ratios[true], limit}, {"large/small in the server", ratios[false], limit}}
	return slices.DeleteFunc(findings, func(f finding) bool { return f.turns == nil })
}

// sweepReport prints in fixed columns, so that each entry's line can come as it ends.
type sweepReport struct {
	out     io.Writer
	sizes   []string
	timings []*timing
}

func (r *sweepReport) printLine(name string, groups ...[]string) {
	line := fmt.Appendf(nil, "%-26s", name)
	for _, cells := range groups {
		columns := make([]string, len(allDoors()))
		copy(columns, cells)
		line = append(line, " |"...)
		for _, cell := range columns {
			line = fmt.Appendf(line, "%8s", cell)
		}
	}
	fmt.Fprintln(r.out, strings.TrimRight(string(line), " "))
}

func (r *sweepReport) printColumns(more ...[]string) {
	var names []string
	for _, d := range allDoors() {
		names = append(names, string(d))
	}
	var sizes, doors [][]string
	for _, size := range r.sizes {
		sizes, doors = append(sizes, []string{size}), append(doors, names)
	}
	r.printLine("", sizes...)
	r.printLine("", append(doors, more...)...)
}

func (r *sweepReport) printHeading() {
	fmt.Fprintf(r.out, "\nEvery command (ms), and large/small at the shell and in the server (≤ %g; what grows ≤ %d)\n", flatLimit, linearLimit)
	fmt.Fprintln(r.out, "! marks a miss, and ? one that is within the noise.")
	r.printTimingColumns()
}

func (r *sweepReport) printTimingColumns() {
	r.printColumns([]string{"turns", "limit", "shell ", "server "})
}

func (r *sweepReport) add(t *timing) {
	r.timings = append(r.timings, t)
	r.printTiming(t)
}

func (r *sweepReport) printTiming(t *timing) {
	var groups [][]string
	for _, size := range r.sizes {
		var cells []string
		for _, d := range doorsOf(t.command) {
			cells = append(cells, figure(t.median(place{size, d})))
		}
		groups = append(groups, cells)
	}
	last := []string{fmt.Sprint(len(t.samples[place{small().name, shellDoor}]))}
	if growth := t.growth(); len(growth) > 0 {
		last = slices.Concat(last, []string{fmt.Sprint(growth[0].limit)}, cellsOf(growth))
	}
	r.printLine(t.name, append(groups, last)...)
}

func cellsOf(findings []finding) (cells []string) {
	for _, f := range findings {
		cells = append(cells, fmt.Sprintf("%s%1s", figure(f.median()), f.mark()))
	}
	return cells
}

func (r *sweepReport) printVerdicts() {
	r.printOverheads()
	r.printSlowest()
	r.printMisses("Missed", "!")
	r.printMisses("Over the target, but within the noise; -only with more -runs decides", "?")
}

func (r *sweepReport) printOverheads() {
	fmt.Fprintf(r.out, "\nWhat a door adds to a read's handler (ms): the shell beyond --version ≤ %d, REST and MCP ≤ %d, stdio beyond MCP ≤ %d\n",
		shellLimit, httpLimit, bridgeLimit)
	r.printColumns([]string{"reply kB"})
	for _, t := range r.timings {
		if t.command.Risk != command.Read {
			continue
		}
		var groups [][]string
		var sizes []string
		for _, size := range r.sizes {
			cells := cellsOf(t.overheads(size))
			if cells == nil {
				cells = []string{"aside "}
			}
			groups, sizes = append(groups, cells), append(sizes, fmt.Sprintf("%.1f", float64(t.replyBytes[size])/1000))
		}
		r.printLine(t.name, append(groups, sizes)...)
	}
}

func (r *sweepReport) printSlowest() {
	slowest := func(t *timing) (ms float64) {
		for at := range t.samples {
			ms = max(ms, t.median(at))
		}
		return ms
	}
	sorted := slices.SortedFunc(slices.Values(r.timings), func(a, b *timing) int { return cmp.Compare(slowest(b), slowest(a)) })
	fmt.Fprintln(r.out, "\nThe ten slowest (ms)")
	r.printTimingColumns()
	for _, t := range sorted[:min(10, len(sorted))] {
		r.printTiming(t)
	}
}

func (r *sweepReport) printMisses(title, mark string) {
	fmt.Fprintf(r.out, "\n%s:\n", title)
	count := 0
	for _, t := range r.timings {
		var findings []finding
		for _, size := range r.sizes {
			findings = append(findings, t.overheads(size)...)
		}
		var misses []string
		for _, f := range append(findings, t.growth()...) {
			if f.mark() == mark {
				misses = append(misses, fmt.Sprintf("%s %s > %g", f.what, figure(f.median()), f.limit))
			}
		}
		if count += len(misses); misses != nil {
			fmt.Fprintf(r.out, "  %-26s %s\n", t.name, strings.Join(misses, "; "))
		}
	}
	fmt.Fprintf(r.out, "  %d in all\n", count)
}
