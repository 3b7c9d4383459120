package metrics

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// parseText yields the samples of Prometheus or OpenMetrics text, each named
// with its labels. It skips histograms' buckets, whose sum and count remain.
//
// The official parser links protobuf, which every shell call would initialise.
func parseText(page []byte, yield func(name string, number float64)) error {
	at := 0
	for line := range bytes.Lines(page) {
		at++
		if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == '#' {
			continue
		}
		name, labels, number, ok := parseSample(line)
		if !ok {
			return fmt.Errorf("sent neither a JSON object nor Prometheus text (line %d)", at)
		}
		if !strings.HasSuffix(name, "_bucket") || !strings.Contains(labels, `le="`) {
			yield(name+labels, number)
		}
	}
	return nil
}

// parseSample reads: name, {labels}, value, timestamp, # exemplar. A name with
// other characters than nameCharacters is quoted, as the first of the labels.
func parseSample(line []byte) (name, labels string, number float64, ok bool) {
	const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_:.0123456789"
	rest := bytes.TrimLeft(line, nameCharacters)
	name = string(line[:len(line)-len(rest)])
	if braced := bytes.TrimSpace(rest); bytes.HasPrefix(braced, []byte("{")) {
		end := bracedLength(braced)
		if inner := bytes.Trim(braced[1:max(end-1, 1)], " ,"); len(inner) > 0 {
			labels = "{" + string(inner) + "}"
		}
		rest = braced[end:]
	} else if len(braced) == len(rest) {
		return "", "", 0, false
	}
	rest, _, _ = bytes.Cut(rest, []byte("#"))
	words := strings.Fields(string(rest))
	if name+labels == "" || len(words) == 0 || len(words) > 2 {
		return "", "", 0, false
	}
	if _, err := strconv.ParseFloat(words[len(words)-1], 64); err != nil {
		return "", "", 0, false
	}
	number, err := strconv.ParseFloat(words[0], 64)
	return name, labels, number, err == nil
}

// bracedLength is quotedLength for labels, whose values may hold braces.
func bracedLength(text []byte) int {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i += quotedLength(text[i:]) - 1
		case '}':
			return i + 1
		}
	}
	return len(text)
}
