package metrics

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/berth/berth/home"
)

const (
	// segmentBytes holds an hour's samples of MaxSeries keys of the usual length.
	segmentBytes = 1 << 20
	olderSuffix  = ".1"
)

// Sample is an app at one moment.
type Sample struct {
	Time       time.Time `json:"time"`
	Generation int64     `json:"generation"`
	// Usage is nil if the app's processes cannot be seen.
	Usage     *Usage  `json:"usage,omitempty"`
	Values    []Value `json:"values,omitempty"`
	Truncated bool    `json:"truncated,omitempty"`
	// Problems says what was wrong with each endpoint that gave no values.
	Problems []string `json:"problems,omitempty"`
}

// Usage is what an app's processes use together.
type Usage struct {
	// CPU is in per cent of one core, since the sample before.
	CPU    float64 `json:"cpu"`
	Memory int64   `json:"memory"`
}

// History is one app's samples: a file with a line for each, and the file
// before it. It takes none of a supervisor's memory, and outlives it.
type History string

// HistoryOf returns an app's history, which may be empty.
func HistoryOf(dir home.Dir, workspaceID, app string) History {
	return History(filepath.Join(dir.Metrics(workspaceID), home.Hash(app)))
}

// Append adds a sample. It makes the workspace's folder, but never a state
// folder that was deleted.
func (h History) Append(sample Sample) error {
	line, err := json.Marshal(sample)
	if err != nil {
		return err
	}
	path := string(h)
	if info, err := os.Stat(path); err != nil {
		_ = os.Mkdir(filepath.Dir(filepath.Dir(path)), 0o700) // Opening reports what matters.
		_ = os.Mkdir(filepath.Dir(path), 0o700)
	} else if info.Size() >= segmentBytes {
		if err := os.Rename(path, path+olderSuffix); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// The newline comes first, so that a line cut by a full disk spoils no other.
	_, err = file.Write(append([]byte("\n"), line...))
	return errors.Join(err, file.Close())
}

// Newest returns at most n samples, the oldest first.
func (h History) Newest(n int) (samples []Sample, _ error) {
	var newer []byte
	for _, path := range []string{string(h), string(h) + olderSuffix} {
		if len(samples) == n {
			break
		}
		lines, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if len(newer) > 0 && bytes.HasPrefix(lines, newer) {
			break // It was renamed between the two reads.
		}
		for newer = lines; len(lines) > 0 && len(samples) < n; {
			start := max(bytes.LastIndexByte(lines, '\n'), 0)
			var sample Sample
			if json.Unmarshal(lines[start:], &sample) == nil {
				samples = append(samples, sample)
			}
			lines = lines[:start]
		}
	}
	slices.Reverse(samples)
	return samples, nil
}
