package explorer

import (
	"errors"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/command"
)

const (
	// replyRoom is what the names and values of a reply may cost.
	replyRoom = command.MaxReplyBytes - 16<<10
	// longestValue is the most bytes of a value that a result gives.
	longestValue = 256 << 10
	// valueSample is how much of a longer one is looked at, so that a credential
	// which the cut would halve is still recognised.
	valueSample = longestValue + 8<<10
	// cutCost is the most that an entry of Result.Cut costs.
	cutCost = 12
)

var errFull = errors.New("the result has no room for more")

// Result is what a statement returned.
type Result struct {
	Source
	Columns []string `json:"columns"`
	// Types holds the server's name for each column's type.
	Types []string `json:"types"`
	// Rows holds text, which unlike a JSON number reaches every client exactly.
	Rows [][]*string `json:"rows"`
	// Truncated says that rows are left out, or values cut.
	Truncated bool `json:"truncated"`
	// Cut lists the columns, from 0, of which the last row has only the beginning.
	Cut []int `json:"cut,omitempty"`
	// Redacted says that a credential in some value was masked.
	Redacted bool `json:"redacted,omitempty"`
	// Affected counts the rows that a write touched.
	Affected     *int64 `json:"affected,omitempty"`
	Milliseconds int64  `json:"milliseconds"`
}

// sheet collects a Result until it is full.
type sheet struct {
	Result
	rowLimit, room int
	scrub          func(string) string
}

func newSheet(source Source, rowLimit int, scrub func(string) string) *sheet {
	return &sheet{Result{Source: source, Columns: []string{}, Types: []string{}, Rows: [][]*string{}}, rowLimit, replyRoom, scrub}
}

func (s *sheet) addColumn(name, typeName string) {
	s.Columns, s.Types = append(s.Columns, name), append(s.Types, typeName)
	s.room -= cost(name) + cost(typeName) + cutCost
}

// add takes a row, in which nil is NULL, and reports whether it wants another.
func (s *sheet) add(values [][]byte) bool {
	if s.Truncated || len(s.Rows) == s.rowLimit {
		s.Truncated = true
		return false
	}
	row, long, redacted, total := make([]*string, len(values)), false, false, cost("")
	for i, value := range values {
		total += cost("")
		if value == nil {
			continue
		}
		text := string(value[:min(len(value), valueSample)])
		row[i] = new(s.scrub(text))
		long, redacted = long || len(value) > longestValue, redacted || *row[i] != text
		total += cost(*row[i]) - cost("")
	}
	if s.Truncated = long || total > s.room; s.Truncated {
		if total > s.room && len(s.Rows) > 0 {
			return false
		}
		s.shorten(row, values)
	}
	s.Rows, s.room, s.Redacted = append(s.Rows, row), s.room-total, s.Redacted || redacted
	return !s.Truncated
}

// shorten cuts the longest values of a row, all to one length, until it fits.
func (s *sheet) shorten(row []*string, values [][]byte) {
	tooCostly := func(length int) bool {
		total := cost("")
		for _, text := range row {
			if text == nil {
				text = new("")
			}
			total += cost(prefix(*text, length))
		}
		return total > s.room
	}
	length := max(0, sort.Search(longestValue+1, tooCostly)-1)
	for i, text := range row {
		if text != nil && (len(*text) > length || len(values[i]) > valueSample) {
			row[i], s.Cut = new(prefix(*text, length)), append(s.Cut, i)
		}
	}
}

// prefix cuts text to at most length bytes, between two characters.
func prefix(text string, length int) string {
	if len(text) <= length {
		return text
	}
	for length > 0 && !utf8.RuneStart(text[length]) {
		length--
	}
	return text[:length]
}

// cost is the most that a string adds to an MCP reply, which holds it once as
// JSON and once more as the text of that JSON.
func cost(text string) int {
	const punctuation, shortEscape, longEscape = 10, 6, 13
	total := punctuation
	for _, r := range text {
		switch {
		case strings.ContainsRune("\"\\\n\r\t", r):
			total += shortEscape
		case r < ' ' || strings.ContainsRune("<>&\u2028\u2029\ufffd", r):
			total += longEscape
		default:
			total += 2 * utf8.RuneLen(r)
		}
	}
	return total
}
