package container

import (
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAliases(t *testing.T) {
	for app, want := range map[string][]string{
		"db":            {"db"},
		"My_DB":         {"my-db", "My_DB"},
		"(Café), DB: 2": {"cafe-db-2"},
		"数据库":           nil,
	} {
		if got := aliases(app); !slices.Equal(got, want) {
			t.Errorf("%q is known as %q, want %q", app, got, want)
		}
	}
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	valid := regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{1,200}$`)
	name := rapid.OneOf(rapid.String(), rapid.StringOfN(rapid.RuneFrom([]rune("aAé-_ ")), 1, 3, -1))
	engine := &Engine{owner: "0123"}
	rapid.Check(t, func(t *rapid.T) {
		a, b := name.Draw(t, "a"), name.Draw(t, "b")
		if !valid.MatchString(engine.volumeName(a)) || !valid.MatchString(engine.containerName(a)) {
			t.Fatalf("%q or %q is not valid", engine.volumeName(a), engine.containerName(a))
		}
		if (a == b) != (engine.volumeName(a) == engine.volumeName(b)) {
			t.Fatalf("the volumes are %q and %q", engine.volumeName(a), engine.volumeName(b))
		}
	})
}
