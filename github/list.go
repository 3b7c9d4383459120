package github

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/berth/berth/command"
	"github.com/berth/berth/github/function"
)

// Function is a function as users see it.
type Function struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Tool        string `json:"tool"`
	Description string `json:"description"`
	OperationID string `json:"operationId"`
	// Pinned is what the operator gave with --set, and null for each --omit.
	Pinned           command.Members  `json:"pinned,omitempty"`
	Risk             command.Risk     `json:"risk"`
	BeyondRepository bool             `json:"beyondRepository"`
	Binding          function.Binding `json:"binding"`
	InputSchema      json.RawMessage  `json:"inputSchema"`
	// Outdated says why it cannot be called. Only the operator is shown such a one.
	Outdated string `json:"outdated,omitempty"`
	// Request is the route or the GraphQL document, which only functions show gives.
	Request string `json:"request,omitempty"`
}

func describe(f *function.Function) Function {
	schema, _ := command.Encode(f.Schema) // It has compiled.
	return Function{
		ID: f.ID, Name: f.Name, Tool: function.ToolName(f.Name), Description: f.Description, OperationID: f.Template.OperationID,
		Pinned: f.Template.Set, Risk: f.Risk, BeyondRepository: f.Beyond, Binding: f.Binding, InputSchema: schema, Outdated: f.Outdated,
	}
}

func (s *Service) listCommand() *command.Command {
	return command.New(command.Spec{
		Name: "list-api-functions", Shell: "functions list", Summary: "List the GitHub functions",
		Examples: []string{"berth functions list"},
		Risk:     command.Read, Audience: command.Anyone, Toolset: command.Git,
	}, func(ctx context.Context, call *command.Call, _ struct{}) ([]Function, error) {
		all, err := s.published(ctx, call.Profile)
		if err != nil && !call.Operator && command.AsError(err).Code == command.BindingChanged {
			err = nil // An agent has no functions; why is for the one who can mend it.
		}
		list := []Function{}
		for _, p := range all {
			if f := p.Function(); f.Outdated == "" || call.Operator {
				list = append(list, describe(f))
			}
		}
		return list, err
	}, showFunctions)
}

type nameInput struct {
	Name string `json:"name" arg:"NAME" complete:"functions" jsonschema:"the function's name"`
}

func (s *Service) showCommand() *command.Command {
	return command.New(command.Spec{
		Name: "show_function", Shell: "functions show", Summary: "Show a function's request, binding and arguments",
		Examples: []string{"berth functions show open_prs"},
		Risk:     command.Read,
	}, func(ctx context.Context, call *command.Call, in nameInput) (Function, error) {
		f, err := s.find(ctx, call, in.Name)
		if err != nil {
			return Function{}, err
		}
		shown := describe(f)
		shown.Request = f.Template.Route + f.Template.GraphQL
		return shown, nil
	}, showFunction)
}

func riskText(risk command.Risk) command.Text {
	return map[command.Risk]command.Tone{command.Write: command.Caution, command.Destructive: command.Bad}[risk].Of(string(risk))
}

func scopeText(fullName string, beyond bool) command.Text {
	if beyond {
		return command.Caution.Of(fullName + " and beyond")
	}
	return command.Plain.Of(fullName)
}

func showFunctions(v *command.View, list []Function) {
	if len(list) == 0 {
		v.Aside(command.Plain.Of("No functions. berth functions add publishes one."))
		return
	}
	v.Table("NAME", "RISK", "REPOSITORY", "OPERATION")
	for _, f := range list {
		v.Row(command.Strong.Of(f.Name), riskText(f.Risk), scopeText(f.Binding.RemoteFullName, f.BeyondRepository), command.Plain.Of(f.OperationID))
	}
	for _, f := range list {
		if f.Outdated != "" {
			v.Warn(f.Name + " is from another version of berth, and " + f.Outdated + "; remove it and add it again")
		}
	}
}

func showFunction(v *command.View, f Function) {
	v.Line(command.Strong.Of(f.Tool), command.Plain.Of(": "+f.Description))
	v.Line(command.Plain.Of(f.OperationID+", a "), riskText(f.Risk), command.Plain.Of(" call on "),
		scopeText(f.Binding.RemoteFullName, f.BeyondRepository), command.Plain.Of(", by "+f.Binding.AccountKey))
	if f.Request != "" {
		v.Say("%s", strings.TrimSpace(f.Request))
	}
	var schema jsonschema.Schema
	if json.Unmarshal(f.InputSchema, &schema) != nil || len(schema.Properties)+len(f.Pinned) == 0 {
		return
	}
	v.Table("ARGUMENT", "TYPE", "")
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		kind := schema.Properties[name].Type
		if slices.Contains(schema.Required, name) {
			kind += ", required"
		}
		v.Row(command.Strong.Of(name), command.Plain.Of(kind), command.Faint.Of(schema.Properties[name].Description))
	}
	for _, name := range slices.Sorted(maps.Keys(f.Pinned)) {
		kind, value := "pinned", string(f.Pinned[name])
		if (function.Template{Set: f.Pinned}).Omits(name) {
			kind, value = "omitted", ""
		}
		v.Row(command.Plain.Of(name), command.Plain.Of(kind), command.Plain.Of(value))
	}
}
