package apps

import (
	"slices"
	"strings"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/command"
)

// appNamed returns the name that the user means, as its entry spells it.
func appNamed(given string, names []string) (string, error) {
	for _, name := range names {
		if manifest.SameName(name, given) {
			return name, nil
		}
	}
	unknown := command.Errorf(command.NotFound, "no application is named %.200q", given)
	if unknown.Hint = command.DidYouMean(given, names); unknown.Hint == "" {
		unknown.Hint = "the applications are: " + strings.Join(names, ", ")
	}
	return "", unknown
}

func appsNamed(given, names []string) (found []string, err error) {
	found = make([]string, len(given))
	for i := range given {
		if found[i], err = appNamed(given[i], names); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func entryNames(m *manifest.Manifest) []string {
	names := make([]string, len(m.Apps))
	for i, entry := range m.Apps {
		names[i] = entry.Name
	}
	return names
}

func entryNamed(given string, m *manifest.Manifest) (manifest.App, error) {
	names := entryNames(m)
	name, err := appNamed(given, names)
	if err != nil {
		return manifest.App{}, err
	}
	return m.Apps[slices.Index(names, name)], nil
}

// optional is the list of one name, or of none if it was not given.
func optional(name string) []string {
	if name == "" {
		return nil
	}
	return []string{name}
}
