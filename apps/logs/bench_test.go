package logs

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
)

const benchLine = "2030-01-02T03:04:05Z INFO POST /api/orders/12345 status=201 took=12ms user=someone request=0a1b2c3d\n"

// printLines writes 2 million 100-byte lines, 64 kB at a time.
func printLines(b *testing.B, out io.Writer, line string) {
	chunk := []byte(strings.Repeat(line, 640))
	for range 2_000_000 / 640 {
		_, err := out.Write(chunk)
		must(b, err)
	}
}

func BenchmarkCapture(b *testing.B) {
	for _, c := range []struct {
		name, line string
		secrets    []string
	}{
		{"plain", benchLine, nil},
		{"secrets", benchLine, []string{"tulip-garden-42", "s3cr3t-0f-some-length", "postgres://app:pw@localhost/app"}},
		{"crlf", benchLine[:98] + "\r\n", nil},
		{"one line", benchLine[:99] + " ", nil},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := newWriter(b)
			for b.Loop() {
				a := start(b, w, Source{App: "web", Secrets: c.secrets})
				printLines(b, a.out, c.line)
				a.exit()
			}
		})
	}
}

func BenchmarkStartAndFinish(b *testing.B) {
	w := newWriter(b)
	for b.Loop() {
		start(b, w, web).exit()
	}
}

func BenchmarkRead(b *testing.B) {
	empty, chunks, singles, many := newWriter(b), newWriter(b), newWriter(b), newWriter(b)
	a := start(b, chunks, web)
	printLines(b, a.out, benchLine)
	a.exit()
	var middle string
	for i := range 250_000 {
		if put(singles, "web", benchLine); i == 150_000 {
			middle = query(b, singles.dir, Query{}).Cursor
		}
	}
	var apps []string
	for i := range 20 {
		apps = append(apps, fmt.Sprint("app", i))
		put(many, apps[i], strings.Repeat(benchLine, 20))
	}
	for _, c := range []struct {
		name string
		w    *Writer
		q    Query
	}{
		{"empty", empty, Query{}},
		{"tail of large writes", chunks, Query{}},
		{"tail of small writes", singles, Query{}},
		{"tail of 20 apps", many, Query{Apps: apps}},
		{"idle poll of 20 apps", many, Query{Apps: apps, After: query(b, many.dir, Query{}).Cursor}},
		{"from the middle", singles, Query{After: middle}},
		{"grep of a full log", chunks, Query{Grep: regexp.MustCompile("absent")}},
	} {
		b.Run(c.name, func(b *testing.B) {
			c.q.Limit = 200
			for b.Loop() {
				query(b, c.w.dir, c.q)
			}
		})
	}
}
