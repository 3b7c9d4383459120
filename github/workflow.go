package github

import (
	"context"
	"strconv"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/github/function"
	"github.com/berth/berth/repos"
)

const (
	workflowName = "trigger-workflow"
	maxInputs    = 50
)

type workflowInput struct {
	repos.Selector
	WorkflowID int64             `json:"workflowId" arg:"ID" jsonschema:"numeric"`
	Ref        string            `json:"ref" arg:"REF" jsonschema:"branch or tag"`
	Inputs     map[string]string `json:"inputs,omitempty" arg:"JSON" jsonschema:"up to 50"`
}

// Dispatched is a workflow run that GitHub has agreed to.
type Dispatched struct {
	Dispatched bool `json:"dispatched"`
}

func (s *Service) workflowCommand() *command.Command {
	return command.New(command.Spec{
		Name: workflowName, Shell: "workflows trigger", Summary: "Run a GitHub Actions workflow; it may wait for review",
		Examples: []string{`berth workflows trigger 161335 main '{"target": "staging"}'`},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Git,
	}, s.trigger, func(v *command.View, _ Dispatched) { v.Say("Dispatched.") })
}

// dispatcher is the function that trigger-workflow calls. It is never stored.
func dispatcher(binding function.Binding) (*function.Function, error) {
	return function.New(function.Definition{
		ID: workflowName, Name: workflowName, Binding: binding, Template: function.Template{OperationID: "actions/create-workflow-dispatch"},
	})
}

func (in workflowInput) arguments() (arguments command.Members, err error) {
	if in.WorkflowID < 1 || len(in.Inputs) > maxInputs {
		return nil, command.Errorf(command.InvalidArguments, "give a positive workflowId, and at most %d inputs", maxInputs)
	}
	if err := repos.CheckBranch(in.Ref); err != nil {
		return nil, err
	}
	arguments = command.Members{}
	arguments["workflow_id"], _ = command.Encode(strconv.FormatInt(in.WorkflowID, 10)) // Strings always encode.
	arguments["ref"], _ = command.Encode(strings.TrimSpace(in.Ref))
	if len(in.Inputs) > 0 {
		arguments["inputs"], err = command.Encode(in.Inputs)
	}
	return arguments, err
}

func (s *Service) trigger(ctx context.Context, call *command.Call, in workflowInput) (Dispatched, error) {
	arguments, err := in.arguments()
	if err != nil {
		return Dispatched{}, err
	}
	target, err := s.repos.Resolve(ctx, call, in.Selector)
	if err != nil {
		return Dispatched{}, err
	}
	binding, _, err := s.bind(ctx, target.Repository)
	if err != nil {
		return Dispatched{}, err
	}
	f, err := dispatcher(binding)
	if err != nil {
		return Dispatched{}, err
	}
	granted, err := s.store.Granted(ctx, target.ID, repos.WorkflowsAt(binding.RemoteHost, binding.RemoteFullName))
	if err == nil {
		_, err = s.perform(ctx, call, f, arguments, granted)
	}
	return Dispatched{true}, err
}
