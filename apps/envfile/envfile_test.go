package envfile_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth/berth/apps/envfile"
	"github.com/berth/berth/apps/textfile"
	"github.com/berth/berth/internal/berthtest"
)

func TestMain(m *testing.M) {
	berthtest.SeedProperties()
	m.Run()
}

// values maps the ways to write A to what they mean.
var values = map[string]string{
	`A=`:                          "",
	`A= # none`:                   "",
	"  export\tA = two words \t":  "two words",
	"A=b\u00a0":                   "b",
	`A=pa$SWORD1${HOME}`:          "pa$SWORD1${HOME}",
	`A=a#b # note`:                "a#b",
	`A=#fff`:                      "#fff",
	`A=YQ==`:                      "YQ==",
	`A=it's "so`:                  `it's "so`,
	`A={"a": ["b#c", "d\n"]}`:     `{"a": ["b#c", "d\n"]}`,
	`A='{"a": "b # c\n"}'`:        `{"a": "b # c\n"}`,
	`A="{\"a\": 1}"`:              `{"a": 1}`,
	"A=`it's \"so\"`":             `it's "so"`,
	`A=" padded "   # a "note"`:   " padded ",
	`A="b"#note`:                  "b",
	`A="1\n2\t\$\\\d"`:            "1\n2\t$\\\\d",
	"A=\"one\n# two\nB=3\"":       "one\n# two\nB=3",
	`A=C:\temp\new\`:              `C:\temp\new\`,
	`A="C:\temp\new folder\"`:     `C:\temp\new folder\`,
	`A="C:\\temp\\new"`:           `C:\temp\new`,
	`A="“quoted”"`:                "“quoted”",
	`A=’tis a “word” in the text`: "’tis a “word” in the text",
}

func TestValues(t *testing.T) {
	for line, value := range values {
		got, err := envfile.Parse("# A=comment\n\n" + line + "\nZ=last")
		if want := []envfile.Var{{Name: "A", Value: value}, {Name: "Z", Value: "last"}}; err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gives %q, %v; want %q", line, got, err, value)
		}
	}
}

func TestABadLineIsNamedByNumberAlone(t *testing.T) {
	for line, reason := range map[string]string{
		`hunter2`:              "is not KEY=value",
		`A: hunter2`:           "is not KEY=value",
		`=hunter2`:             "no valid name",
		`set hunter2=1`:        "no valid name",
		`A="hunter2`:           "never closed",
		`A="hunter2”`:          "never closed",
		`A=“hunter2”`:          "curly quotes",
		`A=‘hunter2' # note`:   "curly quotes",
		`A="{"hunter2": 1}"`:   "after its closing quote",
		`A="hunter2"#rest"`:    "after its closing quote",
		`A='hunter2'\''s mum'`: "after its closing quote",
	} {
		_, err := envfile.Parse("B='two\nlines'\n\n" + line + "\nZ=last\n")
		if err == nil || !strings.HasPrefix(err.Error(), "line 4 ") || !strings.Contains(err.Error(), reason) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v; want line 4 and %q", line, err, reason)
		}
	}
}

// quoted writes an assignment that can hold any value.
func quoted(v envfile.Var) string {
	return v.Name + `="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(v.Value) + "\"\n"
}

func TestQuotedValuesRoundTrip(t *testing.T) {
	value := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("C:\\nt\"'`#$= \n“”"))))
	rapid.Check(t, func(t *rapid.T) {
		v := envfile.Var{Name: rapid.StringMatching(`[A-Za-z_]\w*`).Draw(t, "name"), Value: value.Draw(t, "value")}
		text := quoted(v) + "export " + quoted(v)
		want := []envfile.Var{v, v}
		if !strings.Contains(v.Value, "'") {
			text, want = text+v.Name+"='"+v.Value+"' # note", append(want, v)
		}
		if got, err := envfile.Parse(text); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q gives %q, %v", text, got, err)
		}
	})
}

func TestAFullSizeFileIsRead(t *testing.T) {
	for _, line := range []string{"A=1\n", "A=''\n", "#\n"} {
		count := textfile.MaxBytes / len(line)
		vars, err := envfile.Parse(strings.Repeat(line, count))
		if err != nil || len(vars) != count*strings.Count(line, "=") {
			t.Errorf("%q gives %d variables, %v", line, len(vars), err)
		}
	}
}
