package function_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/berth/berth/command"
	"github.com/berth/berth/github/api"
	"github.com/berth/berth/github/function"
	"github.com/berth/berth/internal/berthtest"
)

func TestMain(m *testing.M) {
	berthtest.SeedProperties()
	m.Run()
}

const endpoint = "http://127.0.0.1:1/api/v3"

func definitionOf(template function.Template) function.Definition {
	return function.Definition{ID: "1", Name: "f", Template: template, Binding: function.Binding{
		Provider: function.Provider, RepositoryPath: "/src/shop", RemoteHost: "127.0.0.1", RemoteFullName: "acme/shop", Endpoint: endpoint, AccountKey: endpoint + "#1",
	}}
}

func derive(t *testing.T, template function.Template) *function.Function {
	t.Helper()
	f, err := function.New(definitionOf(template))
	berthtest.Must(t, err)
	return f
}

func encode(t rapid.TB, value any) string {
	text, err := command.Encode(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func members(t rapid.TB, value map[string]any) (arguments command.Members) {
	if err := json.Unmarshal([]byte(encode(t, value)), &arguments); err != nil {
		t.Fatal(err)
	}
	return arguments
}

func requestOf(t rapid.TB, f *function.Function, arguments map[string]any) (api.Request, error) {
	order, err := f.Order(members(t, arguments))
	return order.Request, err
}

func TestVerdicts(t *testing.T) {
	var rows []struct {
		Kind, Input string
		Accept      bool
	}
	text, err := os.ReadFile("testdata/validation.json")
	berthtest.Must(t, err)
	berthtest.Must(t, json.Unmarshal(text, &rows))
	const dispatch = "repos/create-dispatch-event"
	for _, row := range rows {
		var errs []error
		payload := map[string]any{"note": []string{row.Input}}
		switch row.Kind {
		case "functionName":
			errs = append(errs, function.CheckName(row.Input))
		case "argumentKey":
			payload = map[string]any{row.Input: 1}
		case "functionValue":
			described := definitionOf(function.Template{OperationID: dispatch})
			described.Description = row.Input
			_, inDescription := function.New(described)
			_, inDocument := function.New(definitionOf(function.Template{GraphQL: fmt.Sprintf(`query Q { search(query: %q) { issueCount } }`, row.Input)}))
			errs = append(errs, inDescription, inDocument)
		}
		if row.Kind != "functionName" {
			arguments := map[string]any{"event_type": "x", "client_payload": payload}
			_, inCall := requestOf(t, derive(t, function.Template{OperationID: dispatch}), arguments)
			_, inDefinition := function.New(definitionOf(function.Template{OperationID: dispatch, Set: members(t, arguments)}))
			errs = append(errs, inCall, inDefinition)
		}
		for i, err := range errs {
			if (err == nil) != row.Accept {
				t.Errorf("%+v, check %d: %v", row, i, err)
			}
		}
	}
}

func TestNoPathArgumentLeavesItsSegment(t *testing.T) {
	f := derive(t, function.Template{OperationID: "repos/get-content"})
	pieces := rapid.SampledFrom([]string{"..", ".", "/", `\`, "%2e", "%2F", "?", "#", "{repo}", "{owner}", ";", "\n", "a", "é", " "})
	rapid.Check(t, func(t *rapid.T) {
		given := strings.Join(rapid.SliceOf(pieces).Draw(t, "path"), "")
		request, err := requestOf(t, f, map[string]any{"path": given})
		if err != nil || given == "" {
			return
		}
		const prefix = "/api/v3/repos/acme/shop/contents/"
		address, err := url.Parse(request.URL)
		if err != nil || path.Clean(address.Path) != prefix+given || path.Dir(address.EscapedPath())+"/" != prefix || address.RawQuery+address.Fragment != "" {
			t.Fatalf("%q became %s", given, request.URL)
		}
	})
}

func TestNoArgumentNamesAnotherRepository(t *testing.T) {
	const document = `query Q($o: String!, $n: String = "else", $m: String!, $k: Int) { ...R }
		fragment R on Query { a: repository(owner: $o, name: $n) { id } ... on Query { b: repository(name: $m, owner: "ACME") { id } } }`
	for template, attempts := range map[*function.Template][]map[string]any{
		{OperationID: "pulls/list"}:                          {{"owner": "x"}, {"repo": "x"}, {"Owner": "x"}},
		{OperationID: "repos/create-using-template"}:         {{"name": "n", "template_repo": "x"}, {"name": "n", "owner": "x"}},
		{OperationID: "repos/compare-commits-with-basehead"}: {{"basehead": "main...other:fork:main"}},
		{GraphQL: document}:                                  {{"o": "x"}, {"n": "x"}, {"m": "x"}},
	} {
		for _, arguments := range attempts {
			if request, err := requestOf(t, derive(t, *template), arguments); err == nil {
				t.Errorf("%v became %+v", arguments, request)
			}
		}
	}
	f := derive(t, function.Template{GraphQL: document})
	order, err := f.Order(command.Members{"k": json.RawMessage("5.0")})
	berthtest.Must(t, err)
	if body := strings.Join(strings.Fields(order.Request.Body), ""); f.Beyond || !strings.HasSuffix(body, `"variables":{"k":5,"m":"shop","n":"shop","o":"acme"}}`) {
		t.Errorf("beyond: %t, with %s", f.Beyond, body)
	}
}

func TestRiskAndReach(t *testing.T) {
	for source, want := range map[string]string{
		"pulls/list":        "read false",
		"pulls/merge":       "write false",
		"issues/create":     "write true",
		"git/delete-ref":    "destructive false",
		"search/repos":      "read true",
		"repos/create-fork": "write true",
		`query Q { repository(owner: "acme", name: "other") { id } }`:                                      "read true",
		`query Q($id: ID!) { ...F } fragment F on Query { node(id: $id) { id } ...F }`:                     "read true",
		`query Q { repository(owner: "acme", name: "shop") { owner { repositories { totalCount } } } }`:    "read true",
		`# mutation deleteAll` + "\n" + `query deleteAll { rateLimit { cost } }`:                           "read false",
		`mutation M($input: AddCommentInput!) { deleteIt: addComment(input: $input) { __typename } }`:      "write true",
		`mutation M { ...F } fragment F on Mutation { safe: deleteRef(input: {refId: 1}) { __typename } }`: "destructive true",
	} {
		template := function.Template{OperationID: source}
		if strings.Contains(source, "{") {
			template = function.Template{GraphQL: source}
		}
		if f := derive(t, template); fmt.Sprint(f.Risk, " ", f.Beyond) != want {
			t.Errorf("%s: %s %t", source, f.Risk, f.Beyond)
		}
	}
}

func TestAnOmittedArgumentReachesNowhere(t *testing.T) {
	omitting := func(operation, name string) function.Template {
		return function.Template{OperationID: operation, Set: members(t, map[string]any{name: nil})}
	}
	f := derive(t, omitting("issues/create", "parent_issue_id"))
	if request, err := requestOf(t, f, map[string]any{"title": "a"}); err != nil || f.Beyond || strings.Contains(request.Body, "parent") {
		t.Errorf("beyond: %t, with %s, %v", f.Beyond, request.Body, err)
	}
	if request, err := requestOf(t, f, map[string]any{"title": "a", "parent_issue_id": 1}); err == nil {
		t.Errorf("it was sent: %s", request.Body)
	}
	pinned := function.Template{OperationID: "issues/create", Set: members(t, map[string]any{"parent_issue_id": 1})}
	for _, template := range []function.Template{pinned, omitting("repos/create-fork", "organization"), omitting("code-scanning/create-variant-analysis", "repositories")} {
		if !derive(t, template).Beyond {
			t.Errorf("%s is not labelled", template.OperationID)
		}
	}
	for _, name := range []string{"title", "owner", "unknown"} {
		if _, err := function.New(definitionOf(omitting("issues/create", name))); err == nil {
			t.Errorf("%s was left out", name)
		}
	}
}

func TestAnOwnerThatFiltersIsNotPinned(t *testing.T) {
	for _, operation := range []string{"orgs/list-pat-grants", "orgs/list-pat-grant-requests"} {
		f := derive(t, function.Template{OperationID: operation})
		all, _ := requestOf(t, f, map[string]any{"org": "acme"})
		some, err := requestOf(t, f, map[string]any{"org": "acme", "owner": []string{"maria"}})
		if err != nil || some.URL != all.URL+"?owner=maria" {
			t.Errorf("%s and %s, %v", all.URL, some.URL, err)
		}
	}
}

func TestOnlyAListingTakesTheRoot(t *testing.T) {
	request, err := requestOf(t, derive(t, function.Template{OperationID: "repos/get-content"}), map[string]any{"path": ""})
	if err != nil || request.URL != endpoint+"/repos/acme/shop/contents/" {
		t.Errorf("the root is at %s, %v", request.URL, err)
	}
	request, err = requestOf(t, derive(t, function.Template{OperationID: "repos/delete-file"}), map[string]any{"path": "", "message": "a", "sha": "b"})
	if err == nil {
		t.Errorf("the root can be deleted: %s", request.URL)
	}
}

func TestUnfitDocuments(t *testing.T) {
	for document, want := range map[string]string{
		`{ viewer { id } }`:                "with a name",
		`query A { id } mutation B { id }`: "exactly one",
		`subscription S { id }`:            "subscription",
		`query Q {`:                        "not GraphQL",
		`query Q { ...F }`:                 "not defined",
		`query Q { ...F } fragment F on Query { x: tempCloneToken }`:      "credential",
		`query Q($apiKey: String) { id }`:                                 "credential",
		`query Q { f(input: {clientSecret: 1}) }`:                         "credential",
		`query Q { f(a: "gh\u0073_ZZZZZZZZZZZZZZZZZZZZ") }`:               "credential",
		`query Q($a: String!) { repository(owner: $a, name: $a) { id } }`: "both",
		"query Q " + strings.Repeat("{a", 10_000):                         "not GraphQL",
	} {
		if _, err := function.New(definitionOf(function.Template{GraphQL: document})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: want %q, got %v", document, want, err)
		}
	}
}

func TestABodyShowsEveryCharacterThatItSends(t *testing.T) {
	f := derive(t, function.Template{OperationID: "issues/create"})
	letters := rapid.OneOf(rapid.Rune(), rapid.SampledFrom([]rune("\x1b\r\x7f\u009b\u202e\u200b\U000e0041\"\\")))
	rapid.Check(t, func(t *rapid.T) {
		title := rapid.StringOf(letters).Draw(t, "title")
		request, err := requestOf(t, f, map[string]any{"title": title})
		var sent struct{ Title string }
		if err != nil || json.Unmarshal([]byte(request.Body), &sent) != nil || sent.Title != title ||
			strings.ContainsFunc(request.Body, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Fatalf("%q: %v", request.Body, err)
		}
	})
}
