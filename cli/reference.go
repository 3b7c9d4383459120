package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/command"
)

const referenceIntro = `# Commands

<!-- Made from the registry by "go test . -update". -->

Every command takes ` + "`--json`, `-C DIR` and `--profile NAME`.\n" + exitStatuses + "\n" + jsonPromise + `

A command with a wire name is also an MCP tool, a REST route and a name for ` + "`berth call`" + `; the rest are the operator's
alone. [agents.md](agents.md) covers those doors.
`

// documented lists the entries that the reference and the man page cover.
func (s *Shell) documented() []entry {
	return slices.DeleteFunc(s.entries(), func(e entry) bool { return e.hidden })
}

// shellLines is the entry's synopsis, then its examples.
func (e entry) shellLines() []string {
	return slices.Compact(append([]string{e.usage("berth " + e.Shell)}, e.Examples...))
}

// Reference is the page that documents every command, in Markdown.
func (s *Shell) Reference() string {
	page := new(strings.Builder)
	page.WriteString(referenceIntro)
	for _, e := range s.documented() {
		fmt.Fprintf(page, "\n## %s\n\n%s\n\n```sh\n%s\n```\n", e.Shell, e.description(), strings.Join(e.shellLines(), "\n"))
		writeDoors(page, e)
		writeParams(page, e)
	}
	return page.String()
}

func writeDoors(page *strings.Builder, e entry) {
	if e.Audience != command.Anyone {
		return
	}
	fmt.Fprintf(page, "\nWire name `%s` (%s)", e.Name, e.Risk)
	for _, route := range e.Routes {
		fmt.Fprintf(page, "; `%s %s`", route.Method, route.Path)
	}
	page.WriteString(".\n")
}

func writeParams(page *strings.Builder, e entry) {
	for i, p := range e.params() {
		if i == 0 {
			page.WriteString("\n| Shell | Argument | Meaning |\n|---|---|---|\n")
		}
		shell, wire := "", ""
		if forms := spellings(p); len(forms) > 0 {
			shell = "`" + strings.Join(forms, "`, `") + "`"
		}
		if e.Audience == command.Anyone && !p.OperatorOnly && p.Name != "" {
			wire = fmt.Sprintf("`%s`: %s", p.Name, p.Type)
		}
		fmt.Fprintf(page, "| %s | %s | %s |\n", shell, wire, strings.ReplaceAll(p.Description, "|", `\|`))
	}
}
