package function

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/berth/berth/command"
	"github.com/berth/berth/redact"
)

// check validates arguments, and decodes them.
func (f *Function) check(schema command.Schema, arguments command.Members) (values, error) {
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if _, pinned := f.pinned[name]; pinned {
			return nil, invalid("the argument %q is pinned, and cannot be given", name)
		}
	}
	raw, err := command.Encode(arguments)
	if err == nil {
		err = schema.Check(raw)
	}
	if err != nil {
		return nil, err
	}
	given := values{}
	for name, member := range arguments {
		var value any
		decoder := json.NewDecoder(bytes.NewReader(member))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		if given[name], err = plain(fmt.Sprintf("the argument %q", name), value); err != nil {
			return nil, err
		}
	}
	return given, nil
}

// plain refuses credentials at any depth, and writes 5.0 as the integer that a
// schema takes it for.
func plain(what string, value any) (_ any, err error) {
	switch value := value.(type) {
	case string:
		err = checkText(what, value)
	case json.Number:
		if number, _ := value.Float64(); number == math.Trunc(number) && math.Abs(number) < 1<<53 {
			return json.Number(strconv.FormatInt(int64(number), 10)), nil
		}
	case []any:
		for i := 0; i < len(value) && err == nil; i++ {
			value[i], err = plain(what, value[i])
		}
	case map[string]any:
		for key, member := range value {
			value[key], err = plain(what, member)
			if err = cmp.Or(checkKey(key), checkText(what, key), err); err != nil {
				break
			}
		}
	}
	return value, err
}

func checkText(what, text string) error {
	if redact.New().Text(text) != text {
		return invalid("%s holds something shaped like a credential", what).WithHint("a function neither stores nor sends one")
	}
	return nil
}

func checkKey(name string) error {
	if isCredential(name) {
		return invalid("the name %.100q looks like a credential", name).WithHint("a function neither sends nor fetches one")
	}
	return nil
}

// asText is a value as a path or a query has it.
func asText(value any) string {
	items, isList := value.([]any)
	if !isList {
		return fmt.Sprint(value)
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = asText(item)
	}
	return strings.Join(texts, ",")
}

// legible is JSON that a person can review byte for byte: indented, with an
// escape for each character that would not show, or would drive a terminal.
func legible(value any) (string, error) {
	compact, err := command.Encode(value)
	var indented bytes.Buffer
	if err == nil {
		err = json.Indent(&indented, compact, "", "  ")
	}
	var out strings.Builder
	for _, r := range indented.String() {
		if r == '\n' || unicode.IsPrint(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String(), err
}
