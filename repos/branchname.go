package repos

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/command"
)

const longestBranch = 255

// CheckBranch refuses what git would not take for a branch's name, or would
// take for an option. Space around the name does not count: the caller trims it.
func CheckBranch(name string) error {
	name = strings.TrimSpace(name)
	badSegment := func(segment string) bool {
		return segment == "" || segment[0] == '.' || strings.HasSuffix(segment, ".lock")
	}
	if utf8.RuneCountInString(name) > longestBranch || name == "@" || name == "HEAD" ||
		strings.HasPrefix(name, "-") || strings.HasSuffix(name, ".") ||
		strings.Contains(name, "..") || strings.Contains(name, "@{") ||
		strings.ContainsAny(name, ` ~^:?*[\`) || strings.ContainsFunc(name, unicode.IsControl) ||
		slices.ContainsFunc(strings.Split(name, "/"), badSegment) {
		return command.Errorf(command.InvalidArguments, "%.100q cannot name a branch", name).
			WithHint(`use up to %d characters, with no leading "-", no space, no ".." and none of ~^:?*[\`, longestBranch)
	}
	return nil
}
