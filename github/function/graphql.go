package function

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/berth/berth/command"
	"github.com/berth/berth/github/api"
)

const (
	longestDocument = 32 << 10
	// maxTokens bounds how deep the parser can recurse.
	maxTokens = 8000
)

func (f *Function) fromGraphQL(owner, repo string) (inputs []input, _ error) {
	text := f.Template.GraphQL
	document, err := parse(text)
	if err != nil {
		return nil, err
	}
	operation := document.Operations[0]
	s := survey{document: document, owner: owner, repo: repo, bound: map[string]string{}, roles: map[string]string{}, seen: map[visit]bool{}}
	s.selections(operation.SelectionSet, true)
	for _, variable := range operation.VariableDefinitions {
		s.name(variable.Variable)
		if slices.ContainsFunc(inputs, func(earlier input) bool { return earlier.name == variable.Variable }) {
			return nil, invalid("the variable $%s is declared twice", variable.Variable)
		}
		s.value(variable.DefaultValue)
		inputs = append(inputs, input{variable.Variable, variable.Type.NonNull && variable.DefaultValue == nil, schemaOf(variable.Type), s.bound[variable.Variable]})
	}
	for name := range s.roles {
		if operation.VariableDefinitions.ForName(name) == nil {
			s.refuse(invalid("the variable $%s is not declared", name))
		}
	}
	if err := cmp.Or(s.err, checkText("the document", text)); err != nil {
		return nil, err
	}

	f.Template.OperationID, f.Template.Route = "graphql:"+operation.Name, ""
	f.Description = cmp.Or(f.Description, command.Clip("Run the GraphQL "+string(operation.Operation)+" "+operation.Name, longestDescription-1))
	f.Beyond = s.beyond
	switch {
	case operation.Operation == ast.Query:
		f.Risk = command.Read
	case s.deletes:
		f.Risk = command.Destructive
	default:
		f.Risk = command.Write
	}
	f.request = func(given values) (api.Request, error) {
		body, err := legible(struct {
			Query         string `json:"query"`
			OperationName string `json:"operationName"`
			Variables     values `json:"variables"`
		}{text, operation.Name, given})
		return api.NewRequest(http.MethodPost, api.Endpoint(f.Binding.Endpoint).GraphQL(), body), err
	}
	return inputs, nil
}

func parse(text string) (*ast.QueryDocument, error) {
	if len(text) > longestDocument {
		return nil, invalid("the document is over %d bytes", longestDocument)
	}
	document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Name: "line", Input: text}, maxTokens)
	switch {
	case err != nil:
		return nil, invalid("the document is not GraphQL: %.300v", err)
	case len(document.Operations) != 1 || document.Operations[0].Name == "":
		return nil, invalid("the document must have exactly one operation, with a name").WithHint("begin it as in: query Checks($owner: String!, $name: String!)")
	case document.Operations[0].Operation == ast.Subscription:
		return nil, invalid("a subscription cannot be a function")
	}
	for _, fragment := range document.Fragments {
		if document.Fragments.ForName(fragment.Name) != fragment {
			return nil, invalid("the fragment %s is defined twice", fragment.Name)
		}
	}
	return document, nil
}

// schemaOf goes by a type's name, for want of GitHub's GraphQL schema. Enums and
// custom scalars are strings.
func schemaOf(t *ast.Type) *jsonschema.Schema {
	if t.Elem != nil {
		return &jsonschema.Schema{Type: "array", Items: schemaOf(t.Elem)}
	}
	if builtIn := map[string]string{"Int": "integer", "Float": "number", "Boolean": "boolean", "String": "string"}[t.NamedType]; builtIn != "" {
		return &jsonschema.Schema{Type: builtIn}
	}
	schema := &jsonschema.Schema{Type: "string", Description: t.NamedType}
	for _, suffix := range []string{"Input", "Order", "Filters", "FileChanges", "FileAddition", "FileDeletion", "CommitMessage", "CommittableBranch"} {
		if strings.HasSuffix(t.NamedType, suffix) {
			schema.Type = "object"
		}
	}
	return schema
}
