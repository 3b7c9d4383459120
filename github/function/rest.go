package function

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/berth/berth/command"
	"github.com/berth/berth/github/api"
	"github.com/berth/berth/github/catalog"
)

func (f *Function) fromCatalog(owner, repo string) (inputs []input, _ error) {
	operation, found := catalog.Find(f.Template.OperationID)
	if !found {
		return nil, invalid("the operation %.100q is unknown", f.Template.OperationID).WithHint("berth functions operations WORD searches the catalog")
	}
	if operation.Unfit != "" {
		return nil, invalid("%s cannot be a function: %s", operation.ID, operation.Unfit)
	}
	f.Template.Route, f.Description = operation.Method+" "+operation.Path, cmp.Or(f.Description, operation.Summary)
	f.Risk, f.Beyond = riskOf(operation.Method), reachesBeyond(operation)
	bound := map[string]string{"owner": owner, "repo": repo, "template_owner": owner, "template_repo": repo}
	for _, p := range operation.Parameters {
		name := p.Name
		if slices.ContainsFunc(inputs, func(earlier input) bool { return earlier.name == name }) {
			name = "new_" + name // The path names a variable, and the body renames it.
		}
		inputs = append(inputs, input{name, p.Required, p.Schema, bound[p.Name]})
	}
	f.request = func(given values) (api.Request, error) {
		return restRequest(f.Binding.Endpoint, operation, inputs, given)
	}
	return inputs, nil
}

func riskOf(method string) command.Risk {
	switch method {
	case http.MethodGet, http.MethodHead:
		return command.Read
	case http.MethodDelete:
		return command.Destructive
	}
	return command.Write
}

func reachesBeyond(operation catalog.Operation) bool {
	elsewhere := []string{"organization", "new_owner", "repositories", "repo_owner", "sub_issue_id", "parent_issue_id", "issue_id"}
	return !strings.HasPrefix(operation.Path, "/repos/{owner}/{repo}") ||
		slices.ContainsFunc(operation.Parameters, func(p catalog.Parameter) bool { return slices.Contains(elsewhere, p.Name) })
}

// restRequest has an input for each of the operation's parameters.
func restRequest(endpoint string, operation catalog.Operation, inputs []input, given values) (_ api.Request, err error) {
	path, query, members := operation.Path, url.Values{}, values{}
	for i, p := range operation.Parameters {
		switch value, isGiven := given[inputs[i].name]; {
		case !isGiven:
		case p.In == catalog.InPath:
			text := asText(value)
			if err := checkSegment(p.Name, text); err != nil {
				return api.Request{}, err
			}
			path = strings.Replace(path, "{"+p.Name+"}", url.PathEscape(text), 1)
		case p.In == catalog.InQuery:
			query.Set(p.Name, asText(value))
		default:
			members[p.Name] = value
		}
	}
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	body := ""
	if operation.HasBody {
		body, err = legible(members)
	}
	return api.NewRequest(operation.Method, endpoint+path, body), err
}

// checkSegment allows a slash, as in a file's path or a branch, since it is sent
// escaped. It refuses what would lead elsewhere if a proxy were to unescape it.
func checkSegment(name, text string) error {
	for part := range strings.SplitSeq(strings.ReplaceAll(text, `\`, "/"), "/") {
		if part == "" || part == "." || part == ".." || strings.ContainsFunc(part, unicode.IsControl) {
			return invalid(`the argument %q is empty, or has a control character or a part that is empty, "." or ".."`, name)
		}
	}
	// A comparison takes OWNER:BRANCH for a fork's branch. No ref has a colon.
	if slices.Contains([]string{"base", "head", "basehead"}, name) && strings.Contains(text, ":") {
		return invalid("the argument %q names another repository", name)
	}
	return nil
}
