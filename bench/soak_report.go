package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"text/tabwriter"
)

// outcome is one way in which a kind of request ended.
type outcome struct {
	kind, result string
	fault        bool
}

// tally counts the replies of all clients.
type tally struct {
	mu       sync.Mutex
	counts   map[outcome]int
	examples map[outcome]string
	// filled says of each burst whether it met a full queue.
	filled map[int]bool
}

func newTally() *tally {
	return &tally{counts: map[outcome]int{}, examples: map[outcome]string{}, filled: map[int]bool{}}
}

// count takes a refusal for a fault unless it is documented. A database's error is
// one wherever it shows, even inside a success.
func (t *tally) count(kind string, r reply, documented bool) {
	o, text := outcome{kind: kind, result: "ok"}, r.data
	if r.failure != nil {
		o.result, o.fault, text = string(r.failure.Code), !documented, fmt.Appendf(nil, "%s %s", r.failure.Message, r.data)
	}
	for _, sign := range []string{"SQLITE_", "database is locked", "sql: ", "constraint failed"} {
		if i := bytes.Index(text, []byte(sign)); i >= 0 {
			o.result, o.fault, text = "database error", true, text[max(0, i-100):]
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts[o]++; o.fault {
		t.examples[o] = fmt.Sprintf("%.400s", text)
	}
}

func (t *tally) noteBurst(number int, refused bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.filled[number] = t.filled[number] || refused
}

func (t *tally) print(out io.Writer) (faults error) {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	byName := func(a, b outcome) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.result, b.result)) }
	for _, o := range slices.SortedFunc(maps.Keys(t.counts), byName) {
		verdict := ""
		if o.fault {
			verdict, faults = "FAULT", errors.Join(faults, fmt.Errorf("%s gave %s, as in: %s", o.kind, o.result, t.examples[o]))
		}
		fmt.Fprintf(table, "  %s\t%s\t%d\t%s\n", o.kind, o.result, t.counts[o], verdict)
	}
	table.Flush()
	filled := len(slices.DeleteFunc(slices.Collect(maps.Values(t.filled)), func(full bool) bool { return !full }))
	fmt.Fprintf(out, "  The queue filled in %d of %d bursts.\n", filled, len(t.filled))
	if filled == 0 {
		faults = errors.Join(faults, fmt.Errorf("the queue never filled; a burst comes every %v", burstPause))
	}
	return faults
}

// flatGrowth is by how much, beyond its slack, a figure may rise and still be flat.
const flatGrowth = 1.1

// printFlatness compares the load's last quarter with its second, by which caches and pools are warm.
// It goes by the lower quartile: a burst's connections stay open about half of the time, so a median would jump.
func printFlatness(out io.Writer, fresh gauge, during []gauge, after gauge) (faults error) {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	defer table.Flush()
	fmt.Fprintf(table, "\n  \tfresh\tsecond quarter\tlast quarter\tidle after\tflat: within %g× and\n", flatGrowth)
	for _, m := range []struct {
		name  string
		slack float64
		of    func(gauge) float64
	}{
		{"server's private MiB", 2, func(g gauge) float64 { return g.server.memory }},
		{"server's open files", 10, func(g gauge) float64 { return g.server.files }},
		{"server's threads", 4, func(g gauge) float64 { return g.server.threads }},
		{"server's goroutines", 20, func(g gauge) float64 { return g.server.goroutines }},
		{"supervisors' private MiB", 2, func(g gauge) float64 { return g.supervisors.memory }},
		{"supervisors' open files", 4, func(g gauge) float64 { return g.supervisors.files }},
		{"supervisors' threads", 4, func(g gauge) float64 { return g.supervisors.threads }},
	} {
		var figures []float64
		for _, g := range during {
			figures = append(figures, m.of(g))
		}
		n, verdict := len(figures), "met"
		early, late := spreadOf(figures[n/4:n/2+1]), spreadOf(figures[n*3/4:])
		if late.low > early.low*flatGrowth+m.slack {
			verdict, faults = "MISSED", errors.Join(faults, fmt.Errorf("the %s rose from %v to %v", m.name, early, late))
		}
		fmt.Fprintf(table, "  %s\t%s\t%v\t%v\t%s\t%g more: %s\n", m.name, figure(m.of(fresh)), early, late, figure(m.of(after)), m.slack, verdict)
	}
	return faults
}

// checkIdle finds what the load left behind. While it lasts, its own requests would hide a slow leak.
func checkIdle(fresh, after gauge) (faults error) {
	const slack = 10
	for _, m := range []struct {
		name          string
		figure, limit float64
	}{
		{"server's private MiB", max(fresh.server.memory, after.server.memory), idleLimitMiB},
		{"server's open files", after.server.files, fresh.server.files + slack},
		{"server's goroutines", after.server.goroutines, fresh.server.goroutines + slack},
		// Each may have come to keep a second connection to the database.
		{"supervisors' open files", after.supervisors.files, fresh.supervisors.files*flatGrowth + slack},
	} {
		if m.figure > m.limit {
			faults = errors.Join(faults, fmt.Errorf("when idle, the %s are %s, which is over %s", m.name, figure(m.figure), figure(m.limit)))
		}
	}
	return faults
}
