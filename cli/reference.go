package cli

import (
	"fmt"
	"strings"

	"github.com/berth/berth/command"
)

const referenceIntro = `# Commands

<!-- Made from the registry by "go test . -update". -->

Every command takes ` + "`--json`, `-C DIR` and `--profile NAME`" + `. The exit status is 0 when it did its job, 1 when
it failed, and 2 for wrong usage or invalid arguments. With ` + "`--json`" + `, standard output is one document (or, when
following, one object a line); a failure leaves it empty and puts ` + "`{\"error\": …}`" + ` on standard error.

A command with a wire name is also an MCP tool, a REST route and a name for ` + "`berth call`" + `; the rest are the operator's
alone. [agents.md](agents.md) covers those doors, and ` + "`berth serve`, `berth mcp-stdio` and `berth call`" + ` themselves.
`

// Reference is the page that documents every command, in Markdown.
func Reference(registry *command.Registry) string {
	page := new(strings.Builder)
	page.WriteString(referenceIntro)
	for _, c := range registry.All() {
		fmt.Fprintf(page, "\n## %s\n\n%s\n", c.Shell, strings.TrimSpace(c.Summary+". "+c.Description))
		usage := append([]string{strings.TrimSpace("berth " + c.Shell + " " + argsUsage(c))}, c.Examples...)
		if len(usage) > 1 && usage[0] == usage[1] {
			usage = usage[1:]
		}
		fmt.Fprintf(page, "\n```sh\n%s\n```\n", strings.Join(usage, "\n"))
		writeDoors(page, c)
		writeParams(page, c)
	}
	return page.String()
}

func writeDoors(page *strings.Builder, c *command.Command) {
	if c.Audience != command.Anyone {
		return
	}
	fmt.Fprintf(page, "\nWire name `%s` (%s)", c.Name, c.Risk)
	for _, route := range c.Routes {
		fmt.Fprintf(page, "; `%s %s`", route.Method, route.Path)
	}
	page.WriteString(".\n")
}

func writeParams(page *strings.Builder, c *command.Command) {
	if len(c.Params()) > 0 || c.Follows() || c.Pictures() {
		page.WriteString("\n| Shell | Argument | Meaning |\n|---|---|---|\n")
	}
	for _, p := range c.Params() {
		forms := strings.Fields(p.Arg)
		for _, flag := range p.Flags {
			forms = append(forms, strings.Repeat("-", min(len(flag), 2))+flag)
		}
		shell, wire := "", ""
		if len(forms) > 0 {
			shell = "`" + strings.Join(forms, "`, `") + "`"
		}
		if c.Audience == command.Anyone && !p.OperatorOnly {
			wire = fmt.Sprintf("`%s`: %s", p.Name, p.Type)
		}
		fmt.Fprintf(page, "| %s | %s | %s |\n", shell, wire, strings.ReplaceAll(p.Description, "|", `\|`))
	}
	if c.Pictures() {
		fmt.Fprintf(page, "| `--output`, `-o` |  | %s |\n", outputUsage)
	}
	if c.Follows() {
		fmt.Fprintf(page, "| `--follow`, `-f` |  | %s |\n", followUsage)
	}
}
