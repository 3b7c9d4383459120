package metrics

import (
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	percent      = "percent"
	byteCount    = "bytes"
	seconds      = "seconds"
	milliseconds = "milliseconds"
)

// unitOf goes by the last word of a name, as in heap_bytes or latencyMs.
func unitOf(key string) string {
	name, _, _ := strings.Cut(key, "{")
	name = strings.TrimSuffix(strings.TrimSuffix(name, "_total"), "_sum")
	start := strings.LastIndexAny(name, "._-ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	switch word := strings.ToLower(strings.TrimLeft(name[max(start, 0):], "._-")); word {
	case percent, byteCount, seconds, milliseconds:
		return word
	case "ms":
		return milliseconds
	}
	return ""
}

func format(value float64, unit string) string {
	switch unit {
	case percent:
		return decimal(value) + "%"
	case seconds:
		if value != 0 && math.Abs(value) < 1 {
			return format(value*float64(time.Second/time.Millisecond), milliseconds)
		}
		return decimal(value) + " s"
	case milliseconds:
		return decimal(value) + " ms"
	case byteCount:
		names := []string{"B", "KiB", "MiB", "GiB", "TiB"}
		for math.Abs(value) >= 1024 && len(names) > 1 {
			value, names = value/1024, names[1:]
		}
		return decimal(value) + " " + names[0]
	}
	return decimal(value)
}

// decimal keeps three digits, or all before the point where a person could count them.
func decimal(value float64) string {
	if magnitude := math.Abs(value); magnitude >= 100 && magnitude < 1e15 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}
