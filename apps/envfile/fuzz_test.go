package envfile_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode"

	utf "golang.org/x/text/encoding/unicode"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/berth/berth/apps/envfile"
	"github.com/berth/berth/apps/textfile"
)

func FuzzEnvFile(f *testing.F) {
	for line := range values {
		f.Add(line)
	}
	for _, file := range []string{"A=1\r\nB='§'\r\n", "\ufeffA=\"§", "§", "§ §=1", "A=“§”", "A='b'§", "\xff\xfeA\x00=\x001\x00", "A=§\x00"} {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		const secret = "hunter2"
		file = strings.ReplaceAll(file, "§", secret)
		text, err := textfile.Decode(strings.NewReader(file))
		var vars []envfile.Var
		if err == nil {
			checkWindowsEncoding(t, text)
			vars, err = envfile.Parse(text)
			if want, ok := shellAssignments(text); ok && !slices.Equal(vars, want) {
				t.Fatalf("%q gives %q, %v; a shell gives %q", text, vars, err, want)
			}
		}
		if err == nil {
			checkAccepted(t, text, vars)
			return
		}
		if strings.Contains(err.Error(), secret) {
			t.Fatalf("the error quotes the file: %v", err)
		}
		if bad, ok := errors.AsType[*textfile.LineError](err); ok && text != "" {
			checkFirstBadLine(t, text, bad.Line)
		}
	})
}

func checkAccepted(t *testing.T, text string, vars []envfile.Var) {
	var rewritten strings.Builder
	for _, v := range vars {
		if v.Name == "" || strings.ContainsAny(v.Name, "= \n\x00") || strings.Contains(v.Value, "\x00") {
			t.Fatalf("%q cannot go in an environment", v)
		}
		rewritten.WriteString(quoted(v))
	}
	if got, err := envfile.Parse(text + "\n" + rewritten.String()); err != nil || !slices.Equal(got, slices.Concat(vars, vars)) {
		t.Fatalf("%q gives %q, but with those appended it gives %q, %v", text, vars, got, err)
	}
}

func checkFirstBadLine(t *testing.T, text string, number int) {
	lines := strings.SplitAfter(text, "\n")
	_, errBefore := envfile.Parse(strings.Join(lines[:number-1], ""))
	_, errFrom := envfile.Parse(strings.Join(lines[number-1:], ""))
	if errBefore != nil || errFrom == nil || !strings.HasPrefix(errFrom.Error(), "line 1 ") {
		t.Fatalf("%q is refused at line %d; the lines before give %v, and the rest %v", text, number, errBefore, errFrom)
	}
}

func checkWindowsEncoding(t *testing.T, text string) {
	file, _ := utf.UTF16(utf.LittleEndian, utf.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	if got, err := textfile.Decode(strings.NewReader(file)); got != text && len(file) <= textfile.MaxBytes {
		t.Fatalf("%q in UTF-16 gives %q, %v", text, got, err)
	}
}

// shellAssignments reads text as a shell does. It is not ok where the formats
// differ on purpose: in expansions, escapes, joined quotes and what is not ASCII.
func shellAssignments(text string) (vars []envfile.Var, ok bool) {
	if strings.ContainsAny(text, "$`\\~;&!\v\f") || strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return nil, false
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, false
	}
	for _, statement := range file.Stmts {
		call, ok := statement.Cmd.(*syntax.CallExpr)
		if !ok || len(statement.Redirs)+len(call.Args) > 0 || len(call.Assigns) != 1 {
			return nil, false
		}
		assign := call.Assigns[0]
		value, err := expand.Literal(nil, assign.Value)
		if err != nil || assign.Value != nil && len(assign.Value.Parts) > 1 {
			return nil, false
		}
		vars = append(vars, envfile.Var{Name: assign.Name.Value, Value: value})
	}
	return vars, true
}
