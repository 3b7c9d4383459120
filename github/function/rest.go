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
	f.Risk, f.Beyond = riskOf(operation.Method), f.Template.reachesBeyond(operation)
	bound := map[string]string{"owner": owner, "repo": repo, "template_owner": owner, "template_repo": repo}
	for _, p := range operation.Parameters {
		in := input{name: p.Name, required: p.Required, schema: p.Schema}
		if slices.ContainsFunc(inputs, func(earlier input) bool { return earlier.name == p.Name }) {
			in.name = "new_" + p.Name // The path names a variable, and the body renames it.
		}
		if p.In != catalog.InQuery { // There an owner only filters a list by user.
			in.bound = bound[p.Name]
		}
		if mayBeRoot(operation, p) {
			in.schema.Description = `A file or a folder; "" is the repository's root`
		}
		inputs = append(inputs, in)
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

// reachesBeyond counts a parameter that is pinned, since its value may lead elsewhere too.
func (t Template) reachesBeyond(operation catalog.Operation) bool {
	elsewhere := []string{"new_owner", "repo_owner", "repositories", "repository_lists", "repository_owners", "issue_id", "parent_issue_id", "sub_issue_id"}
	return !strings.HasPrefix(operation.Path, "/repos/{owner}/{repo}") || operation.ID == "repos/create-fork" ||
		slices.ContainsFunc(operation.Parameters, func(p catalog.Parameter) bool { return slices.Contains(elsewhere, p.Name) && !t.Omits(p.Name) })
}

// mayBeRoot is true for the one path parameter that may be empty. Any other
// would then name another operation.
func mayBeRoot(operation catalog.Operation, p catalog.Parameter) bool {
	return operation.ID == "repos/get-content" && p.Name == "path"
}

// restRequest has an input for each of the operation's parameters.
func restRequest(endpoint string, operation catalog.Operation, inputs []input, given values) (_ api.Request, err error) {
	path, query, members := operation.Path, url.Values{}, values{}
	for i, p := range operation.Parameters {
		switch value, isGiven := given[inputs[i].name]; {
		case !isGiven:
		case p.In == catalog.InPath:
			text := asText(value)
			isRoot := text == "" && mayBeRoot(operation, p)
			if err := checkSegment(p.Name, text); err != nil && !isRoot {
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
