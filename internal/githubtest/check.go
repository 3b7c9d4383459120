package githubtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/berth/berth/github/catalog"
)

// routes are the catalog's operations, each read when it is first asked for.
type routes struct{ all []route }

type route struct {
	catalog.Heading
	segments  []string
	operation func() (catalog.Operation, bool)
}

func newRoutes() *routes {
	headings, err := catalog.Search()
	if err != nil {
		panic(err) // It is part of the program.
	}
	t := &routes{}
	for _, h := range headings {
		t.all = append(t.all, route{h, strings.Split(h.Path, "/"), sync.OnceValues(func() (catalog.Operation, bool) { return catalog.Find(h.ID) })})
	}
	// A literal segment outranks a parameter, and "{" sorts after every letter.
	slices.SortFunc(t.all, func(a, b route) int { return slices.Compare(a.segments, b.segments) })
	return t
}

// match routes before it unescapes. BASE...HEAD is left to the route that takes it whole.
func (r route) match(segments []string) (params map[string]string, matches bool) {
	if len(segments) != len(r.segments) {
		return nil, false
	}
	params = map[string]string{}
	for i, pattern := range r.segments {
		if strings.Count(pattern, "{") == 1 && (segments[i] != "" || r.ID == "repos/get-content" && pattern == "{path}") {
			params[strings.Trim(pattern, "{}")], _ = url.PathUnescape(segments[i]) // net/http has parsed it.
		} else if pattern != segments[i] {
			return nil, false
		}
	}
	return params, true
}

// check fills in a request's operation, and says what the description has against it.
func (t *routes) check(r *http.Request, request *Request) error {
	if r.UserAgent() == "" {
		return errors.New("it has no User-Agent")
	}
	if r.URL.Path == "/api/graphql" && r.Method == http.MethodPost {
		request.Operation = GraphQL
		return checkGraphQL(request.Body)
	}
	segments := strings.Split(strings.TrimPrefix(r.URL.EscapedPath(), prefix), "/")
	for _, route := range t.all {
		if route.Method != r.Method {
			continue
		}
		if params, matches := route.match(segments); matches {
			operation, _ := route.operation()
			request.Operation, request.Params = route.ID, params
			return checkParameters(operation, r.URL.Query(), request)
		}
	}
	return errors.New("no operation has that method and path")
}

func checkParameters(operation catalog.Operation, query url.Values, request *Request) error {
	members := map[string]any{}
	if request.Body != "" && (!operation.HasBody || json.Unmarshal([]byte(request.Body), &members) != nil) {
		return errors.New("its body is unexpected, or not a JSON object")
	}
	for _, p := range operation.Parameters {
		var value any
		switch {
		case p.In == catalog.InPath:
			value = fromText(request.Params[p.Name], p.Schema)
		case p.In == catalog.InQuery && query.Has(p.Name):
			value = fromText(query.Get(p.Name), p.Schema)
			query.Del(p.Name)
		case p.In == catalog.InBody && members[p.Name] != nil:
			value = members[p.Name]
			delete(members, p.Name)
		case p.Required:
			return fmt.Errorf("it lacks %s", p.Name)
		default:
			continue
		}
		resolved, err := p.Schema.Resolve(nil)
		if err == nil {
			err = resolved.Validate(value)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
	}
	if len(query)+len(members) > 0 {
		return fmt.Errorf("%s does not take %v %v", operation.ID, query, members)
	}
	return nil
}

func fromText(text string, schema *jsonschema.Schema) (value any) {
	if schema.Type == "array" {
		var items []any
		for item := range strings.SplitSeq(text, ",") {
			items = append(items, fromText(item, schema.Items))
		}
		return items
	}
	if schema.Type == "string" || json.Unmarshal([]byte(text), &value) != nil {
		return text
	}
	return value
}

func checkGraphQL(body string) error {
	var sent struct {
		Query, OperationName string
		Variables            map[string]any
	}
	if err := json.Unmarshal([]byte(body), &sent); err != nil {
		return err
	}
	document, err := parser.ParseQuery(&ast.Source{Input: sent.Query})
	if err != nil {
		return err
	}
	operation := document.Operations.ForName(sent.OperationName)
	if operation == nil {
		return fmt.Errorf("it has no operation %q", sent.OperationName)
	}
	for _, v := range operation.VariableDefinitions {
		if v.Type.NonNull && v.DefaultValue == nil && sent.Variables[v.Variable] == nil {
			return fmt.Errorf("it lacks $%s", v.Variable)
		}
	}
	return nil
}
