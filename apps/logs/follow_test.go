package logs

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"testing"
)

var errEnough = errors.New("enough")

func TestNothingIsLostOfAppsWrittenAtOnce(t *testing.T) {
	const each, restarts = 300, 3
	apps := []string{"a", "b", "c"}
	dir := newWriter(t).dir
	q := Query{Apps: apps, After: query(t, dir, Query{}).Cursor}
	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() {
		for round := range restarts {
			w := OpenWriter(dir)
			w.segmentSize = each * restarts * 15 // It rotates, yet drops nothing.
			var running sync.WaitGroup
			for _, app := range apps {
				running.Go(func() {
					for i := range each {
						put(w, app, fmt.Sprintln(round*each+i))
					}
				})
			}
			running.Wait()
			w.Close()
		}
	})
	checker := func() func(Page) error {
		next, total := make(map[string]int), 0
		return func(page Page) error {
			for _, line := range page.Lines {
				if line.Text != strconv.Itoa(next[line.Application]) {
					t.Fatalf("got %+v in place of %d", line, next[line.Application])
				}
				next[line.Application]++
				total++
			}
			if total == each*restarts*len(apps) {
				return errEnough
			}
			return nil
		}
	}
	// Paging does not pause as Follow does, so it meets more writes under way.
	for pager, check := (Query{Apps: apps, Limit: 50, After: q.After}), checker(); ; {
		page := query(t, dir, pager)
		if pager.After = page.Cursor; check(page) != nil {
			break
		}
	}
	if err := Follow(t.Context(), dir, q, nil, checker()); !errors.Is(err, errEnough) {
		t.Fatal(err)
	}
}

func TestFollowTakesInNewAppsAndReportsLoss(t *testing.T) {
	w := newWriter(t)
	w.segmentSize = 1
	put(w, "web", "old\nlast\n")
	apps := []string{"web"}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	steps := []struct {
		want      []string
		truncated bool
		then      func()
	}{
		{[]string{"last"}, true, func() {
			apps = append(apps, "api")
			put(w, "api", "new\napp\n")
		}},
		{[]string{"new", "app"}, false, func() {
			for i := range segmentsKept + 1 {
				put(w, "web", fmt.Sprintln(i))
			}
		}},
		{[]string{"1", "2", "3", "4"}, true, cancel},
	}
	err := Follow(ctx, w.dir, Query{Limit: 1}, func() []string { return apps }, func(page Page) error {
		expect(t, page, steps[0].want...)
		expectTruncated(t, page, steps[0].truncated)
		steps[0].then()
		steps = steps[1:]
		return nil
	})
	if !errors.Is(err, context.Canceled) || len(steps) > 0 {
		t.Fatalf("got %v with %d steps left", err, len(steps))
	}
}

func TestFollowStartsBeforeTheLogExists(t *testing.T) {
	w := newWriter(t)
	q := Query{Apps: []string{"web"}, Limit: 9}
	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() { put(w, "web", "hello\n") })
	err := Follow(t.Context(), w.dir, q, nil, func(page Page) error {
		expect(t, page, "hello")
		return errEnough
	})
	if !errors.Is(err, errEnough) {
		t.Fatal(err)
	}
}
