package launch_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/db"
	"github.com/berth/berth/internal/berthtest"
)

// FuzzCommandLine takes a command from the manifest to the plan. Nothing is run.
func FuzzCommandLine(f *testing.F) {
	for _, line := range []string{
		`vite --port={{PORT}} "{{ PORT }}" '{{{PORT}}}' {{OTHER}}`, `a 'b "c' "d \"e\" \f \\ \$" g\ h "" 5$ # note`,
		"\na \\\n b\\\\\\\nc \"d\\\ne\";\n", "a *.go ~/b {c,d} E=f g#h é", "a | b", "a $(b) `c` ${D}", "A=1 b >c &", "a 'b",
		"printf 'OK\r\n' \"\r\n\"\r\n",
	} {
		f.Add(line)
	}
	root, err := filepath.EvalSymlinks(f.TempDir())
	berthtest.Must(f, err)
	parse := func(command any) (*manifest.Manifest, manifest.Report) {
		encoded, _ := json.Marshal(command)
		return manifest.Parse(root, `{"name": "shop", "applications": [{"name": "web", "ports": [{"variable": "PORT"}], "command": `+string(encoded)+`}]}`)
	}
	placeholder := regexp.MustCompile(`\{\{[\s\v\x85\pZ]*PORT[\s\v\x85\pZ]*\}\}`)

	f.Fuzz(func(t *testing.T, line string) {
		if !utf8.ValidString(line) {
			t.Skip("JSON cannot hold it")
		}
		// Any text can be an argument, if it is quoted.
		if m, report := parse("run '" + strings.ReplaceAll(line, "'", `'\''`) + "'"); !strings.Contains(line, "\x00") && len(line) < 10_000 &&
			(m == nil || !slices.Equal(m.Apps[0].Command, []string{"run", line})) {
			t.Fatalf("quoted, %q gives %+v, %v", line, m, report.Faults)
		}
		m, _ := parse(line)
		if m == nil {
			return
		}
		args := m.Apps[0].Command
		if want, simple := posixWords(line); !simple || !slices.Equal(args, want) {
			t.Fatalf("%q gives %q; the POSIX rules give %q, a simple command: %v", line, args, want, simple)
		}
		if want, ok := expandedWords(t, line); ok && !slices.Equal(args, want) {
			t.Fatalf("%q gives %q; expanded, it gives %q", line, args, want)
		}
		if asArray, report := parse(args); asArray == nil || !slices.Equal(asArray.Apps[0].Command, args) {
			t.Fatalf("as an array, %q gives %+v, %v", args, asArray, report.Faults)
		}
		var want []string
		for _, arg := range args {
			want = append(want, placeholder.ReplaceAllString(arg, "10001"))
		}
		stack := launch.Stack{Workspace: db.Workspace{Path: root}, Manifest: m, Ports: ports.Table{"web": {10001}}}
		if got := plan(t, stack, 0).Command; !slices.Equal(got, want) {
			t.Fatalf("%q is launched as %q, want %q", args, got, want)
		}
	})
}

// expandedWords asks the shell library's own expansion. That is not ok for
// braces and tildes, which it expands, nor for line continuations, which it may keep.
func expandedWords(t *testing.T, line string) (words []string, ok bool) {
	if strings.ContainsAny(line, "{~\r") || strings.Contains(line, "\\\n") {
		return nil, false
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, false
	}
	words, err = expand.Fields(nil, file.Stmts[0].Cmd.(*syntax.CallExpr).Args...)
	berthtest.Must(t, err)
	return words, true
}

// posixWords follows the standard's rules for quoting, with no parser. A line
// is not simple if a shell would do more with it than split it.
func posixWords(line string) (words []string, simple bool) {
	var (
		word          []byte
		quote         byte
		inWord, ended bool
	)
	endWord := func() {
		if inWord {
			words, word, inWord = append(words, string(word)), nil, false
		}
	}
	for i := 0; i < len(line); i++ {
		switch c, rest := line[i], line[i+1:]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
			word = append(word, c)
		case c == '\\' && strings.HasPrefix(rest, "\n"):
			i++
		case quote == 0 && strings.IndexByte(" \t\r\n;", c) >= 0:
			endWord()
			ended = ended || words != nil && (c == '\n' || c == ';')
		case c == '#' && !inWord:
			i += strings.IndexByte(rest+"\n", '\n')
		case ended, c == '`', c == '$' && startsExpansion(rest), quote == 0 && strings.IndexByte("|&<>()", c) >= 0:
			return nil, false
		case quote == 0 && (c == '\'' || c == '"'):
			quote, inWord = c, true
		case c == '\\' && rest != "" && (quote == 0 || strings.IndexByte("$`\"\\", rest[0]) >= 0):
			word, inWord = append(word, rest[0]), true
			i++
		default:
			word, inWord = append(word, c), true
		}
	}
	endWord()
	return words, quote == 0
}

func startsExpansion(afterDollar string) bool {
	text := strings.ReplaceAll(afterDollar, "\\\n", "")
	return text != "" && (manifest.IsVariable("_"+text[:1]) || strings.IndexByte("{(@*#?-$!", text[0]) >= 0)
}
