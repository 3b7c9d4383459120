package command_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/internal/berthtest"
)

const leak = "https://ann:hunter2@example.invalid/"

var agent, remote, operator = command.Caller{Dir: "/here"}, command.Caller{Dir: "/here", Remote: true}, command.Caller{Dir: "/here", Operator: true}

type input struct {
	Where string `json:"where,omitempty" default:"here"`
	Text  string `json:"text,omitempty"`
	Times int    `json:"times,omitempty" range:"1,2000000"`
	Big   int64  `json:"big,omitempty"`
	Fail  bool   `json:"fail,omitempty"`
	Raw   bool   `json:"raw,omitempty" only:"operator"`
	Any   any    `json:"any,omitempty"`
}

// echo returns its input with the text repeated, or an error full of that text.
func echo(ctx context.Context, call *command.Call, in input) (input, error) {
	in.Text = strings.Repeat(in.Text, max(1, in.Times))
	call.Progress(in.Text)
	if in.Raw {
		call.Reveal()
	}
	if in.Fail {
		return in, command.Errorf(command.Conflict, "%s", in.Text).WithHint("%s", in.Text).WithDetails(in, in.Text)
	}
	return in, ctx.Err()
}

type fixture struct {
	*command.Registry
	path string
}

func newFixture(t *testing.T) fixture {
	path := filepath.Join(t.TempDir(), "berth.db")
	store := db.New(path)
	t.Cleanup(func() { store.Close() })
	registry := command.NewRegistry(store, nil)
	registry.Add(
		command.WithFollow(command.New(command.Spec{Name: "read", Risk: command.Read, Audience: command.Anyone}, echo, nil),
			func(_ context.Context, _ *command.Call, in input, emit func(input) error) error { return emit(in) }, nil),
		command.New(command.Spec{Name: "write", Risk: command.Write, Audience: command.Anyone}, echo, nil),
		command.New(command.Spec{Name: "private", Risk: command.Read}, echo, nil),
	)
	return fixture{registry, path}
}

// call returns the result or the error as it would be sent.
func (f fixture) call(ctx context.Context, caller command.Caller, name, args string) string {
	data, failure := f.Invoke(ctx, caller, name, json.RawMessage(args))
	if failure != nil {
		data, _ = command.Encode(failure)
	}
	return string(data)
}

func TestArgumentScreen(t *testing.T) {
	f := newFixture(t)
	text := func(length int) string { return `"é` + strings.Repeat("a", length-1) + `"` }
	nested := func(depth int) string { return strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) }
	array := func(entries int) string { return "[" + strings.Repeat("0,", entries-1) + "0]" }
	object := func(entries int) string {
		members := make([]string, entries)
		for i := range members {
			members[i] = fmt.Sprintf(`"k%d":0`, i)
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	padded := func(size int) string { return strings.Repeat(" ", size-len(`{"any":0}`)) + "0" }

	for _, test := range []struct{ taken, refused, why string }{
		{text(32_768), text(32_769), "over 32768 characters"},
		{nested(8), nested(9), "more than 8 deep"},
		{array(100), array(101), "more than 100 entries"},
		{object(100), object(101), "more than 100 entries"},
		{padded(64 << 10), padded(64<<10 + 1), "over 65536 bytes"},
		{`["__proto__"]`, `[{"\u005f_proto__":0}]`, "is not allowed"},
		{`{"prototypes":0}`, `{"a":{"prototype":0}}`, "is not allowed"},
		{`"constructor"`, `{"constructor":0}`, "is not allowed"},
		{`{"author":0}`, `[{"a":{"Password":0}}]`, "looks like a credential"},
	} {
		if got := f.call(t.Context(), operator, "read", `{"any":`+test.taken+"}"); !strings.HasPrefix(got, `{"where"`) {
			t.Errorf("%.40s is refused: %s", test.taken, got)
		}
		if got := f.call(t.Context(), operator, "read", `{"any":`+test.refused+"}"); !strings.Contains(got, "invalid_arguments") || !strings.Contains(got, test.why) {
			t.Errorf("%.40s gives %.200s; want %q", test.refused, got, test.why)
		}
	}
}

func TestWhoMayPassWhat(t *testing.T) {
	f := newFixture(t)
	for _, test := range []struct {
		caller           command.Caller
		name, args, want string
	}{
		{operator, "private", `{"raw":true}`, `"raw":true`},
		{agent, "private", `not even JSON`, `no command is named \"private\"`},
		{agent, "read", `{"raw":true}`, `unknown argument \"raw\"","retryable":false,"hint":"the arguments are where, text, times, big, fail, any"`},
		{agent, "read", `{"Raw":true}`, `unknown argument`},
		{agent, "read", `[]`, "must be a JSON object"},
		{agent, "read", `{} {}`, "not valid JSON"},
		{agent, "read", `{"text":null}`, "must be a string"},
		{agent, "read", `{"times":0}`, "an integer from 1 to 2000000"},
		{agent, "read", `{"big":1.5}`, "must be an integer"},
		{agent, "read", `{"times":2.0,"big":1e2}`, `"times":2,"big":100`},
		{agent, "read", `{"big":9007199254740993}`, `"big":9007199254740993`},
		{agent, "write", ``, `"where":"/here"`},
		{remote, "read", `null`, `"where":"/here"`},
		{remote, "write", `{}`, `missing argument \"where\"`},
		{command.Caller{Profile: "nobody"}, "read", `{}`, "no profile is named"},
	} {
		if got := f.call(t.Context(), test.caller, test.name, test.args); !strings.Contains(got, test.want) {
			t.Errorf("%s %s gives %s; want %s", test.name, test.args, got, test.want)
		}
	}
}

func TestAllThatLeavesIsScrubbed(t *testing.T) {
	f := newFixture(t)
	var left []string
	caller := operator
	caller.OnProgress = func(message string) { left = append(left, message) }
	for _, args := range []string{`{"text":%q}`, `{"text":%q,"fail":true,"raw":true}`, `{%q:1}`} {
		data, failure := f.Invoke(t.Context(), caller, "read", fmt.Appendf(nil, args, leak))
		if failure != nil {
			data, _ = command.Encode([]any{failure, failure.Excerpt})
		}
		left = append(left, string(data))
	}
	left = append(left, f.call(t.Context(), caller, leak, ""))
	failure := f.Follow(t.Context(), caller, "read", fmt.Appendf(nil, `{"text":%q}`, leak), func(item json.RawMessage) error {
		left = append(left, string(item))
		return fmt.Errorf("cannot reach %s", leak)
	})
	for _, text := range append(left, failure.Message) {
		if strings.Contains(text, "hunter2") || !strings.Contains(text, "example.invalid") {
			t.Errorf("got %s", text)
		}
	}
	if got := f.call(t.Context(), operator, "read", fmt.Sprintf(`{"text":%q,"raw":true}`, leak)); !strings.Contains(got, leak) {
		t.Errorf("a revealed result is %s", got)
	}
}

func TestNoReplyIsOversized(t *testing.T) {
	f := newFixture(t)
	for args, want := range map[string]string{
		`{"text":"\u0001","times":200000}`:             "the reply would be over",
		`{"text":"\u0001","times":200000,"fail":true}`: `"details":{"truncated":true}`,
	} {
		if got := f.call(t.Context(), agent, "read", args); len(got) >= command.MaxReplyBytes || !strings.Contains(got, want) {
			t.Errorf("%s gives %d bytes: %.100s", args, len(got), got)
		}
	}
}

func TestAHangUpCancelsAReadButNotAWrite(t *testing.T) {
	f := newFixture(t)
	ctx, hangUp := context.WithCancel(t.Context())
	hangUp()
	for name, want := range map[string]string{"read": "cancelled", "write": `{"where":"w"}`} {
		if got := f.call(ctx, remote, name, `{"where":"w"}`); !strings.Contains(got, want) {
			t.Errorf("%s gives %s", name, got)
		}
	}
}

func TestOnlyWritesThatRanAreRecorded(t *testing.T) {
	f := newFixture(t)
	f.call(t.Context(), agent, "read", "")
	f.call(t.Context(), agent, "write", `{"unknown":1}`)
	f.call(t.Context(), agent, "write", `{"fail":true}`)
	f.call(t.Context(), operator, "write", fmt.Sprintf(`{"text":%q,"raw":true}`, leak))

	raw, err := sql.Open("sqlite", f.path)
	berthtest.Must(t, err)
	defer raw.Close()
	var events, details string
	berthtest.Must(t, raw.QueryRow("SELECT group_concat(concat_ws(' ', source, action, outcome)), group_concat(details) FROM events").Scan(&events, &details))
	if events != "agent write conflict,operator write ok" || strings.Contains(details, "hunter2") || !strings.Contains(details, "example.invalid") {
		t.Errorf("got %s with %s", events, details)
	}
}
