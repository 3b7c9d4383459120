package function

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

// survey walks what a GraphQL operation selects, through its fragments.
type survey struct {
	document    *ast.QueryDocument
	owner, repo string
	seen        map[visit]bool

	// roles says which argument of repository() a variable feeds, and bound what it gets.
	roles, bound    map[string]string
	beyond, deletes bool
	err             error
}

type visit struct {
	fragment string
	atRoot   bool
}

func (s *survey) refuse(err error) { s.err = cmp.Or(s.err, err) }

func (s *survey) name(name string) { s.refuse(checkKey(name)) }

func (s *survey) selections(set ast.SelectionSet, atRoot bool) {
	for _, selection := range set {
		switch selection := selection.(type) {
		case *ast.Field:
			s.field(selection, atRoot)
		case *ast.InlineFragment:
			s.selections(selection.SelectionSet, atRoot)
		case *ast.FragmentSpread:
			fragment, here := s.document.Fragments.ForName(selection.Name), visit{selection.Name, atRoot}
			if fragment == nil {
				s.refuse(invalid("the fragment %s is not defined", selection.Name))
			} else if !s.seen[here] {
				s.seen[here] = true
				s.selections(fragment.SelectionSet, atRoot)
			}
		}
	}
}

func (s *survey) field(field *ast.Field, atRoot bool) {
	s.name(field.Name)
	s.name(field.Alias)
	for _, argument := range field.Arguments {
		s.name(argument.Name)
		s.value(argument.Value)
		if field.Name == "repository" {
			s.pin(argument)
		}
	}
	if atRoot {
		s.beyond = s.beyond || !slices.Contains([]string{"repository", "rateLimit", "__typename"}, field.Name)
		s.deletes = s.deletes || slices.ContainsFunc([]string{"delete", "remove", "revoke", "clear"}, func(verb string) bool { return strings.HasPrefix(field.Name, verb) })
	} else {
		s.beyond = s.beyond || leadsAway(field)
	}
	s.selections(field.SelectionSet, false)
}

// leadsAway knows the usual fields that go from a repository to others.
func leadsAway(field *ast.Field) bool {
	return strings.Contains(strings.ToLower(field.Name), "repositories") || field.Name == "repository" && len(field.Arguments) > 0 ||
		slices.Contains([]string{"forks", "parent", "templateRepository", "organization", "organizations", "gists"}, field.Name)
}

func (s *survey) pin(argument *ast.Argument) {
	want, pins := map[string]string{"owner": s.owner, "name": s.repo}[argument.Name]
	switch given := argument.Value.Raw; {
	case !pins:
	case argument.Value.Kind != ast.Variable:
		s.beyond = s.beyond || !strings.EqualFold(given, want)
	case cmp.Or(s.roles[given], argument.Name) != argument.Name:
		s.refuse(invalid("the variable $%s is both a repository's owner and its name", given))
	default:
		s.roles[given], s.bound[given] = argument.Name, want
	}
}

// value sees strings as their escapes make them.
func (s *survey) value(value *ast.Value) {
	if value == nil {
		return
	}
	s.refuse(checkText("the document", value.Raw))
	for _, child := range value.Children {
		s.name(child.Name)
		s.value(child.Value)
	}
}
