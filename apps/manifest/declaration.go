package manifest

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// declaration is what File says of one key.
type declaration struct {
	name string
	typ  reflect.Type
	tag  reflect.StructTag
}

// keys lists the keys of the object that d declares, or of those in its list.
func (d declaration) keys() (keys []declaration) {
	t := d.typ
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			keys = append(keys, declaration{name, field.Type, field.Tag})
		}
	}
	return keys
}

// keysOf is declaration.keys, worked out once for each type.
func (c *checker) keysOf(d declaration) []declaration {
	if _, known := c.keys[d.typ]; !known {
		c.keys[d.typ] = d.keys()
	}
	return c.keys[d.typ]
}

func fileDeclaration() declaration { return declaration{typ: reflect.TypeFor[File]()} }

func (d declaration) isRequired() bool { return !strings.HasSuffix(d.tag.Get("json"), ",omitempty") }

func (d declaration) fallback() string { return d.tag.Get("default") }

func (d declaration) choices() []string {
	return slices.DeleteFunc(strings.Split(d.tag.Get("enum"), ","), func(word string) bool { return word == "" })
}

func (d declaration) bounds() (least, most float64, bounded bool) {
	from, to, bounded := strings.Cut(d.tag.Get("range"), ",")
	return tagNumber(from), tagNumber(to), bounded
}

// limit is 0 for a key that has none.
func (d declaration) limit() int { return int(tagNumber(d.tag.Get("most"))) }

func tagNumber(text string) float64 {
	number, _ := strconv.ParseFloat(text, 64) // An absent tag is 0.
	return number
}
