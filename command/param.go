package command

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
)

// Param is one argument of a command, read from the tags of a field:
//
//	json:"name,omitempty"  the wire name; without omitempty it is required
//	jsonschema:"…"         what it means
//	arg:"APP"              a positional argument at the shell
//	flag:"lines,n"         a flag at the shell, with its aliases
//	complete:"apps"        the List that a shell completes it from
//	choices:"json,text"    or the few values that a shell completes it from
//	range:"1,5000"         the bounds of an integer
//	default:"here"         the caller's folder; a remote write must give it
//	only:"operator"        agents neither see it nor may pass it
//	required:"agent"       an agent must give it, and the operator need not
//	record:"no"            its value is kept out of the timeline
type Param struct {
	Name         string
	Description  string
	Type         ParamType
	Required     bool
	Arg          string
	Flags        []string
	List         string
	Choices      []string
	Here         bool
	OperatorOnly bool

	bounds             string
	agentMust, private bool
}

// ParamType is the type of an argument, as text-only doors need to know it.
type ParamType string

// The types of argument.
const (
	String  ParamType = "string"
	Integer ParamType = "integer"
	Boolean ParamType = "boolean"
	Strings ParamType = "list of strings"
	Objects ParamType = "list of objects"
	Object  ParamType = "JSON object"
)

// Members is an argument that is any JSON object.
type Members map[string]json.RawMessage

// Params lists the command's arguments in the order of their fields.
func (c *Command) Params() []Param {
	var params []Param
	for _, field := range reflect.VisibleFields(c.input) {
		if field.Anonymous {
			continue
		}
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		params = append(params, Param{
			Name:         name,
			Description:  field.Tag.Get("jsonschema"),
			Type:         paramType(field.Type),
			Required:     options == "",
			Arg:          field.Tag.Get("arg"),
			Flags:        items(field.Tag.Get("flag")),
			List:         field.Tag.Get("complete"),
			Choices:      items(field.Tag.Get("choices")),
			Here:         field.Tag.Get("default") == "here",
			OperatorOnly: field.Tag.Get("only") == "operator",
			bounds:       field.Tag.Get("range"),
			agentMust:    field.Tag.Get("required") == "agent",
			private:      field.Tag.Get("record") == "no",
		})
	}
	return params
}

func items(tag string) []string {
	return strings.FieldsFunc(tag, func(r rune) bool { return r == ',' })
}

func paramType(t reflect.Type) ParamType {
	switch t.Kind() {
	case reflect.Pointer:
		return paramType(t.Elem())
	case reflect.Int, reflect.Int64:
		return Integer
	case reflect.Bool:
		return Boolean
	case reflect.Map:
		return Object
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Struct {
			return Objects
		}
		return Strings
	default:
		return String
	}
}

// FromText gives the JSON value that words from a command line, a path or a
// query stand for. Text of the wrong type stays text, for the schema to refuse.
func (p Param) FromText(words ...string) any {
	if p.Type == Strings || len(words) != 1 {
		return words
	}
	if number, err := strconv.ParseInt(words[0], 10, 64); err == nil && p.Type == Integer {
		return number
	}
	if truth, err := strconv.ParseBool(words[0]); err == nil && p.Type == Boolean {
		return truth
	}
	if p.Type == Object && json.Valid([]byte(words[0])) {
		return json.RawMessage(words[0])
	}
	return words[0]
}
