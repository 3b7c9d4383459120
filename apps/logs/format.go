// Package logs stores what a workspace's apps print, and reads it back. One
// Writer stores; any number of processes read meanwhile, and take no lock.
//
// # Stored format, version 1
//
// Later releases must keep reading this. Another format takes another suffix.
//
// An app's log is a few append-only segments, named HASH.AFTER.v1. HASH is
// home.Hash of the app's name. AFTER is 16 hex digits: the stamp of the app's
// last record before this segment, or 0.
//
// A record is whole lines, each ending in "\n", and then a trailer: the byte
// 0xFF, 44 characters of base64, and "\n". The lines never hold 0xFF, so a
// trailer can be found from any offset and in either direction. Bytes that no
// valid trailer claims are left from a torn write, and are skipped. The base64
// holds these fields, big-endian:
//
//	stamp     8  the record's place in the workspace's order
//	time      8  the clock, in Unix nanoseconds
//	replaces  8  the stamp of the draft that the first line supersedes, or 0
//	length    4  of the lines, in bytes
//	flags     1  1: stderr; 2: a draft, which is one line that had not ended
//	check     4  the IEEE CRC-32 of the fields above
//
// Stamps rise strictly over all the apps of a folder, and none is less than its
// record's time. A record is whole before one with a higher stamp is begun.
package logs

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Stream says which of an app's outputs a line came from.
type Stream string

// The streams.
const (
	Stdout Stream = "stdout"
	Stderr Stream = "stderr"
)

const (
	suffix = ".v1"

	// Neither byte occurs in UTF-8, so swapping them alters no valid text.
	trailerMark, markStandIn = 0xFF, 0xFE

	fieldsSize  = 29
	checkedSize = fieldsSize + crc32.Size
	trailerSize = 1 + checkedSize/3*4 + 1

	stderrFlag, draftFlag = 1, 2
)

// A record is what its trailer says.
type record struct {
	stamp, time, replaces int64
	stream                Stream
	draft                 bool
	// start and end are the offsets of its lines, once read from a segment.
	start, end int64
}

// seal turns lines into a stored record, in place if there is room.
func (r record) seal(lines []byte) []byte {
	for rest := lines; ; {
		i := bytes.IndexByte(rest, trailerMark)
		if i < 0 {
			break
		}
		rest[i], rest = markStandIn, rest[i+1:]
	}
	var flags byte
	if r.stream == Stderr {
		flags |= stderrFlag
	}
	if r.draft {
		flags |= draftFlag
	}
	fields := make([]byte, 0, checkedSize)
	for _, field := range [...]int64{r.stamp, r.time, r.replaces} {
		fields = binary.BigEndian.AppendUint64(fields, uint64(field))
	}
	fields = append(binary.BigEndian.AppendUint32(fields, uint32(len(lines))), flags)
	fields = binary.BigEndian.AppendUint32(fields, crc32.ChecksumIEEE(fields))
	return append(base64.StdEncoding.AppendEncode(append(lines, trailerMark), fields), '\n')
}

// parseTrailer reads the trailer that text starts with, at that offset of a segment.
func parseTrailer(text []byte, offset int64) (record, bool) {
	var fields [checkedSize]byte
	n, err := base64.StdEncoding.Decode(fields[:], text[1:trailerSize-1])
	if err != nil || n != checkedSize || text[trailerSize-1] != '\n' ||
		crc32.ChecksumIEEE(fields[:fieldsSize]) != binary.BigEndian.Uint32(fields[fieldsSize:]) {
		return record{}, false
	}
	r := record{
		stamp:    int64(binary.BigEndian.Uint64(fields[0:])),
		time:     int64(binary.BigEndian.Uint64(fields[8:])),
		replaces: int64(binary.BigEndian.Uint64(fields[16:])),
		start:    offset - int64(binary.BigEndian.Uint32(fields[24:])),
		end:      offset,
		stream:   Stdout,
		draft:    fields[28]&draftFlag != 0,
	}
	if fields[28]&stderrFlag != 0 {
		r.stream = Stderr
	}
	return r, r.start >= 0
}

// A segment is one file of an app's log.
type segment struct {
	path  string
	after int64
}

func segmentPath(dir, hash string, after int64) string {
	return filepath.Join(dir, fmt.Sprintf("%s.%016x%s", hash, after, suffix))
}

// listSegments returns the segments under each app's hash, oldest first.
func listSegments(dir string) (map[string][]segment, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	logs := make(map[string][]segment)
	for _, entry := range entries {
		name, ours := strings.CutSuffix(entry.Name(), suffix)
		hash, digits, _ := strings.Cut(name, ".")
		if after, err := strconv.ParseInt(digits, 16, 64); ours && err == nil {
			logs[hash] = append(logs[hash], segment{filepath.Join(dir, entry.Name()), after})
		}
	}
	return logs, err
}
