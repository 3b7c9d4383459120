package github

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"

	"github.com/berth/berth/apps/textfile"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/github/catalog"
	"github.com/berth/berth/github/function"
	"github.com/berth/berth/repos"
)

type searchInput struct {
	Words []string `json:"words,omitempty" arg:"WORD" jsonschema:"list only operations whose id, path or summary has each word"`
}

func operationsCommand() *command.Command {
	return command.New(command.Spec{
		Name: "search_operations", Shell: "functions operations", Summary: "Search the catalog of GitHub's REST operations",
		Examples: []string{"berth functions operations pull review"},
		Risk:     command.Read,
	}, func(_ context.Context, _ *command.Call, in searchInput) ([]catalog.Heading, error) {
		return catalog.Search(in.Words...)
	}, func(v *command.View, found []catalog.Heading) {
		if len(found) == 0 {
			v.Aside(command.Plain.Of("No operation has those words."))
			return
		}
		v.Table("OPERATION", "METHOD", "SUMMARY")
		for _, h := range found {
			v.Row(command.Strong.Of(h.ID), command.Plain.Of(h.Method), command.Plain.Of(h.Summary))
		}
	})
}

type addInput struct {
	Name        string   `json:"name" arg:"NAME" jsonschema:"a lowercase letter, then up to 63 of a-z, 0-9, _ and -"`
	Operation   string   `json:"operation,omitempty" flag:"operation" jsonschema:"the id of an operation in the catalog"`
	GraphQL     string   `json:"graphql,omitempty" flag:"graphql" complete:"files" jsonschema:"or a file with one named GraphQL query or mutation"`
	Set         []string `json:"set,omitempty" flag:"set" record:"no" jsonschema:"pin an argument, as NAME=VALUE; VALUE is JSON unless the argument is a string"`
	Omit        []string `json:"omit,omitempty" flag:"omit" jsonschema:"leave out an optional argument, so that it cannot be passed"`
	Description string   `json:"description,omitempty" flag:"description" jsonschema:"what agents are told that it does"`
	repos.Selector
}

func (s *Service) addCommand() *command.Command {
	return command.New(command.Spec{
		Name: "add_function", Shell: "functions add", Summary: "Publish a GitHub call to agents, bound to the current repository",
		Description: "Connected agents get it at once, as github_api_NAME.",
		Examples: []string{
			`berth functions add open_prs --operation pulls/list --set state=open --description "Open pull requests"`,
			"berth functions add new_issue --operation issues/create --omit parent_issue_id",
			"berth functions add pr_checks --graphql checks.graphql",
		},
		Risk: command.Write, Reloads: true,
	}, s.add, showFunction)
}

func (in addInput) template(call *command.Call) (template function.Template, err error) {
	if (in.Operation == "") == (in.GraphQL == "") {
		return template, command.Errorf(command.InvalidArguments, "give either --operation or --graphql").
			WithHint("berth functions operations WORD searches the catalog")
	}
	if in.Operation != "" {
		return function.Template{OperationID: in.Operation}, nil
	}
	if template.GraphQL, err = textfile.Read(call.Path(in.GraphQL)); err != nil {
		return template, command.Errorf(command.InvalidArguments, "cannot read %s: %v", in.GraphQL, err)
	}
	if template.GraphQL == "" {
		return template, command.Errorf(command.InvalidArguments, "%s is empty", in.GraphQL)
	}
	return template, nil
}

func (s *Service) add(ctx context.Context, call *command.Call, in addInput) (Function, error) {
	if err := function.CheckName(in.Name); err != nil {
		return Function{}, err
	}
	template, err := in.template(call)
	if err != nil {
		return Function{}, err
	}
	target, err := s.repos.Resolve(ctx, call, in.Selector)
	if err != nil {
		return Function{}, err
	}
	binding, _, err := s.bind(ctx, target.Repository)
	if err != nil {
		return Function{}, err
	}
	f, err := define(function.Definition{ID: newID(), Name: in.Name, Description: in.Description, Binding: binding, Template: template}, in.Set, in.Omit)
	if err != nil {
		return Function{}, err
	}
	if _, err := s.published(ctx, call.Profile); err != nil {
		return Function{}, err
	}
	text, err := command.Encode(f.Definition)
	if err != nil {
		return Function{}, err
	}
	if err := s.store.AddFunctions(ctx, call.Profile, []db.Function{{Name: f.Name, Definition: string(text)}}, checkRoster); err != nil {
		return Function{}, err
	}
	// A second account at the same host must not unselect this one.
	return describe(f), s.store.SelectAccount(ctx, target.ID, binding.AccountKey)
}

// define derives a function twice, since its schema says how to read the settings.
func define(definition function.Definition, settings, omit []string) (*function.Function, error) {
	unpinned, err := function.New(definition)
	if err != nil {
		return nil, err
	}
	if definition.Template.Set, err = unpinned.Pins(settings, omit); err != nil {
		return nil, err
	}
	return function.New(definition)
}

func newID() string {
	id := make([]byte, 8)
	_, _ = rand.Read(id) // It never fails.
	return hex.EncodeToString(id)
}

// Removed is the result of removing a function.
type Removed struct {
	Removed string `json:"removed"`
}

func (s *Service) removeCommand() *command.Command {
	return command.New(command.Spec{
		Name: "remove_function", Shell: "functions remove", Summary: "Withdraw a function",
		Description: "Its pending reviews can no longer be approved.",
		Examples:    []string{"berth functions remove open_prs"},
		Risk:        command.Destructive, Reloads: true,
	}, func(ctx context.Context, call *command.Call, in nameInput) (Removed, error) {
		err := s.store.RemoveFunction(ctx, call.Profile, in.Name)
		if errors.Is(err, db.ErrNotFound) {
			err = noFunction(in.Name)
		}
		return Removed{in.Name}, err
	}, func(v *command.View, removed Removed) { v.Say("Removed %s.", removed.Removed) })
}
