package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/berth/berth/apps/textfile"
	"github.com/berth/berth/command"
)

// The limits of a manifest, beside its size and those of single keys.
const (
	maxApps = 200
	// maxNameLength bounds the names that File does not declare.
	maxNameLength = 200
	// maxBrackets bounds the nesting. The JSON parser recurses, and a stack that
	// overflows ends the whole process.
	maxBrackets = 20_000
)

// The limits of a report, which keep that of a hostile file quick and small.
const (
	// MaxProblems bounds the faults, and the warnings.
	MaxProblems      = 200
	maxSuggestions   = 20
	maxMessageLength = 300
)

// Problem is something wrong at one place in the file.
type Problem struct {
	Line int `json:"line"`
	// Key is the way to the value, as in "applications[0].command".
	Key     string `json:"key"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

func (p Problem) String() string {
	place := FileName
	if p.Line > 0 {
		place = fmt.Sprintf("%s:%d", place, p.Line)
	}
	if p.Key != "" {
		place += ": " + p.Key
	}
	return place + ": " + p.Message
}

// Report lists a file's problems by line. Only faults keep it from running.
type Report struct{ Faults, Warnings []Problem }

// Path is where the manifest of the workspace at root is.
func Path(root string) string { return filepath.Join(root, FileName) }

// Load reads and checks the manifest of the workspace at root. The manifest is
// nil exactly when the report has faults.
func Load(root string) (*Manifest, Report) {
	text, err := textfile.Read(Path(root))
	if bad, ok := errors.AsType[*textfile.LineError](err); ok {
		return nil, Report{Faults: []Problem{{Line: bad.Line, Message: "this line " + bad.Reason}}}
	} else if err != nil {
		return nil, Report{Faults: []Problem{{Message: "cannot be read: " + err.Error()}}}
	}
	return Parse(root, text)
}

// Parse is Load for a manifest's text.
func Parse(root, text string) (*Manifest, Report) {
	if strings.TrimSpace(text) == "" {
		return nil, Report{Faults: []Problem{{Message: "is empty"}}}
	}
	if strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets {
		return nil, Report{Faults: []Problem{{Message: fmt.Sprintf("is past the limit of %d opening brackets", maxBrackets)}}}
	}
	// A comment on the last line needs its line end.
	document, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		return nil, Report{Faults: []Problem{syntaxProblem(text, err)}}
	}
	c := newChecker(root, text)
	m := readManifest(node{checker: c, declaration: fileDeclaration(), value: document.Value, offset: document.StartOffset})
	for _, problems := range [][]Problem{c.Faults, c.Warnings} {
		slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	}
	if len(c.Faults) > 0 {
		m = nil
	}
	return m, c.Report
}

func syntaxProblem(text string, err error) Problem {
	var line, column int
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column); scanErr != nil {
		return Problem{Message: "is not valid JSON"}
	}
	cause, hint := cmp.Or(errors.Unwrap(err), err).Error(), "look for a missing comma, bracket or straight double quote there or just before"
	// The parser quotes the value, which may be a password.
	switch value, invalid := strings.CutPrefix(cause, "invalid literal: "); {
	case !invalid:
	case !strings.HasPrefix(value, `"`):
		cause = "a word is not in double quotes, and is no number, true, false or null"
	case strings.Contains(value, "\n"):
		cause = "a string runs past the end of its line"
	default:
		cause, hint = "a string has a lone backslash or a control character", `write \\ for a backslash, \t for a tab, and / in a path`
	}
	return Problem{
		Line:    min(line, 1+strings.Count(strings.TrimSuffix(text, "\n"), "\n")),
		Message: fmt.Sprintf("is not valid JSON at column %d: %s", column, command.Clip(cause, 80)),
		Hint:    hint,
	}
}

func readManifest(root node) *Manifest {
	m := new(Manifest)
	object, ok := root.object()
	if !ok {
		return m
	}
	m.Name = readName(object.get("name"))
	if display, ok := object.get("display").object(); ok {
		m.Display = Display{Name: display.get("name").text(), Branch: display.get("branch").text()}
		display.warnOfUnknown()
	}

	var entries []*entry
	for _, s := range sections {
		for _, item := range object.get(s.key).items() {
			if len(entries) == maxApps {
				item.fault("", "is past the limit of %d entries", maxApps)
				break
			}
			if fields, ok := item.object(); ok {
				entries = append(entries, readEntry(fields, s))
			}
		}
	}
	object.warnOfUnknown()

	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Compare(a.fields.offset, b.fields.offset) })
	checkNames(entries)
	linkDependencies(entries)
	warnOfMissingPaths(entries)
	for _, e := range entries {
		m.Apps = append(m.Apps, e.App)
	}
	checkPlaceholders(m, entries)
	return m
}
