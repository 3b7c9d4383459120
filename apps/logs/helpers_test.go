package logs

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// failer is what testing.T, testing.B and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

const everything = math.MaxInt

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// newWriter returns a Writer for a folder that does not exist yet.
func newWriter(t testing.TB) *Writer {
	w := OpenWriter(filepath.Join(t.TempDir(), "state", "logs", "workspace"))
	t.Cleanup(w.Close)
	return w
}

// An app is the writing end of a captured pipe.
type app struct {
	*Capture
	t   failer
	out *os.File
}

func start(t failer, w *Writer, source Source) app {
	t.Helper()
	reader, writer, err := os.Pipe()
	must(t, err)
	return app{w.Capture(reader, source), t, writer}
}

func (a app) print(text string) {
	a.t.Helper()
	_, err := a.out.WriteString(text)
	must(a.t, err)
}

func (a app) exit() {
	a.out.Close()
	a.Finish()
}

// run captures all that an app prints.
func run(t failer, w *Writer, source Source, output string) {
	t.Helper()
	a := start(t, w, source)
	a.print(output)
	a.exit()
}

// put stores lines as one record, with no pipe between.
func put(w *Writer, app, lines string) { w.store(app, record{stream: Stdout}, []byte(lines)) }

func query(t failer, dir string, q Query) Page {
	t.Helper()
	if q.Apps == nil {
		q.Apps = []string{"web"}
	}
	page, err := Read(dir, q)
	must(t, err)
	return page
}

func texts(page Page) (all []string) {
	for _, line := range page.Lines {
		all = append(all, line.Text)
	}
	return all
}

func expect(t failer, page Page, want ...string) {
	t.Helper()
	if got := texts(page); !slices.Equal(got, want) {
		t.Fatalf("got %.200q, want %.200q", got, want)
	}
}

func eventually(t failer, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw %s", what)
		}
	}
}

// awaitLog waits until a fresh read of web gives these lines.
func awaitLog(t failer, w *Writer, want ...string) (page Page) {
	t.Helper()
	eventually(t, want[len(want)-1], func() bool {
		page = query(t, w.dir, Query{Limit: everything})
		return slices.Equal(texts(page), want)
	})
	return page
}

// onDisk returns all the bytes in the folder.
func onDisk(t failer, dir string) (all string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
		all += string(content)
	}
	return all
}
