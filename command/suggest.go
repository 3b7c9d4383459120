package command

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// DidYouMean is the hint for a misspelt name. It is empty if no known name is near.
func DidYouMean(name string, known []string) string {
	if nearest := Nearest(name, known); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return ""
}

// Nearest is the known name that a misspelt one stands for, if any is near.
func Nearest(name string, known []string) (nearest string) {
	// The distance costs the product of the two lengths.
	const longest = 64
	if len(name) > longest {
		return ""
	}
	name = strings.ToLower(name)
	best := max(2, len(name)/3) + 1
	for _, candidate := range known {
		if len(candidate) > longest {
			continue
		}
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower)
		if len(name) >= 3 && strings.HasPrefix(lower, name) {
			distance = min(distance, 2) // As "env" is for "environment".
		}
		if distance < best && distance < len(lower) {
			best, nearest = distance, candidate
		}
	}
	return nearest
}
