package logs

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
)

const (
	// scanStep is how much is searched at a time for a trailer.
	scanStep      = 1 << 10
	mostReadAhead = 64 << 10
)

// A segmentReader finds the records in a segment, as long as it was when opened.
// After an error it finds none, and close reports why.
type segmentReader struct {
	file *os.File
	size int64
	err  error
	// window holds the bytes from base on. Reading ahead grows with use, since
	// most readers want only the last record.
	window      []byte
	base, ahead int64
}

func openSegment(s segment) *segmentReader {
	r := new(segmentReader)
	if r.file, r.err = os.Open(s.path); r.err == nil {
		r.size, r.err = r.file.Seek(0, io.SeekEnd)
	}
	return r
}

// gone reports whether the segment was deleted between its listing and its opening.
func (r *segmentReader) gone() bool { return errors.Is(r.err, fs.ErrNotExist) }

func (r *segmentReader) close() error {
	r.file.Close()
	if r.gone() || errors.Is(r.err, io.EOF) { // Someone emptied it to make room.
		return nil
	}
	return r.err
}

// read returns bytes that are valid until the next call, or nil after an error.
func (r *segmentReader) read(from, to int64) []byte {
	if r.err == nil && (from < r.base || to > r.base+int64(len(r.window))) {
		start, end := from, min(to+r.ahead, r.size)
		if from < r.base {
			start, end = max(from-r.ahead, 0), to
		}
		r.window = slices.Grow(r.window[:0], int(end-start))[:end-start]
		r.base, r.ahead = start, min(2*r.ahead+scanStep, mostReadAhead)
		_, r.err = r.file.ReadAt(r.window, start)
	}
	if r.err != nil {
		return nil
	}
	return r.window[from-r.base : to-r.base]
}

func (r *segmentReader) recordAt(trailer int64) (record, bool) {
	text := r.read(trailer, trailer+trailerSize)
	if text == nil || text[0] != trailerMark {
		return record{}, false
	}
	return parseTrailer(text, trailer)
}

// before finds the last record that is whole by the offset.
func (r *segmentReader) before(offset int64) (record, bool) {
	for at := offset - trailerSize; at >= 0 && r.err == nil; {
		if found, ok := r.recordAt(at); ok {
			return found, true
		}
		from := max(at-scanStep, 0)
		at = from + int64(bytes.LastIndexByte(r.read(from, at), trailerMark))
	}
	return record{}, false
}

// between finds the first record whose trailer starts in the range.
func (r *segmentReader) between(from, to int64) (record, bool) {
	for to = min(to, r.size-trailerSize+1); from < to && r.err == nil; {
		text := r.read(from, min(from+scanStep, to))
		i := int64(bytes.IndexByte(text, trailerMark))
		if i < 0 {
			from += scanStep
			continue
		}
		if found, ok := r.recordAt(from + i); ok {
			return found, true
		}
		from += i + 1
	}
	return record{}, false
}

// seek returns an offset that has behind it the trailers of just the records
// with a lower stamp.
func (r *segmentReader) seek(stamp int64) int64 {
	if last, ok := r.before(r.size); !ok || last.stamp < stamp {
		return r.size
	}
	low, high := int64(0), r.size
	for low < high {
		middle := (low + high) / 2
		r.ahead = min(r.ahead, 8*scanStep)
		if found, ok := r.between(middle, high); ok && found.stamp < stamp {
			low = found.end + trailerSize
		} else {
			high = middle
		}
	}
	return low
}

// lastStamp returns the stamp of an app's newest record, or 0.
func lastStamp(segments []segment) (int64, error) {
	if len(segments) == 0 {
		return 0, nil
	}
	newest := segments[len(segments)-1]
	r := openSegment(newest)
	last, _ := r.before(r.size)
	return max(last.stamp, newest.after), r.close()
}

// newestStamp returns the highest stamp of any app. Every record up to that one
// is whole, so it marks a consistent state of logs that are being written.
func newestStamp(dir string) (newest int64, err error) {
	logs, err := listSegments(dir)
	for _, segments := range logs {
		stamp, failure := lastStamp(segments)
		newest, err = max(newest, stamp), errors.Join(err, failure)
	}
	return newest, err
}
