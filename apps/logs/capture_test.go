package logs

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"
)

var web = Source{App: "web", Stream: Stdout}

func TestOutputBecomesLines(t *testing.T) {
	for name, c := range map[string]struct {
		output string
		want   []string
	}{
		"plain":          {"one\n\nthree\n", []string{"one", "", "three"}},
		"unended":        {"one\ntwo", []string{"one", "two"}},
		"crlf":           {"one\r\n\r\ntwo\r\r\n", []string{"one", "", "two"}},
		"progress":       {"\r1%\r50%\r100%\ndone\n", []string{"100%", "done"}},
		"wiped progress": {"99%\r   \r\x1b[K\n", []string{"99%"}},
		"invalid utf-8":  {"caf\xe9 \xff é\n", []string{"caf\ufffd \ufffd é"}},
		"colour":         {"\x1b[1;32mok\x1b[0m\tyes\x1b(B\x1b7\n", []string{"ok\tyes"}},
		"link and title": {"\x1b]0;title\a\x1b]8;;http://x\x1b\\here\x1b]8;;\x1b\\\n", []string{"here"}},
		"controls":       {"a\x00b\a\u009bc\x1b[3\n\x1b\n\x1b[é\n", []string{"abc", "", "é"}},
		"nothing":        {"", nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWriter(t)
			run(t, w, web, c.output)
			expect(t, query(t, w.dir, Query{Limit: everything}), c.want...)
		})
	}
}

func TestHugeLineIsSplitBetweenCharacters(t *testing.T) {
	w := newWriter(t)
	huge := strings.Repeat("€", 1<<20/3)
	run(t, w, web, huge+"\nnext\n")
	got := texts(query(t, w.dir, Query{Limit: everything, Raw: true}))
	for _, piece := range got {
		if len(piece) > longestLine || !utf8.ValidString(piece) {
			t.Fatalf("a piece of %d bytes, valid: %v", len(piece), utf8.ValidString(piece))
		}
	}
	if got[len(got)-1] != "next" || strings.Join(got, "") != huge+"next" {
		t.Fatal("the pieces do not add up")
	}
}

func TestSplitSparesACredential(t *testing.T) {
	w := newWriter(t)
	token := "ghp_" + strings.Repeat("Z9", 18)
	run(t, w, web, strings.Repeat(" ", longestLine-splitMargin-10)+token+strings.Repeat(" ", 5000)+"\n")
	if got := strings.Join(texts(query(t, w.dir, Query{Limit: everything})), ""); strings.TrimSpace(got) != "[redacted]" {
		t.Fatalf("got %q", strings.TrimSpace(got))
	}
}

func TestPromptShowsAndIsThenOneLine(t *testing.T) {
	w := newWriter(t)
	begin := query(t, w.dir, Query{}).Cursor
	a := start(t, w, web)
	defer a.exit()
	a.print("Name? ")
	prompted := awaitLog(t, w, "Name? ")
	run(t, w, Source{App: "web", Stream: Stderr}, "warning\n")
	a.print("A\xc3")
	awaitLog(t, w, "warning", "Name? A")
	a.print("\xa9\nbye\n")
	awaitLog(t, w, "warning", "Name? Aé", "bye")
	for _, after := range []string{begin, prompted.Cursor} {
		expect(t, query(t, w.dir, Query{Limit: everything, After: after}), "warning", "Name? Aé", "bye")
	}
}

func TestPromptThatOnlyEndsIsNotRepeated(t *testing.T) {
	w := newWriter(t)
	a := start(t, w, web)
	a.print("working")
	seen := awaitLog(t, w, "working")
	a.print("\nlast")
	awaitLog(t, w, "working", "last")
	a.exit()
	expect(t, query(t, w.dir, Query{Limit: everything, After: seen.Cursor}), "last")
}

func TestEndlessProgressBarShows(t *testing.T) {
	w := newWriter(t)
	a := start(t, w, web)
	defer a.exit()
	eventually(t, "the bar", func() bool {
		a.print("\rdownloading")
		return len(query(t, w.dir, Query{Limit: 9}).Lines) == 1
	})
}

func TestWatchGetsPlainLinesUntilDone(t *testing.T) {
	var seen []string
	source := web
	source.Watch = func(line string) bool {
		seen = append(seen, line)
		return line == "ready"
	}
	w := newWriter(t)
	run(t, w, source, "\x1b[2mbooting\x1b[0m\r\n\n10%\rready\nlater\n")
	if want := []string{"booting", "", "10%", "ready"}; !slices.Equal(seen, want) {
		t.Fatalf("got %q", seen)
	}
	expect(t, query(t, w.dir, Query{Limit: 9}), "booting", "", "ready", "later")
}

func TestWatchGetsAPromptThatEndsAsASecretStarts(t *testing.T) {
	matched := make(chan struct{})
	a := start(t, newWriter(t), Source{App: "web", Secrets: []string{"ready-or-not-123"}, Watch: func(line string) bool {
		if line == "is ready" {
			close(matched)
		}
		return line == "is ready"
	}})
	defer a.exit()
	a.print("is ready")
	<-matched
}

func TestFinishDoesNotWaitForAStranger(t *testing.T) {
	w := newWriter(t)
	a := start(t, w, web)
	defer a.out.Close()
	a.print(strings.Repeat("x\n", 20000) + "last")
	a.Finish()
	a.Finish()
	if page := query(t, w.dir, Query{Limit: everything}); len(page.Lines) != 20001 || page.Lines[20000].Text != "last" {
		t.Fatalf("got %d lines", len(page.Lines))
	}
	if _, err := a.out.WriteString("more"); !errors.Is(err, syscall.EPIPE) {
		t.Fatalf("the pipe is still open: %v", err)
	}
}

func TestFinishEndsUnderAFlood(t *testing.T) {
	w := newWriter(t)
	a := start(t, w, web)
	defer a.out.Close()
	var flood sync.WaitGroup
	defer flood.Wait()
	flood.Go(func() {
		for lines := []byte(strings.Repeat("y\n", 4096)); ; {
			if _, err := a.out.Write(lines); err != nil {
				return
			}
		}
	})
	eventually(t, "output", func() bool { return len(query(t, w.dir, Query{Limit: 1}).Lines) == 1 })
	a.Finish()
	if err := a.pipe.SetDeadline(time.Time{}); err == nil {
		t.Fatal("the pipe is still open")
	}
}

func TestIdleCapturesAreSmall(t *testing.T) {
	inUse := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // A pool is emptied in two steps.
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	w := newWriter(t)
	long := strings.Repeat("x", 100<<10)
	before := inUse()
	for i := range 40 {
		a := start(t, w, web)
		defer a.exit()
		last := strings.Repeat("-", i+1)
		a.print(long + "\n" + last + "\n")
		eventually(t, last, func() bool { return slices.Equal(texts(query(t, w.dir, Query{Limit: 1})), []string{last}) })
	}
	eventually(t, "a small heap", func() bool { return inUse()-before < 200<<10 })
}

func TestClosedWriterStoresNothing(t *testing.T) {
	w := newWriter(t)
	w.Close()
	run(t, w, web, strings.Repeat("dropped\n", 20000))
	if _, err := os.Stat(w.dir); !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("got %v", err)
	}
}
