package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// inventor makes up names and text, so that nothing is tuned to one input. It
// is for one goroutine.
type inventor struct {
	*rand.Rand
	vocabulary []string
	named      int
}

func newInventor(seed uint64) *inventor {
	v := &inventor{Rand: rand.New(rand.NewPCG(seed, 9))}
	const consonants, vowels = "bcdfghklmnprstvz", "aeiou"
	for range 2000 {
		var word []byte
		for range 1 + v.IntN(4) {
			word = append(word, consonants[v.IntN(len(consonants))], vowels[v.IntN(len(vowels))])
		}
		v.vocabulary = append(v.vocabulary, string(word))
	}
	return v
}

func oneOf[T any](v *inventor, choices ...T) T { return choices[v.IntN(len(choices))] }

func (v *inventor) word() string { return oneOf(v, v.vocabulary...) }

// name is never the same twice.
func (v *inventor) name() string {
	v.named++
	return fmt.Sprintf("%s-%s-%d", v.word(), v.word(), v.named)
}

func (v *inventor) sentence() string {
	words := make([]string, 3+v.IntN(9))
	for i := range words {
		words[i] = v.word()
	}
	return strings.Join(words, " ")
}

func (v *inventor) lines(count int, line func() string) string {
	var text strings.Builder
	for range count {
		text.WriteString(line() + "\n")
	}
	return text.String()
}

func (v *inventor) file() string { return v.lines(20+v.IntN(40), v.sentence) }

func (v *inventor) logLine() string {
	switch v.IntN(5) {
	case 0:
		return fmt.Sprintf(`{"level":%q,"msg":%q,"trace":"%016x"}`, oneOf(v, "info", "warn", "debug"), v.sentence(), v.Uint64())
	case 1:
		return fmt.Sprintf("\033[3%dm[%s]\033[0m %s ✓", 1+v.IntN(6), v.word(), v.sentence())
	case 2:
		return fmt.Sprintf("    at %s (/src/%s/%s.js:%d:%d)", v.word(), v.word(), v.word(), v.IntN(900), v.IntN(80))
	}
	return fmt.Sprintf("%s http://localhost/%s/%d?%s=%s %d in %d ms",
		oneOf(v, "GET", "POST"), v.word(), v.IntN(1e5), v.word(), v.word(), oneOf(v, 200, 304, 404), v.IntN(300))
}
