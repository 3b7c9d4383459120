package supervisor

import (
	"context"
	"fmt"
	"io"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/metrics"
	"github.com/berth/berth/apps/probe"
	"github.com/berth/berth/apps/proc"
	"github.com/berth/berth/redact"
)

const (
	sampleInterval = 30 * time.Second
	// firstSampleDelay follows the last app to become ready, so that no start waits for a sample.
	firstSampleDelay = 500 * time.Millisecond
	// shortestSpan is the least time between samples over which CPU ticks make a true share.
	shortestSpan = time.Second
	pullPatience = 3 * time.Second
	// headStart has quick endpoints pulled in turn, which takes little memory,
	// and slow ones side by side.
	headStart = 25 * time.Millisecond
)

// meter samples one launch that is ready. It has no goroutine or timer of its own.
type meter struct {
	run     *run
	subject probe.Subject
	secrets []string
	// ctx ends with the launch.
	ctx   context.Context
	first sync.Once

	containerPID int
	// cpu is the time that the launch had used at cpuAt.
	cpu   time.Duration
	cpuAt time.Time
}

// startMeter needs mu.
func (r *run) startMeter(m *meter) {
	r.meter = m
	r.supervisor.firstSamples.Reset(firstSampleDelay)
}

// measure samples every app at each interval, and each new launch soon.
func (s *supervisor) measure(ctx context.Context) {
	ticker := time.NewTicker(sampleInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			s.sample(nil, (*meter).sampleAgain)
		case <-s.firstSamples.C:
			s.sample(nil, (*meter).sampleOnce)
		}
		if ctx.Err() == nil {
			// Left to itself, the runtime would wake again for this. Pools take two collections to empty.
			runtime.GC()
			debug.FreeOSMemory()
		}
	}
}

// sample does a round over the named apps, or all, that are up.
func (s *supervisor) sample(names []string, take func(m *meter, round time.Time)) {
	var meters []*meter
	s.locked(func() {
		for name, a := range s.apps {
			if a.State.Up() && (len(names) == 0 || slices.Contains(names, name)) {
				meters = append(meters, a.run.meter)
			}
		}
	})
	var taking sync.WaitGroup
	defer taking.Wait()
	round := time.Now()
	for _, m := range meters {
		done := make(chan struct{})
		taking.Go(func() {
			defer close(done)
			take(m, round)
		})
		select {
		case <-done:
		case <-time.After(headStart):
		}
	}
}

// sampleOnce returns when the launch has had its first sample.
func (m *meter) sampleOnce(round time.Time) { m.first.Do(func() { m.take(round) }) }

// sampleAgain is measure's alone, so that no two samples of a launch overlap.
func (m *meter) sampleAgain(round time.Time) {
	if m.sampleOnce(round); round.Sub(m.cpuAt) > shortestSpan {
		m.take(round)
	}
}

func (m *meter) take(round time.Time) {
	r := m.run
	sample := metrics.Sample{Time: time.Now().UTC().Truncate(time.Millisecond), Generation: r.generation, Usage: m.usage(round)}
	m.pull(&sample)
	if m.ctx.Err() == nil { // An app that is stopping has no fault in not answering.
		// On a full disk, a report would be made every time, and lost too.
		_ = metrics.HistoryOf(r.supervisor.home, r.stack.Workspace.ID, r.entry.Name).Append(sample)
	}
}

func (m *meter) usage(round time.Time) *metrics.Usage {
	used, seen := proc.UsageOf(m.pids(round), m.subject.Run)
	now := time.Now()
	// The sum falls when a process leaves with no parent in the family to inherit its time.
	share := max(used.CPU-m.cpu, 0).Seconds() / now.Sub(m.cpuAt).Seconds()
	if m.cpuAt = now; !seen {
		return nil
	}
	m.cpu = used.CPU
	return &metrics.Usage{CPU: math.Round(share*1000) / 10, Memory: used.Resident}
}

func (m *meter) pids(round time.Time) []int {
	c := m.run.container
	if c == nil {
		return m.subject.Family.PIDsSince(round)
	}
	if m.containerPID == 0 {
		m.containerPID = c.PID(m.ctx)
	}
	return proc.ContainerPIDs(m.containerPID, c.ID())
}

func (m *meter) pull(sample *metrics.Sample) {
	ports := m.run.entry.Ports
	several := len(slices.DeleteFunc(slices.Clone(ports), func(p manifest.Port) bool { return p.Metrics == "" })) > 1
	values := metrics.Values{Scrubber: redact.New(m.secrets...)}
	for i, port := range ports {
		if port.Metrics == "" {
			continue
		}
		var prefix string
		if several {
			prefix = fmt.Sprintf("%d.", i+1)
			if port.Variable != "" {
				prefix = port.Variable + "."
			}
		}
		ctx, cancel := context.WithTimeout(m.ctx, pullPatience)
		err := m.subject.Fetch(ctx, i, port.Metrics, func(body io.Reader) error { return values.Read(body, prefix) })
		if err != nil && ctx.Err() != nil {
			err = fmt.Errorf("did not answer within %v", pullPatience)
		}
		cancel()
		if err != nil {
			sample.Problems = append(sample.Problems, fmt.Sprintf("its metrics endpoint %s %v", port.Metrics, err))
		}
	}
	sample.Values, sample.Truncated = values.List()
}
