package logs

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/berth/berth/home"
	"github.com/berth/berth/redact"
)

// Query chooses lines.
type Query struct {
	Apps []string
	// Limit bounds the number of lines, and MaxBytes, unless it is 0, their size
	// as JSON. A line that exceeds MaxBytes by itself is cut short.
	Limit, MaxBytes int
	Grep            *regexp.Regexp
	Since           time.Time
	// After is the Cursor of an earlier Page.
	After string
	// Raw keeps escape codes, invalid UTF-8 and credential shapes.
	Raw bool
	// Styled gives lines their Styles, unless they held a credential.
	Styled bool
}

// Read returns the apps' lines in the order of their arrival: the newest that
// match, or the oldest after q.After. With neither a limit nor a cursor it
// returns only the cursor of the end.
//
// A line that has not ended is given as it stands. If it then grows, it comes
// again after the cursor, whole, since neither Grep nor scrubbing could judge a
// piece of it.
func Read(dir string, q Query) (Page, error) {
	page, _, err := read(dir, q, q.names)
	return page, err
}

func (q Query) names() []string { return q.Apps }

// read also says whether rotation dropped lines after the cursor.
func read(dir string, q Query, apps func() []string) (_ Page, lost bool, err error) {
	var from cursor
	if q.After != "" {
		if from, err = parseCursor(q.After); err != nil {
			return Page{}, false, err
		}
	}
	newest, err := newestStamp(dir)
	if err != nil {
		return Page{}, false, err
	}
	page := newPageBuilder(q, cursorAfter(max(newest, from.stamp-1)))
	if newest < from.stamp || q.After == "" && q.Limit <= 0 {
		return page.Page, false, nil
	}
	names := slices.Compact(slices.Sorted(slices.Values(apps())))
	// Listed again, for the segments that were begun while newest was found.
	logs, err := listSegments(dir)
	if err != nil {
		return Page{}, false, err
	}
	var walkers []*walker
	for _, app := range names {
		if segments := logs[home.Hash(app)]; segments != nil {
			walkers = append(walkers, newWalker(app, segments, newest))
		}
	}
	if q.After == "" {
		q.readNewest(walkers, page)
	} else {
		q.readFrom(from, walkers, page)
	}
	for _, w := range walkers {
		lost, err = lost || w.lost, errors.Join(err, w.close())
	}
	page.Truncated = page.Truncated || lost
	return page.Page, lost, err
}

func oldestFirst(a, b *walker) int { return cmp.Compare(a.current.stamp, b.current.stamp) }
func newestFirst(a, b *walker) int { return oldestFirst(b, a) }

func (q Query) readNewest(walkers []*walker, page *pageBuilder) {
	defer func() { slices.Reverse(page.Lines) }()
	for w := range merge(walkers, (*walker).back, newestFirst) {
		// A time can step back, but no earlier record has one above this stamp.
		if q.tooOld(w.current.stamp) {
			return
		}
		for rest := w.text(); len(rest) > 0; {
			start := bytes.LastIndexByte(rest[:len(rest)-1], '\n') + 1
			if line, ok := q.match(w, rest[start:]); ok && !page.add(line) {
				return
			}
			rest = rest[:start]
		}
	}
}

func (q Query) readFrom(from cursor, walkers []*walker, page *pageBuilder) {
	for _, w := range walkers {
		w.seek(from.stamp)
	}
	for w := range merge(walkers, (*walker).forward, oldestFirst) {
		at := cursor{stamp: w.current.stamp}
		for text := range bytes.Lines(w.text()) {
			if at.stamp > from.stamp || at.line >= from.line {
				if line, ok := q.match(w, text); ok && !page.add(line) {
					page.Cursor = at.String()
					return
				}
			}
			at.line++
		}
	}
}

func (q Query) tooOld(nanoseconds int64) bool { return time.Unix(0, nanoseconds).Before(q.Since) }

// match presents a line of the walker's record, if the query wants it.
func (q Query) match(w *walker, stored []byte) (Line, bool) {
	if q.tooOld(w.current.time) {
		return Line{}, false
	}
	written := string(stored[:len(stored)-1])
	line := Line{Application: w.app, Stream: w.current.stream, Time: time.Unix(0, w.current.time).UTC(), Text: written}
	if !q.Raw {
		shown := plain(written)
		line.Text = redact.Scrubber{}.Text(shown)
		if q.Styled && line.Text == shown {
			line.Styles = stylesOf(written)
		}
	}
	return line, q.Grep == nil || q.Grep.MatchString(line.Text)
}
