package manifest

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// SameName reports whether two names are the same to someone who types them.
func SameName(a, b string) bool { return strings.EqualFold(norm.NFC.String(a), norm.NFC.String(b)) }

// findEntry matches as SameName does, but normalises each name only once.
func findEntry(entries []*entry, name string) *entry {
	name = norm.NFC.String(name)
	if i := slices.IndexFunc(entries, func(e *entry) bool { return strings.EqualFold(e.normalName, name) }); i >= 0 {
		return entries[i]
	}
	return nil
}

func checkNames(entries []*entry) {
	for i, e := range entries {
		if first := findEntry(entries[:i], e.Name); first != nil && e.Name != "" {
			e.name.fault("names are matched in any letter case", "%q is already the name of %s", e.Name, first.fields.key)
		}
	}
}

// linkDependencies fills in DependsOn, and reports unknown names and cycles.
func linkDependencies(entries []*entry) {
	type edge struct {
		to *entry
		at node
	}
	edges := map[*entry][]edge{}
	var names []string
	for _, e := range entries {
		names = append(names, e.Name)
	}
	for _, e := range entries {
		if len(e.dependencies) > maxApps {
			e.dependencies[maxApps].fault("", "is past the limit of %d entries", maxApps)
			continue
		}
		for _, n := range e.dependencies {
			if len(n.Faults) == MaxProblems || !n.is(`"`, "the name of an entry") {
				continue
			}
			name := n.text()
			if other := findEntry(entries, name); other == nil {
				n.fault(n.suggest(name, names), "no entry is named %.200q", name)
			} else if !slices.Contains(e.DependsOn, other.Name) {
				e.DependsOn, edges[e] = append(e.DependsOn, other.Name), append(edges[e], edge{other, n})
			}
		}
	}

	visited := map[*entry]bool{}
	var visit func(e *entry, path []string)
	visit = func(e *entry, path []string) {
		if visited[e] {
			return
		}
		visited[e], path = true, append(path, e.Name)
		for _, next := range edges[e] {
			if start := slices.Index(path, next.to.Name); start >= 0 {
				next.at.fault("remove one of these dependencies", "makes a cycle: %s → %s", strings.Join(path[start:], " → "), next.to.Name)
			}
			visit(next.to, path)
		}
	}
	for _, e := range entries {
		visit(e, nil)
	}
}
