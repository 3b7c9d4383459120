package logs

import (
	"errors"
	"strconv"
	"strings"
)

// ErrBadCursor is returned for a Query.After that no Page gave.
var ErrBadCursor = errors.New("not a log cursor")

const cursorPrefix = "c1."

// A cursor is the first place not yet read: a line of the record with that
// stamp. Stamps span the workspace, so it serves for any choice of apps.
type cursor struct{ stamp, line int64 }

func cursorAfter(stamp int64) cursor { return cursor{stamp: stamp + 1} }

func (c cursor) String() string {
	return cursorPrefix + strconv.FormatInt(c.stamp, 36) + "." + strconv.FormatInt(c.line, 36)
}

func parseCursor(text string) (cursor, error) {
	stamp, line, _ := strings.Cut(strings.TrimPrefix(text, cursorPrefix), ".")
	var c cursor
	// What fails to parse does not print the same.
	c.stamp, _ = strconv.ParseInt(stamp, 36, 64)
	c.line, _ = strconv.ParseInt(line, 36, 64)
	if c.stamp < 1 || c.line < 0 || c.String() != text {
		return cursor{}, ErrBadCursor
	}
	return c, nil
}
