package manifest

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/berth/berth/home"
)

const askForShell = `for a shell, say so: ["sh", "-c", "…"]`

// refusal is a piece of shell syntax that a direct launch cannot honour.
type refusal struct{ what, hint string }

func (e *entry) readProgram(n node) []string {
	faults := len(n.Faults)
	args := e.readArguments(n)
	if n.given() && len(n.Faults) == faults && (len(args) == 0 || args[0] == "") {
		n.fault("", "names no program")
	}
	return args
}

func (e *entry) readArguments(n node) (args []string) {
	if !n.is(`"[`, "a string or an array") {
		return nil
	}
	if n.kind() == '[' {
		for _, item := range n.items() {
			args = append(args, item.scalar())
		}
	} else {
		var refused *refusal
		if args, refused = split(n.text()); refused != nil {
			n.fault(refused.hint, "has %s, but is launched directly and not by a shell", refused.what)
		}
	}
	for i, arg := range args {
		if strings.Contains(arg, "{{") {
			args[i] = n.withWorkspaceID(arg)
			e.templates = append(e.templates, template{n, args[i]})
		}
		if strings.HasSuffix(arg, "{{") && i+2 < len(args) && IsVariable(args[i+1]) && strings.HasPrefix(args[i+2], "}}") {
			n.fault("write {{"+args[i+1]+"}}", "has spaces in a placeholder, which split it into three arguments")
		}
	}
	return args
}

// WorkspaceID stands for the workspace's id in an argument or an image, so that
// each worktree can build an image under a name of its own.
const WorkspaceID = "{{AGENT_UP_WORKSPACE_ID}}"

func (c *checker) withWorkspaceID(text string) string {
	return strings.ReplaceAll(text, WorkspaceID, home.Hash(c.root))
}

// Split cuts a command line into arguments by the shell's quoting rules. It is
// not direct if it takes a shell to run it.
func Split(line string) (args []string, direct bool) {
	args, refused := split(line)
	return args, refused == nil
}

func split(line string) (args []string, _ *refusal) {
	// The parser drops a CR that comes before an LF, even in quotes. It drops a NUL too.
	line = strings.ReplaceAll(line, "\r\n", "\r\x00\n")
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(line), "")
	if parseErr, ok := errors.AsType[syntax.ParseError](err); ok && strings.Contains(parseErr.Text, "closing quote") {
		return nil, &refusal{"a quote that is never closed", "close it, or give the command as an array of arguments"}
	} else if err != nil {
		return nil, &refusal{"shell syntax", "quote what is meant as text, or give an array of arguments; " + askForShell}
	}
	if len(file.Stmts) == 0 {
		return nil, nil
	}
	if refused := refuseStatements(file.Stmts); refused != nil {
		return nil, refused
	}
	for _, word := range file.Stmts[0].Cmd.(*syntax.CallExpr).Args {
		arg, refused := literalText(word.Parts, false)
		if refused != nil {
			return nil, refused
		}
		args = append(args, arg)
	}
	return args, nil
}

func refuseStatements(statements []*syntax.Stmt) *refusal {
	chain := &refusal{"several commands", `put a first step in "install", or in an entry with "once" that this one "dependsOn", and a folder in "path"; ` + askForShell}
	first := statements[0]
	switch {
	case len(statements) > 1:
		return chain
	case len(first.Redirs) > 0:
		return &refusal{"a redirect", "berth keeps both output streams for berth logs; " + askForShell}
	case first.Background:
		return &refusal{`a "&"`, "remove it, since berth runs the app in the background; if it is text, quote it"}
	}
	switch cmd := first.Cmd.(type) {
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.Pipe {
			return &refusal{"a pipe", "berth logs --grep filters the output; " + askForShell}
		}
		return chain
	case *syntax.Subshell:
		return &refusal{"a subshell", askForShell}
	case *syntax.CallExpr:
		if len(cmd.Assigns) > 0 {
			return &refusal{"a leading NAME=value", fmt.Sprintf(`move it to "environment": {%q: "…"}`, cmd.Assigns[0].Name.Value)}
		}
		if !first.Negated {
			return nil
		}
	}
	return &refusal{"shell syntax", askForShell}
}

func literalText(parts []syntax.WordPart, doubleQuoted bool) (string, *refusal) {
	var out strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			out.WriteString(unescape(part.Value, doubleQuoted))
		case *syntax.SglQuoted:
			out.WriteString(part.Value)
		case *syntax.DblQuoted:
			text, refused := literalText(part.Parts, true)
			if refused != nil {
				return "", refused
			}
			out.WriteString(text)
		case *syntax.ParamExp:
			name := "NAME"
			if part.Param != nil && IsVariable(part.Param.Value) {
				name = part.Param.Value
			}
			return "", &refusal{"a $ expansion", fmt.Sprintf("for a port write {{%s}}, and for plain text use single quotes; %s", name, askForShell)}
		default:
			return "", &refusal{"a substitution", "for plain text use single quotes; " + askForShell}
		}
	}
	return out.String(), nil
}

func unescape(text string, doubleQuoted bool) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		// The parser leaves in a line continuation that follows an escaped backslash.
		if strings.HasPrefix(text[i:], "\\\n") {
			i++
			continue
		}
		if text[i] == '\\' && i+1 < len(text) && (!doubleQuoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
