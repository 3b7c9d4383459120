package logs

import (
	"time"
	"unicode/utf8"
)

// Line is one line of an app's output.
type Line struct {
	Application string    `json:"application"`
	Stream      Stream    `json:"stream"`
	Time        time.Time `json:"time"`
	Text        string    `json:"text"`
	Styles      []Style   `json:"styles,omitempty"`
}

// Page is the answer to a Query.
type Page struct {
	// Lines is never nil.
	Lines []Line
	// Cursor is where the next page starts.
	Cursor string
	// Truncated says that something that matches was left out: by a limit, or,
	// after a cursor, by rotation.
	Truncated bool
}

const (
	// lineOverhead covers a Line's keys, stream, time, punctuation and share of the array.
	lineOverhead = len(`[{"application":"","stream":"stdout","time":"2006-01-02T15:04:05.999999999Z","text":""}]`)
	ellipsis     = "…"
)

// A pageBuilder fills a Page up to a query's limits.
type pageBuilder struct {
	Page
	limit, maxBytes, size int
}

func newPageBuilder(q Query, end cursor) *pageBuilder {
	return &pageBuilder{Page: Page{Lines: []Line{}, Cursor: end.String()}, limit: q.Limit, maxBytes: q.MaxBytes}
}

// add reports whether there was room for the line.
func (p *pageBuilder) add(line Line) bool {
	if len(p.Lines) >= p.limit || p.maxBytes > 0 && !p.fit(&line) {
		p.Truncated = true
		return false
	}
	p.Lines = append(p.Lines, line)
	return true
}

// fit counts the line against maxBytes. It cuts one that no page could hold,
// which would otherwise stop paging for good.
func (p *pageBuilder) fit(line *Line) bool {
	_, name := jsonPrefix(line.Application, p.maxBytes)
	p.size += lineOverhead + name
	for _, style := range line.Styles {
		p.size += styleOverhead + len(style.Codes)
	}
	room := p.maxBytes - p.size
	if text, size := jsonPrefix(line.Text, room); text == line.Text && size <= room {
		p.size += size
		return true
	}
	if len(p.Lines) > 0 || room < len(ellipsis) {
		return false
	}
	text, _ := jsonPrefix(line.Text, room-len(ellipsis))
	line.Text, p.size, p.Truncated = text+ellipsis, p.maxBytes, true
	return true
}

// jsonPrefix returns as much of text as is sure to fit in room bytes of a JSON
// string, and the most that it takes.
func jsonPrefix(text string, room int) (prefix string, size int) {
	for i, r := range text {
		width := utf8.RuneLen(r)
		switch {
		case r == '"', r == '\\':
			width = len(`\"`)
		case r < ' ', r == '<', r == '>', r == '&', r == '\u2028', r == '\u2029', r == utf8.RuneError:
			width = len(`\u0000`)
		}
		if size+width > room {
			return text[:i], size
		}
		size += width
	}
	return text, size
}
