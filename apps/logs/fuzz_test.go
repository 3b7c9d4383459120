package logs

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/berth/berth/home"
	"github.com/berth/berth/redact"
)

// FuzzLogOutput takes what an app prints to the lines that are stored and shown.
// A "§" stands for a secret, a "¶" for a line of a key, and a "∞" for nearly a longest line.
func FuzzLogOutput(f *testing.F) {
	for _, text := range []string{
		"one\r\ntwo §\n\n10%\r20%\r\x1b[0m\nunended §", "\x1b[1;31mré😀d\x1b[m \x1b]0;title\a\x1b(B\xc2\x9b\xff\t\x1b",
		"-----BEGIN PRIVATE KEY-----\n¶\nYQ==\n-----END PRIVATE KEY-----\n", "∞é password=abc123 § and on and on\n",
	} {
		f.Add(text, "abab\ncd", []byte{0, 2, 200})
	}
	const secret, keyLine = "hunter2hunter2", "Zq9Zq9Zq9Zq9Zq9Zq9"
	f.Fuzz(func(t *testing.T, pattern, otherSecret string, sizes []byte) {
		text := strings.NewReplacer("§", secret, "¶", keyLine).Replace(pattern)
		text = strings.Replace(text, "∞", strings.Repeat(".", longestLine-20), 1)
		secrets, reads := []string{secret, otherSecret}, 0
		whole := stored(text, secrets, func() int { return everything })
		divided := stored(text, secrets, func() int {
			if reads++; reads > len(sizes) {
				return quietRead
			}
			size := int(sizes[reads-1])
			return 1 + size + max(size-127, 0)*256
		})
		if divided != whole {
			t.Fatalf("got %q, but from one read %q", divided, whole)
		}
		// A value that a control character interrupts is not the exact value.
		if strings.Contains(whole, secret) && !strings.Contains(pattern, "h") {
			t.Fatalf("the secret shows in %q", whole)
		}
		if isPlain := !strings.ContainsAny(pattern, "\r§∞") && !strings.Contains(text, keyHint) && len(text) <= longestLine; isPlain {
			if got := stored(text, nil, func() int { return 3 }); got != text && got != text+"\n" {
				t.Fatalf("%q is stored as %q", text, got)
			}
		}
		key := "\n-----BEGIN PRIVATE KEY-----\n" + secret + keyLine + "\n"
		if got := stored(text+key, nil, func() int { return quietRead }); strings.HasSuffix(got, secret+keyLine+"\n") {
			t.Fatalf("the key shows in %q", got)
		}
		for line := range strings.Lines(whole) {
			checkShown(t, strings.TrimSuffix(line, "\n"))
		}
	})
}

func checkShown(t *testing.T, line string) {
	shown := plain(line)
	if !utf8.ValidString(shown) || plain(shown) != shown || strings.ContainsFunc(shown, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
		t.Fatalf("%q is shown as %q", line, shown)
	}
	if len(line) > longestLine && !strings.Contains(line, redact.Mask) && !strings.ContainsRune(line, utf8.RuneError) {
		t.Fatalf("a line has %d bytes", len(line))
	}
	at := 0
	for _, style := range stylesOf(line) {
		if style.At < at || style.At > len(utf16.Encode([]rune(shown))) || strings.Trim(style.Codes, "0123456789:;") != "" {
			t.Fatalf("%q has the style %+v", line, style)
		}
		at = style.At
	}
}

// FuzzLogRecord stores text as records, divided at each "|", and tears one write.
// It then reads them back, and reads text itself as a segment.
func FuzzLogRecord(f *testing.F) {
	f.Add("one\ntwo|<é\u2028\"|\xff\xfe||last", uint(1), uint(9), uint8(2))
	f.Add(strings.Repeat("long ", 300)+"|b|c", uint(0), uint(1530), uint8(0))
	f.Add(string(record{stamp: 2, replaces: 1, stream: Stderr}.seal(record{stamp: 1, draft: true}.seal([]byte("a\n")))), uint(0), uint(0), uint8(1))
	f.Add(string(record{stamp: 1}.seal([]byte("no line end"))), uint(0), uint(0), uint8(1))
	dir := f.TempDir()
	write := func(t *testing.T, content []byte) {
		path := segmentPath(dir, home.Hash("web"), 0)
		os.Remove(path) // Some file systems flush a file that is written over.
		must(t, os.WriteFile(path, content, 0o600))
	}

	f.Fuzz(func(t *testing.T, text string, torn, kept uint, limit uint8) {
		var segment []byte
		var want []string
		records := strings.SplitN(text, "|", 20)
		for i, lines := range records {
			sealed := record{stamp: int64(i + 1), stream: Stdout}.seal([]byte(lines + "\n"))
			if uint(i) == torn {
				// With part of its checksum left, the next line could happen to complete it.
				segment = append(segment, sealed[:kept%uint(len(sealed)-7)]...)
				continue
			}
			segment = append(segment, sealed...)
			want = append(want, strings.Split(strings.ReplaceAll(lines, "\xff", "\xfe"), "\n")...)
		}
		write(t, segment)
		expect(t, query(t, dir, Query{Limit: everything, Raw: true}), want...)
		if got := readInPages(t, dir, Query{Limit: 1 + int(limit), Raw: true}, len(want)); !slices.Equal(got, want) {
			t.Fatalf("paged %q, want %q", got, want)
		}
		if got := readInPages(t, dir, Query{Limit: everything, MaxBytes: 200 + 8*int(limit), Styled: true}, len(want)); len(got) != len(want) {
			t.Fatalf("paged %q, want all of %q", got, want)
		}

		write(t, []byte(text))
		for _, line := range texts(query(t, dir, Query{Limit: everything, Raw: true})) {
			if !strings.Contains(text, line) {
				t.Fatalf("%q is not in the segment", line)
			}
		}
		query(t, dir, Query{Limit: everything, After: cursorAfter(0).String()})
	})
}

// readInPages follows the cursors from the start, through at most so many lines.
func readInPages(t *testing.T, dir string, q Query, most int) (all []string) {
	for q.After = cursorAfter(0).String(); ; {
		page := query(t, dir, q)
		if encoded, _ := json.Marshal(page.Lines); q.MaxBytes > 0 && len(encoded) > q.MaxBytes {
			t.Fatalf("a page has %d bytes, over %d", len(encoded), q.MaxBytes)
		}
		if all = append(all, texts(page)...); !page.Truncated || page.Cursor == q.After || len(all) > most {
			return all
		}
		q.After = page.Cursor
	}
}
