// Package redact knows what credentials look like. It screens the keys of
// input, and scrubs secrets from output while leaving ordinary text alone.
package redact

import (
	"cmp"
	"slices"
	"strings"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

const (
	minExact  = 4 // a shorter value would match all over ordinary text
	maxPasses = 8
)

// A Scrubber removes secrets from text, by shape and by exact value. It is
// immutable. The zero value scrubs shapes only.
type Scrubber struct {
	exact []string
}

// New returns a Scrubber that also removes the given values. It ignores those
// of fewer than four bytes.
func New(exact ...string) Scrubber {
	return Scrubber{exact: slices.DeleteFunc(slices.Clone(exact), func(value string) bool {
		return len(value) < minExact || strings.Contains(Mask, value)
	})}
}

// Text returns text with each secret replaced by Mask. It takes linear time,
// and scrubbing its result changes nothing.
func (s Scrubber) Text(text string) string {
	// A mask changes the context of its neighbours, which can reveal another shape.
	for range maxPasses {
		scrubbed := mask(text, s.find(text))
		if scrubbed == text {
			return text
		}
		text = scrubbed
	}
	return Mask // only text built for the purpose fails to settle
}

// A span is the byte range of a secret. An empty one means that none was found.
type span struct{ start, end int }

func (s Scrubber) find(text string) []span {
	spans := findShapes(text)
	for _, value := range s.exact {
		for at := 0; ; {
			i := strings.Index(text[at:], value)
			if i < 0 {
				break
			}
			at += i + len(value)
			spans = append(spans, span{at - len(value), at})
		}
	}
	return spans
}

// mask replaces spans, and merges those that overlap so that no part of either shows.
func mask(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	out.Grow(len(text))
	done := 0
	for _, secret := range spans {
		if secret.start >= done {
			out.WriteString(text[done:secret.start])
			out.WriteString(Mask)
		}
		done = max(done, secret.end)
	}
	out.WriteString(text[done:])
	return out.String()
}
