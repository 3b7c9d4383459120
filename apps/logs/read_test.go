package logs

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/redact"
)

func expectTruncated(t *testing.T, page Page, want bool) {
	t.Helper()
	if page.Truncated != want {
		t.Fatalf("Truncated is %v", page.Truncated)
	}
}

func TestMissingFolderIsAnEmptyLog(t *testing.T) {
	w := newWriter(t)
	page := query(t, w.dir, Query{Limit: 5})
	if page.Lines == nil || len(page.Lines) > 0 || page.Truncated {
		t.Fatalf("got %+v", page)
	}
	put(w, "web", "first\n")
	page = query(t, w.dir, Query{Limit: 5, After: page.Cursor})
	expect(t, page, "first")
	expectTruncated(t, page, false)
}

func TestLineAsJSON(t *testing.T) {
	w := newWriter(t)
	w.now = func() time.Time { return time.Date(2030, 1, 2, 4, 4, 5, 6, time.FixedZone("", 3600)) }
	run(t, w, Source{App: "my app", Stream: Stderr}, "oh\n")
	got, err := json.Marshal(query(t, w.dir, Query{Apps: []string{"my app"}, Limit: 1}).Lines)
	must(t, err)
	if string(got) != `[{"application":"my app","stream":"stderr","time":"2030-01-02T03:04:05.000000006Z","text":"oh"}]` {
		t.Fatalf("got %s", got)
	}
}

func TestNewestLinesOfSeveralApps(t *testing.T) {
	w := newWriter(t)
	put(w, "web", "1\n2\n")
	put(w, "api", "3\n")
	put(w, "other", "no\n")
	put(w, "web", "4\n")
	apps := []string{"web", "api", "web", "silent"}
	page := query(t, w.dir, Query{Apps: apps, Limit: 3})
	expect(t, page, "2", "3", "4")
	expectTruncated(t, page, true)
	expectTruncated(t, query(t, w.dir, Query{Apps: apps, Limit: 4}), false)
	expectTruncated(t, query(t, w.dir, Query{Apps: apps, Limit: 1, Grep: regexp.MustCompile("3")}), false)

	end := query(t, w.dir, Query{})
	expect(t, end)
	put(w, "other", "5\n")
	expect(t, query(t, w.dir, Query{Apps: []string{"other"}, Limit: 9, After: end.Cursor}), "5")
}

func TestGrepSeesOnlyScrubbedText(t *testing.T) {
	w := newWriter(t)
	const stored = "\x1b[31mpassword=\x1b[0mhunter22"
	put(w, "web", stored+"\n")
	expect(t, query(t, w.dir, Query{Limit: 9, Grep: regexp.MustCompile("hunter")}))
	expect(t, query(t, w.dir, Query{Limit: 9, Grep: regexp.MustCompile(`^password=\[`)}), "password=[redacted]")
	expect(t, query(t, w.dir, Query{Limit: 9, Raw: true}), stored)
}

func TestClockThatStepsBack(t *testing.T) {
	dir, noon := newWriter(t).dir, time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	begin := query(t, dir, Query{}).Cursor
	cursor, apps := begin, []string{"a", "b", "c", "d"}
	for i, hours := range []time.Duration{-3, 1, -2, 0} {
		w := OpenWriter(dir)
		w.now = func() time.Time { return noon.Add(hours * time.Hour) }
		put(w, apps[i], apps[i]+"\n")
		w.Close()
		page := query(t, dir, Query{Apps: apps, Limit: 9, After: cursor})
		expect(t, page, apps[i])
		cursor = page.Cursor
	}
	for _, after := range []string{"", begin} {
		expect(t, query(t, dir, Query{Apps: apps, Limit: 9, Since: noon, After: after}), "b", "d")
	}
}

func TestLineLargerThanMaxBytesIsCut(t *testing.T) {
	w := newWriter(t)
	q := Query{Limit: 9, MaxBytes: 200, After: query(t, w.dir, Query{}).Cursor}
	put(w, "web", strings.Repeat("é", 500)+"\nnext\n")
	page := query(t, w.dir, q)
	expectTruncated(t, page, true)
	if got := texts(page); len(got) != 1 || !strings.HasSuffix(got[0], "éé…") {
		t.Fatalf("got %q", got)
	}
	q.After = page.Cursor
	expect(t, query(t, w.dir, q), "next")
}

func TestCursorIsPlainAndChecked(t *testing.T) {
	w := newWriter(t)
	put(w, "web", "a\n")
	good := query(t, w.dir, Query{}).Cursor
	if text := "cursor=" + good; (redact.Scrubber{}).Text(text) != text || !regexp.MustCompile(`^[a-z0-9.]{1,24}$`).MatchString(good) {
		t.Fatalf("got %q", good)
	}
	for _, bad := range []string{"nonsense", "12", "1.0", "c1.", "c1.5", "c1.0.0", "c1.-5.0", "c1.5.-1", "c2.5.0", good + " ", "c1.zzzzzzzzzzzzzzz.0"} {
		if _, err := Read(w.dir, Query{After: bad}); !errors.Is(err, ErrBadCursor) {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}
