package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/logs"
	"github.com/berth/berth/apps/metrics"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
)

// A short history is still longer than what a command shows by default, so that
// both states give replies of one size.
const (
	shortLogBursts = 100
	shortLane      = 12
	shortSamples   = 30

	fullLogMiB  = 31
	fullSamples = 6000
)

// addOutput gives a workspace's apps the logs and metrics of earlier runs.
func (s *state) addOutput(w apps.Workspace, names ...string) {
	writer := logs.OpenWriter(s.home.Logs(w.ID))
	defer writer.Close()
	emit := func(app, text string, times int) {
		in, out, err := os.Pipe()
		check(err)
		defer writer.Capture(in, logs.Source{App: app, Stream: logs.Stdout}).Finish()
		defer out.Close()
		for range times {
			must(out.WriteString(text))
		}
	}
	samples := shortSamples
	if s.full {
		samples = fullSamples
		for _, app := range names {
			text := s.lines(14_000, s.logLine)
			emit(app, text, fullLogMiB<<20/len(text))
		}
	}
	for range shortLogBursts {
		for _, app := range names {
			emit(app, s.lines(1+s.IntN(4), s.logLine), 1)
		}
	}
	for _, app := range names {
		s.addSamples(metrics.HistoryOf(s.home, w.ID, app), samples)
	}
}

func (s *state) addSamples(history metrics.History, count int) {
	values := make([]metrics.Value, 6)
	for i := range values {
		values[i].Key = fmt.Sprintf("%s_%s_total", s.word(), s.word())
	}
	for age := count; age > 0; age-- {
		for i := range values {
			values[i].Number += float64(s.IntN(1000))
		}
		usage := &metrics.Usage{CPU: float64(s.IntN(1000)) / 10, Memory: s.Int64N(1 << 28)}
		check(history.Append(metrics.Sample{Time: time.Now().Add(time.Duration(-age) * 30 * time.Second), Usage: usage, Values: values}))
	}
}

// shareOutput fills the other workspaces' logs with hard links, which spares
// the disk seven gigabytes. An app's last segment is left out, since it may grow.
func (s *state) shareOutput() {
	for _, app := range appNames() {
		segments := must(filepath.Glob(filepath.Join(s.home.Logs(s.focused().ID), home.Hash(app)+".*")))
		for _, w := range s.workspaces[1:] {
			check(os.MkdirAll(s.home.Logs(w.ID), 0o700))
			for _, segment := range segments[:len(segments)-1] {
				check(os.Link(segment, filepath.Join(s.home.Logs(w.ID), filepath.Base(segment))))
			}
		}
	}
}

// addTimeline fills a lane for each app, one for browsers and one for a command.
func (s *state) addTimeline(workspaceID string, names ...string) {
	length := shortLane
	if s.full {
		length = db.KeptEvents
	}
	var events []db.Event
	add := func(e db.Event) {
		e.Time, e.WorkspaceID, e.Outcome = time.Now(), workspaceID, "ok"
		events = append(events, e)
	}
	for generation := range length {
		for _, app := range names {
			add(db.Event{Kind: db.StateEvent, Application: app, Source: "supervisor", Action: oneOf(s.inventor, "Starting", "Running", "Stopped"),
				Details: fmt.Sprintf(`{"generation":%d}`, generation)})
		}
		add(db.Event{Kind: db.AuditEvent, Application: names[0], Category: "click", Source: "browser", Action: s.word(),
			Details: fmt.Sprintf(`{"text":%q}`, s.sentence())})
		add(db.Event{Kind: db.CommandEvent, Source: "agent", Action: "restart_application",
			Details: fmt.Sprintf(`{"workspaceId":%q,"application":%q}`, workspaceID, oneOf(s.inventor, names...))})
	}
	check(s.store.SaveApplications(context.Background(), workspaceID, nil, events))
}
