package github

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/github/api"
	"github.com/berth/berth/github/function"
)

type invokeInput struct {
	Name      string          `json:"name" arg:"NAME" complete:"functions" jsonschema:"the function"`
	Arguments command.Members `json:"arguments,omitempty" arg:"JSON" jsonschema:"per its inputSchema"`
}

// Result is what a function's request came to.
type Result struct {
	Function    string `json:"function"`
	OperationID string `json:"operationId"`
	// Repository is OWNER/NAME.
	Repository string        `json:"repository"`
	Response   *api.Response `json:"response"`
}

func (s *Service) invokeCommand() *command.Command {
	return command.New(command.Spec{
		Name: "invoke-api-function", Shell: "functions call", Summary: "Call a GitHub function; a write waits for review",
		Examples: []string{`berth functions call open_prs '{"per_page": 5}'`},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Git,
	}, s.invoke, func(v *command.View, result Result) { showResponse(v, result.Response) })
}

// invoke is the path of every call of a function, whatever its door.
func (s *Service) invoke(ctx context.Context, call *command.Call, in invokeInput) (Result, error) {
	f, err := s.find(ctx, call, in.Name)
	if err != nil {
		return Result{}, err
	}
	response, err := s.perform(ctx, call, f, in.Arguments, false)
	return Result{f.Name, f.Template.OperationID, f.Binding.RemoteFullName, response}, err
}

// perform sends a function's request, or stores it for review. A shell with no
// terminal may be an agent's, so its writes are reviewed too.
func (s *Service) perform(ctx context.Context, call *command.Call, f *function.Function, arguments command.Members, granted bool) (*api.Response, error) {
	account, err := s.rebind(ctx, call, f.Binding)
	if err != nil {
		return nil, err
	}
	order, err := f.Order(arguments)
	if err != nil {
		return nil, err
	}
	if f.Risk != command.Read && !granted && !call.Attended() {
		return nil, s.propose(ctx, call, proposalOf(f, account.Login, order))
	}
	ctx, cancel := call.Waiting(ctx)
	defer cancel()
	session, err := s.Accounts.Open(ctx, call, account)
	if err != nil {
		return nil, err
	}
	return session.Send(ctx, order.Request, f.Risk)
}

func showResponse(v *command.View, response *api.Response) {
	var text string
	if json.Unmarshal(response.Body, &text) != nil {
		text = indented(response.Body)
	}
	if text == "" {
		v.Aside(command.Plain.Of("GitHub answered " + http.StatusText(response.Status) + ", with no text."))
	} else {
		v.Say("%s", strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n"))
	}
	if response.Truncated {
		v.Aside(command.Caution.Of("The reply was cut; ask for less at a time."))
	}
	if link := response.Headers["link"]; link != "" {
		v.Aside(command.Faint.Of("Pages: " + link))
	}
}

func indented(doc json.RawMessage) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(doc) // It was JSON a moment ago.
	return strings.TrimSuffix(text.String(), "\n")
}
