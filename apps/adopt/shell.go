package adopt

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/berth/berth/apps/envfile"
	"github.com/berth/berth/apps/manifest"
)

// ownPort stands for an entry's first port until that has a variable.
const ownPort = "{{PORT}}"

var portExpansion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{PORT(?::?[-=](\d*))?\}|\$PORT\b`)
})

// line is a shell's command line, taken apart around its last command. Of a
// pipeline that is the first, since the others only filter its output.
type line struct {
	// before and after are what only a shell can run: earlier commands and
	// computed assignments, and redirections and filters.
	before, after string
	// piped says that an argument at the line's end would reach a filter.
	piped bool
	// dir is where a leading cd goes.
	dir string
	env []envfile.Var
	// args is empty if the line ends in anything but a plain command.
	args []string
	// computed holds the arguments that are shell source, and not text.
	computed []string
	// readsPort says that it expands or sets PORT, and port is the number that it
	// gives. setsPort says that no PORT from outside would replace that.
	readsPort, setsPort bool
	port                int
}

func parseLine(text string) (l line) {
	text = strings.TrimSpace(text)
	if match := portExpansion().FindStringSubmatch(text); match != nil {
		l.readsPort, l.port = true, portNumber(match[1])
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err == nil && len(file.Stmts) == 0 {
		return l
	}
	if l.before = text; err != nil {
		return l
	}
	last := file.Stmts[len(file.Stmts)-1]
	if chain, ok := last.Cmd.(*syntax.BinaryCmd); ok && chain.Op == syntax.AndStmt && !last.Background {
		last = chain.Y
	}
	head := headOfPipeline(last)
	call, ok := head.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 || last.Background || last.Negated || slices.ContainsFunc(head.Redirs, func(r *syntax.Redirect) bool {
		return r.Hdoc != nil || call.End().After(r.Pos())
	}) {
		return l
	}
	l.piped = head != last
	l.before, l.after = text[:call.Pos().Offset()], text[call.End().Offset():last.End().Offset()]
	if l.after = strings.TrimSuffix(l.after, ";"); last == file.Stmts[0] {
		l.before = "" // It can only be a comment.
	}
	// Among several statements, an & may confine the cd to the first.
	if first, rest, _ := strings.Cut(l.before, "&&"); len(file.Stmts) == 1 || strings.TrimSpace(rest) == "" {
		if cd, direct := manifest.Split(first); direct && len(cd) == 2 && cd[0] == "cd" && filepath.IsLocal(cd[1]) && cd[1][0] != '~' {
			l.dir, l.before = cd[1], strings.TrimLeft(rest, " \t\n")
		}
	}
	l.takeCall(text, call)
	return l
}

func headOfPipeline(statement *syntax.Stmt) *syntax.Stmt {
	if pipe, ok := statement.Cmd.(*syntax.BinaryCmd); ok && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll) {
		return headOfPipeline(pipe.X)
	}
	return statement
}

func (l *line) takeCall(text string, call *syntax.CallExpr) {
	source := func(n syntax.Node) string { return text[n.Pos().Offset():n.End().Offset()] }
	var assignments []string
	for _, assignment := range call.Assigns {
		assignments = append(assignments, source(assignment))
	}
	words := call.Args
	for len(words) > 1 && slices.Contains([]string{"exec", "env", "cross-env"}, words[0].Lit()) && !strings.HasPrefix(source(words[1]), "-") {
		for words = words[1:]; len(words) > 1 && isAssignment(source(words[0])); words = words[1:] {
			assignments = append(assignments, source(words[0]))
		}
	}
	for _, assignment := range assignments {
		name, right, _ := strings.Cut(assignment, "=")
		switch value, plain := plainText(cmp.Or(right, `""`)); {
		case name == "PORT":
			l.readsPort, l.setsPort, l.port = true, portNumber(value) != 0, cmp.Or(portNumber(value), l.port)
		case plain && l.before == "" && !strings.Contains(text, "$"+name) && !strings.Contains(text, "${"+name):
			l.env = append(l.env, envfile.Var{Name: name, Value: value})
		default:
			l.before += assignment + " "
		}
	}
	for _, word := range words {
		arg, plain := plainText(source(word))
		// Beside $A, the text '$A' would be taken for that if it lost its quotes.
		hasTwin := arg != source(word) && slices.ContainsFunc(words, func(other *syntax.Word) bool { return source(other) == arg && quoted(arg) != arg })
		if !plain || hasTwin || slices.ContainsFunc(word.Parts, isPattern) {
			arg = source(word)
			l.computed = append(l.computed, arg)
		}
		l.args = append(l.args, arg)
	}
}

func isAssignment(word string) bool {
	name, _, assigns := strings.Cut(word, "=")
	return assigns && manifest.IsVariable(name)
}

// plainText is the value of a word that expands nothing but PORT.
func plainText(word string) (text string, plain bool) {
	if !strings.ContainsAny(word, `'\`) {
		word = portExpansion().ReplaceAllLiteralString(word, ownPort)
	}
	if args, direct := manifest.Split(": " + word); direct && len(args) == 2 && !strings.HasPrefix(word, "~") {
		return args[1], true
	}
	return "", false
}

func isPattern(part syntax.WordPart) bool {
	literal, ok := part.(*syntax.Lit)
	return ok && (strings.ContainsAny(literal.Value, "*?[") || strings.Contains(literal.Value, "{") && strings.Contains(literal.Value, ","))
}

func (l line) isEmpty() bool { return l.before == "" && (len(l.args) == 0 || l.args[0] == "") }

func (l line) needsShell() bool { return l.before != "" || l.after != "" || len(l.computed) > 0 }

// text is roughly the line, to be searched and never run.
func (l line) text() string { return l.before + strings.Join(l.args, " ") + l.after }

// program is the base name of the last command's executable.
func (l line) program() string {
	if len(l.args) == 0 {
		return ""
	}
	return filepath.Base(l.args[0])
}

// command is what berth launches for the line.
func (l line) command(shell string) []string {
	if !l.needsShell() {
		return l.args
	}
	words := slices.Clone(l.args)
	for i, word := range words {
		if !slices.Contains(l.computed, word) {
			words[i] = quoted(word)
		}
	}
	return []string{shell, "-c", l.before + strings.Join(words, " ") + l.after}
}

// quoted is text as one word of a shell.
func quoted(text string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:@%./{}"
	if text != "" && strings.Trim(text, safe) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func quotedAll(texts []string) string {
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = quoted(text)
	}
	return strings.Join(words, " ")
}
