package logs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/home"
)

func TestVersionOneStaysReadable(t *testing.T) {
	dir := t.TempDir()
	stored := "one\ntwo\n\xffAAAAAAAAAAEAAAAAAAAAAQAAAAAAAAAAAAAACABJqsqY\n" +
		"Name? \n\xffAAAAAAAAAAIAAAAAAAAAAgAAAAAAAAAAAAAABwMSIg92\n" +
		"Name? Ada\n\xffAAAAAAAAAAMAAAAAAAAAAwAAAAAAAAACAAAACgGObTSq\n"
	must(t, os.WriteFile(filepath.Join(dir, "4b5e57f6eb2f42b9.0000000000000000.v1"), []byte(stored), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "4b5e57f6eb2f42b9.0000000000000009.v2"), []byte("later"), 0o600))
	page := query(t, dir, Query{Limit: 9, After: "c1.1.0"})
	expect(t, page, "one", "two", "Name? Ada")
	if last := page.Lines[2]; last.Stream != Stderr || last.Time.UnixNano() != 3 {
		t.Fatalf("got %+v", last)
	}
}

func TestFilesArePrivateAndNamedByHash(t *testing.T) {
	w := newWriter(t)
	put(w, "../my app", "hello\n")
	for path, want := range map[string]fs.FileMode{w.dir: 0o700, segmentPath(w.dir, home.Hash("../my app"), 0): 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}

func TestRotationBoundsTheLogAndOwnsUpToLoss(t *testing.T) {
	w := newWriter(t)
	w.segmentSize = 500
	put(w, "quiet", "kept\n")
	put(w, "web", "first\n")
	early := query(t, w.dir, Query{}).Cursor
	for i := range 200 {
		put(w, "web", fmt.Sprintln(i))
	}
	if size := len(onDisk(t, w.dir)); size > segmentsKept*600 {
		t.Fatalf("%d bytes are kept", size)
	}
	page := query(t, w.dir, Query{Limit: everything, After: early})
	expect(t, page, texts(query(t, w.dir, Query{Limit: everything}))...)
	expectTruncated(t, page, true)
	expectTruncated(t, query(t, w.dir, Query{Limit: 1, After: page.Cursor}), false)
	expect(t, query(t, w.dir, Query{Apps: []string{"quiet"}, Limit: 9}), "kept")
}

func TestRecordTornAtAnyByte(t *testing.T) {
	w := newWriter(t)
	put(w, "web", "whole\n")
	intact := len(onDisk(t, w.dir))
	put(w, "web", "torn\napart\n")
	stored := onDisk(t, w.dir)
	for size := intact; size < len(stored); size++ {
		must(t, os.WriteFile(segmentPath(w.dir, home.Hash("web"), 0), []byte(stored[:size]), 0o600))
		before := query(t, w.dir, Query{Limit: 9})
		expect(t, before, "whole")
		next := OpenWriter(w.dir)
		put(next, "web", "later\n")
		next.Close()
		expect(t, query(t, w.dir, Query{Limit: 9}), "whole", "later")
		expect(t, query(t, w.dir, Query{Limit: 9, After: before.Cursor}), "later")
	}
}

func TestFullDiskDropsOutputUntilThereIsRoom(t *testing.T) {
	// The limit holds for the whole process, so it lies beyond any other file's size.
	const room = 64 << 20
	w := newWriter(t)
	w.segmentSize = 2 * room
	put(w, "web", "before\n")
	must(t, os.Truncate(segmentPath(w.dir, home.Hash("web"), 0), room-10))
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: usual.Max}))
	run(t, w, web, strings.Repeat("dropped\n", 100000))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	run(t, w, web, "after\n")
	expect(t, query(t, w.dir, Query{Limit: 9}), "before", "after")
}

func TestDeletedLogsComeBackButNotTheStateFolder(t *testing.T) {
	w, now := newWriter(t), time.Now()
	w.now = func() time.Time { now = now.Add(time.Second); return now }
	put(w, "web", "before\n")
	cursor := query(t, w.dir, Query{}).Cursor
	must(t, os.RemoveAll(filepath.Dir(w.dir)))
	put(w, "web", "after\n")
	expect(t, query(t, w.dir, Query{Limit: 9, After: cursor}), "after")

	state := filepath.Dir(filepath.Dir(w.dir))
	must(t, os.RemoveAll(state))
	put(w, "web", "bye\n")
	if _, err := os.Stat(state); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("got %v", err)
	}
}

func TestForget(t *testing.T) {
	w := newWriter(t)
	w.segmentSize = 1
	put(w, "api", "kept\n")
	put(w, "web", "old\n")
	put(w, "web", "old\n")
	w.Forget("web")
	w.Forget("never ran")
	put(w, "web", "new\n")
	expect(t, query(t, w.dir, Query{Apps: []string{"web", "api"}, Limit: 9}), "kept", "new")
}
