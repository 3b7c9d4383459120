package logs

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/redact"
)

const (
	// longestLine is the length past which a line is split.
	longestLine = 32 << 10
	// splitMargin is how far either side of a split is searched for a credential.
	splitMargin = 1 << 10
)

// A lineCutter turns a stream into lines that are fit to store. Carriage returns
// divide a line into frames, of which it keeps the last that shows anything.
type lineCutter struct {
	watch func(line string) (done bool)
	keys  keyFilter
	// shown is the frame that the line has so far, and pending the unended one.
	shown, pending []byte
	// masked says that the last line was all mask.
	masked bool
}

func (l *lineCutter) midLine() bool { return len(l.shown)+len(l.pending) > 0 }

// cut appends to out the lines that text completes.
func (l *lineCutter) cut(out, text []byte) []byte {
	hasReturn, hasKey := bytes.IndexByte(text, '\r') >= 0, bytes.Contains(text, []byte(keyHint))
	for len(text) > 0 {
		if !hasReturn && !hasKey && l.watch == nil && !l.keys.inside() && !l.midLine() {
			// Most output needs nothing done, and is copied many lines at a time.
			if n := bytes.LastIndexByte(text[:min(len(text), longestLine+1)], '\n') + 1; n > 0 {
				out, text = append(out, text[:n]...), text[n:]
				continue
			}
		}
		line, rest, ended := bytes.Cut(text, []byte{'\n'})
		for more := true; more; {
			var frame []byte
			frame, line, more = bytes.Cut(line, []byte{'\r'})
			if out = l.extend(out, frame); more {
				l.endFrame()
			}
		}
		if text = rest; ended {
			out = l.endLine(out)
		}
	}
	// An idle Capture keeps no room for the long line that it once had.
	if len(l.shown)+len(l.pending) < quietRead && cap(l.shown)+cap(l.pending) > 2*quietRead {
		l.shown, l.pending = slices.Clone(l.shown), slices.Clone(l.pending)
	}
	return out
}

// end appends the line that the stream ended in, if any.
func (l *lineCutter) end(out []byte) []byte {
	if !l.midLine() {
		return out
	}
	return l.endLine(out)
}

// extend adds to the pending frame, and splits off what is too long.
func (l *lineCutter) extend(out, text []byte) []byte {
	for len(l.pending)+len(text) > longestLine {
		n := longestLine - len(l.pending)
		l.pending, text = append(l.pending, text[:n]...), text[n:]
		whole := l.pending
		at := splitPoint(whole)
		l.pending = whole[:at]
		out = l.endLine(out)
		l.pending = append(l.pending, whole[at:]...)
	}
	l.pending = append(l.pending, text...)
	return out
}

// splitPoint chooses where to split a line of the longest length: between
// characters, and not through a credential, whose halves a reader would miss.
func splitPoint(line []byte) (at int) {
	scrub := func(text []byte) string { return redact.Scrubber{}.Text(string(text)) }
	from := len(line) - 4*splitMargin
	whole := scrub(line[from:])
	for try := len(line) - splitMargin; try >= from+splitMargin; try -= splitMargin / 4 {
		at = len(wholeRunes(line[:try]))
		if scrub(line[from:at])+scrub(line[at:]) == whole {
			break
		}
	}
	return at
}

// wholeRunes drops a character that text ends in the middle of.
func wholeRunes(text []byte) []byte {
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if !utf8.FullRune(text[i:]) {
			return text[:i]
		}
	}
	return text
}

func (l *lineCutter) endFrame() {
	frame := l.pending
	if l.pending = l.pending[:0]; len(frame) == 0 {
		return
	}
	l.tell(frame)
	frame = l.keys.filter(frame)
	if len(l.shown) == 0 || visible(frame) {
		l.shown = append(l.shown[:0], frame...)
	} else if len(l.shown)+len(frame) <= longestLine {
		l.shown = append(l.shown, bytes.TrimSpace(frame)...) // It may turn a colour off.
	}
}

func (l *lineCutter) endLine(out []byte) []byte {
	if !l.midLine() {
		l.tell(nil)
	}
	l.endFrame()
	masked := l.keys.inside() && string(l.shown) == redact.Mask
	if !masked || !l.masked {
		out = append(append(out, l.shown...), '\n')
	}
	l.shown, l.masked = l.shown[:0], masked
	return out
}

func visible(frame []byte) bool { return strings.TrimSpace(plain(string(frame))) != "" }

// preview returns the line as it would be stored if it ended after more, or nil
// if that shows nothing.
func (l *lineCutter) preview(more []byte) []byte {
	trial := lineCutter{keys: l.keys, masked: l.masked, shown: slices.Clone(l.shown)}
	trial.pending = wholeRunes(slices.Concat(l.pending, more))
	if line := trial.end(nil); visible(line) {
		return line
	}
	return nil
}

// watchUnended shows the watcher the pending frame, with what follows it.
func (l *lineCutter) watchUnended(more []byte) {
	if l.watch != nil {
		for line := range bytes.Lines(slices.Concat(l.pending, more)) {
			l.tell(line)
		}
	}
}

func (l *lineCutter) tell(frame []byte) {
	if l.watch != nil && l.watch(plain(string(frame))) {
		l.watch = nil
	}
}
