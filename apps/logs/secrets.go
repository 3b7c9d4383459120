package logs

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/berth/berth/redact"
)

// shortestSecret is the least that is worth hiding, of a secret or of its start.
const shortestSecret = gramSize

// A secretFilter masks exact values in a stream, however its reads divide them.
type secretFilter struct {
	secrets []*needle
	// held is the end of the stream, kept back because a secret starts that way.
	held []byte
	// covered counts the bytes of held that the last mask already stands for.
	covered int
}

type span struct{ start, end int }

func newSecretFilter(secrets []string) secretFilter {
	var f secretFilter
	for _, secret := range secrets {
		// Programs trim values, and terminals and parsers change their line ends.
		secret = strings.TrimSpace(secret)
		unix := strings.ReplaceAll(secret, "\r\n", "\n")
		for _, form := range slices.Compact([]string{unix, secret, strings.ReplaceAll(unix, "\n", "\r\n")}) {
			if len(form) >= shortestSecret {
				f.secrets = append(f.secrets, newNeedle(form))
			}
		}
	}
	return f
}

// filter returns what can be let through now, which may lie in text or in scratch.
func (f *secretFilter) filter(text []byte, scratch *[]byte) []byte {
	if len(f.held) > 0 {
		*scratch = append(append((*scratch)[:0], f.held...), text...)
		text = *scratch
	}
	hold := f.undecided(text)
	out, covered := f.mask(text, hold)
	f.held, f.covered = append(f.held[:0], text[hold:]...), covered
	return out
}

// mask returns text up to end with its secrets masked, and how far the last of
// them reaches past end.
func (f *secretFilter) mask(text []byte, end int) (out []byte, overhang int) {
	done := f.covered
	for _, found := range f.find(text) {
		if found.start >= end {
			break
		}
		if found.start >= done {
			out = append(append(out, text[done:found.start]...), redact.Mask...)
		}
		done = max(done, found.end)
	}
	rest, overhang := text[min(done, end):end], max(done-end, 0)
	if out == nil {
		return rest, overhang
	}
	return append(out, rest...), overhang
}

// find returns every occurrence of a secret, in order, overlapping ones too.
func (f *secretFilter) find(text []byte) (spans []span) {
	for _, secret := range f.secrets {
		for at := 0; ; at++ {
			i := secret.index(text[at:])
			if i < 0 {
				break
			}
			at += i
			spans = append(spans, span{at, at + len(secret.value)})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return spans
}

// undecided returns where the longest end of text starts that could yet become a secret.
func (f *secretFilter) undecided(text []byte) int {
	first := len(text)
	for _, secret := range f.secrets {
		for at := max(len(text)-len(secret.value)+1, 0); at < first; at++ {
			if text[at] == secret.value[0] && bytes.HasPrefix(secret.value, text[at:]) {
				first = at
			}
		}
	}
	return first
}

// rest returns what is held, as it would be let through if the stream ended here.
func (f *secretFilter) rest() []byte {
	out, _ := f.mask(f.held, len(f.held))
	return out
}

// harmless returns what is held if it is too little to give a secret away, so
// that a prompt keeps its last letters.
func (f *secretFilter) harmless() []byte {
	if len(f.held) >= shortestSecret || bytes.ContainsAny(f.held, "\r\n") {
		return nil
	}
	return f.rest()
}
