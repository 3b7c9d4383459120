package logs

import (
	"errors"
	"iter"
	"slices"
)

// A walker steps through the records of one app, up to a stamp, and passes over
// the drafts that were superseded by then.
type walker struct {
	app      string
	segments []segment
	readers  []*segmentReader // opened on need
	newest   int64

	at      spot
	current record
	// superseded holds the drafts that a walk backwards has yet to meet.
	superseded map[int64]bool
	// lost says that a walk forwards missed records, which rotation had dropped.
	lost bool
}

// A spot is an offset in one of a walker's segments.
type spot struct {
	segment int
	offset  int64
}

func newWalker(app string, segments []segment, newest int64) *walker {
	return &walker{
		app: app, segments: segments, newest: newest,
		readers:    make([]*segmentReader, len(segments)),
		superseded: make(map[int64]bool),
		at:         spot{segment: len(segments)},
	}
}

func (w *walker) reader(segment int) *segmentReader {
	if w.readers[segment] == nil {
		w.readers[segment] = openSegment(w.segments[segment])
	}
	return w.readers[segment]
}

func (w *walker) close() (err error) {
	for _, r := range w.readers {
		if r != nil {
			err = errors.Join(err, r.close())
		}
	}
	return err
}

// text returns the current record's lines, which are valid until the next step.
func (w *walker) text() []byte {
	return w.reader(w.at.segment).read(w.current.start, w.current.end)
}

// back steps to the previous record. A new walker stands at the end.
func (w *walker) back() bool {
	for {
		for w.at.offset == 0 {
			if w.at.segment == 0 {
				return false
			}
			w.at = spot{w.at.segment - 1, w.reader(w.at.segment - 1).size}
		}
		found, ok := w.reader(w.at.segment).before(w.at.offset)
		if !ok {
			w.at.offset = 0
			continue
		}
		w.current, w.at.offset = found, found.start
		if found.stamp > w.newest {
			continue
		}
		if found.replaces != 0 {
			w.superseded[found.replaces] = true
		}
		if !w.superseded[found.stamp] {
			return true
		}
		delete(w.superseded, found.stamp)
	}
}

// seek makes forward start at the first record with this stamp or a higher one.
func (w *walker) seek(stamp int64) {
	w.at, w.lost = spot{}, w.segments[0].after >= stamp
	for i, s := range w.segments {
		if s.after < stamp {
			w.at.segment = i
		}
	}
	w.at.offset = w.reader(w.at.segment).seek(stamp)
}

func (w *walker) forward() bool {
	for {
		var ok bool
		if w.current, ok = w.advance(&w.at); !ok || !w.current.draft || !w.supersededLater() {
			return ok
		}
	}
}

func (w *walker) supersededLater() bool {
	for ahead := w.at; ; {
		if next, ok := w.advance(&ahead); !ok || next.stream == w.current.stream {
			return ok && next.replaces == w.current.stamp
		}
	}
}

func (w *walker) advance(at *spot) (record, bool) {
	for ; at.segment < len(w.segments); *at = (spot{segment: at.segment + 1}) {
		r := w.reader(at.segment)
		w.lost = w.lost || r.gone()
		if found, ok := r.between(at.offset, r.size); ok {
			at.offset = found.end + trailerSize
			return found, found.stamp <= w.newest
		}
	}
	return record{}, false
}

// merge steps all the walkers, and yields the one whose record comes first, each time.
func merge(walkers []*walker, step func(*walker) bool, order func(a, b *walker) int) iter.Seq[*walker] {
	return func(yield func(*walker) bool) {
		live := slices.DeleteFunc(slices.Clone(walkers), func(w *walker) bool { return !step(w) })
		for len(live) > 0 {
			first := slices.MinFunc(live, order)
			if !yield(first) {
				return
			}
			if !step(first) {
				live = slices.DeleteFunc(live, func(w *walker) bool { return w == first })
			}
		}
	}
}
