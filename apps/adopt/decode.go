package adopt

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
)

// decodeYAML keeps the file's lines, which may hold secrets, out of its error.
func (d *draft) decodeYAML(file, text string, into any) {
	if err := yaml.Unmarshal([]byte(text), into); err != nil {
		if fault, ok := errors.AsType[yaml.Error](err); ok && fault.GetToken() != nil {
			err = fmt.Errorf("line %d: %s", fault.GetToken().Position.Line, fault.GetMessage())
		}
		d.unreadable(file, err)
	}
}

// otherKeys lists the keys of an object for which T has no field, less those that
// start with one of the prefixes, and extensions.
func otherKeys[T, V any](object map[string]V, harmless ...string) []string {
	fields := reflect.VisibleFields(reflect.TypeFor[T]())
	return slices.DeleteFunc(slices.Sorted(maps.Keys(object)), func(key string) bool {
		return slices.ContainsFunc(fields, func(f reflect.StructField) bool { return f.Tag.Get("json") == key }) ||
			slices.ContainsFunc(append(harmless, "x-"), func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
}
