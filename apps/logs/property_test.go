package logs

import (
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// Runs repeat unless the command line gives another seed.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func joined(most int, parts ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 0, most), func(parts []string) string { return strings.Join(parts, "") })
}

// stored returns the lines that a Capture makes of text, given each read's size.
func stored(text string, secrets []string, size func() int) string {
	var lines lineCutter
	var out, scratch []byte
	filter := newSecretFilter(secrets)
	for text != "" {
		n := min(size(), len(text))
		out, text = lines.cut(out, filter.filter([]byte(text[:n]), &scratch)), text[n:]
		lines.preview(filter.harmless())
	}
	return string(lines.end(lines.cut(out, filter.rest())))
}

func TestReadsMayDivideAStreamAnywhere(t *testing.T) {
	secrets := []string{"abab", "babc", "ab\ncd", "ababab!"}
	stream := joined(40, "a", "b", "ab", "c", "cd", "!", " ", "\n", "\r", "é", "\x1b[0m",
		"-----BEGIN PRIVATE KEY-----", "-----END ", "Zq9Zq9Zq9Zq9Zq9Zq9")
	rapid.Check(t, func(t *rapid.T) {
		text := stream.Draw(t, "text")
		whole := stored(text, secrets, func() int { return everything })
		if divided := stored(text, secrets, func() int { return rapid.IntRange(1, 9).Draw(t, "size") }); divided != whole {
			t.Fatalf("got %q, but from one read %q", divided, whole)
		}
		// A value that a colour code interrupts is not the exact value.
		shows := strings.Contains(whole, secrets[0]) || strings.Contains(whole, secrets[1])
		if shows && !strings.ContainsRune(text, escape) {
			t.Fatalf("a secret shows in %q", whole)
		}
	})
}

func TestNeedleAgreesWithIndex(t *testing.T) {
	noise := joined(60, "a", "b", "aaaa", "abab")
	rapid.Check(t, func(t *rapid.T) {
		value := "abab" + noise.Draw(t, "value")
		text := noise.Draw(t, "before") + value[:len(value)-rapid.IntRange(0, 1).Draw(t, "cut")] + noise.Draw(t, "after")
		if got, want := newNeedle(value).index([]byte(text)), strings.Index(text, value); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func TestPlainTextIsInert(t *testing.T) {
	noise := joined(20, "\x1b", "[", "]", "(", "1;", "m", "\\", "\a", "é", "\xc2", "\x9b", "\xff", "\x7f", "x")
	rapid.Check(t, func(t *rapid.T) {
		got := plain(noise.Draw(t, "text"))
		if !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestPagesAgreeWithAList(t *testing.T) {
	apps, dir := []string{"web", "<api>"}, newWriter(t).dir
	text := joined(4, "a", "b", "<", `"`, "\u2028", "\x01", "\xfe", "é", strings.Repeat("x", 700))
	rapid.Check(t, func(t *rapid.T) {
		must(t, os.RemoveAll(dir))
		must(t, os.MkdirAll(dir, 0o700))
		q := Query{
			Apps: apps, Raw: true, Limit: rapid.IntRange(1, 12).Draw(t, "limit"),
			MaxBytes: rapid.SampledFrom([]int{0, 3000, 6000}).Draw(t, "maxBytes"),
			Grep:     regexp.MustCompile(rapid.SampledFrom([]string{"", "a"}).Draw(t, "grep")),
		}
		q.After = query(t, dir, Query{}).Cursor
		w := OpenWriter(dir)
		defer func() { w.Close() }()
		var written, paged []string
		read := func(q Query) Page {
			page := query(t, dir, q)
			if encoded, _ := json.Marshal(page.Lines); len(page.Lines) > q.Limit || q.MaxBytes > 0 && len(encoded) > q.MaxBytes {
				t.Fatalf("%d lines in %d bytes", len(page.Lines), len(encoded))
			}
			return page
		}
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				w.segmentSize = 6000
				lines := rapid.SliceOfN(text, 1, 4).Draw(t, "lines")
				if len(onDisk(t, dir)) > 2*6000 {
					t.Skip("rotation would drop lines")
				}
				put(w, rapid.SampledFrom(apps).Draw(t, "app"), strings.Join(lines, "\n")+"\n")
				written = append(written, slices.DeleteFunc(lines, func(line string) bool { return !q.Grep.MatchString(line) })...)
			},
			"restart": func(*rapid.T) {
				w.Close()
				w = OpenWriter(dir)
			},
			"page": func(t *rapid.T) {
				page := read(q)
				q.After, paged = page.Cursor, append(paged, texts(page)...)
				if !slices.Equal(paged, written[:len(paged)]) || page.Truncated != (len(paged) < len(written)) || page.Truncated && len(page.Lines) == 0 {
					t.Fatalf("paged %q of %q, truncated: %v", paged, written, page.Truncated)
				}
			},
			"tail": func(t *rapid.T) {
				q := q
				q.After = ""
				page := read(q)
				expect(t, page, written[len(written)-len(page.Lines):]...)
				if page.Truncated != (len(page.Lines) < len(written)) {
					t.Fatalf("Truncated is %v", page.Truncated)
				}
			},
		})
	})
}
