package logs

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/berth/berth/redact"
)

const (
	// keyHint is the end of a key's label. A search is quickest from a rare letter.
	keyHint = "VATE KEY"
	keyEnd  = "-----END "
	// keyPadding is what may surround a line of a key.
	keyPadding = " \t\"'`,"
	// bodyRun is the length from which a run of base64 is taken for a key's body.
	bodyRun = 16
	// keyPatience is how many lines without such a run a key may have. It allows
	// for headers, yet a key that is only mentioned does not swallow the log.
	keyPatience = 5
)

var (
	keyBegin  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----`) })
	base64Run = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z0-9+/=]+`) })
)

// A keyFilter masks the bodies of PEM private keys, which a reader could not
// recognise one line at a time. Their lines may carry a logger's prefix or quotes.
type keyFilter struct {
	// patience is above zero inside a key.
	patience int
	// column is where the last line of the body started.
	column int
}

func (k *keyFilter) inside() bool { return k.patience > 0 }

// filter takes each line in turn.
func (k *keyFilter) filter(line []byte) []byte {
	if !k.inside() && !bytes.Contains(line, []byte(keyHint)) {
		return line
	}
	var out bytes.Buffer
	for rest, opened := plain(string(line)), false; ; opened = true {
		begin := keyBegin().FindStringIndex(rest)
		part := rest
		if begin != nil {
			part = rest[:begin[0]]
		}
		if k.inside() {
			part = k.maskToEnd(part, opened)
		}
		out.WriteString(part)
		if begin == nil {
			return out.Bytes()
		}
		out.WriteString(rest[begin[0]:begin[1]])
		*k, rest = keyFilter{patience: keyPatience, column: begin[0]}, rest[begin[1]:]
	}
}

// maskToEnd masks text up to the key's end. opened says that the key began on this line.
func (k *keyFilter) maskToEnd(text string, opened bool) string {
	end := strings.Index(text, keyEnd)
	if end < 0 {
		return k.maskBody(text)
	}
	defer func() { k.patience = 0 }()
	if opened {
		return redact.Mask + text[end:]
	}
	return k.maskBody(text[:end]) + text[end:]
}

func (k *keyFilter) maskBody(text string) string {
	k.patience--
	var out strings.Builder
	done := 0
	for _, run := range base64Run().FindAllStringIndex(text, -1) {
		start, end := run[0], run[1]
		long := end-start >= bodyRun
		// A body's last line is short. It ends its line, and stands alone or
		// below the line before.
		ends := strings.Trim(text[end:], keyPadding) == "" || strings.HasPrefix(text[end:], `\n`)
		placed := start == k.column || strings.TrimLeft(text[:start], keyPadding) == ""
		if !long && (!ends || !placed || text[start:end] == "+") { // That joins quoted lines.
			continue
		}
		if long {
			*k = keyFilter{patience: keyPatience, column: start}
		}
		out.WriteString(text[done:start])
		out.WriteString(redact.Mask)
		done = end
	}
	return out.String() + text[done:]
}
