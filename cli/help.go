package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth/berth/command"
)

const (
	// helpWidth is the longest line of prose, on a terminal that has room for it.
	helpWidth     = 100
	indent        = "  "
	groupExamples = 3
	// narrowestTerm fits every name on the first page, so that its sections line up.
	narrowestTerm = 10
)

// helpPage is a topic's help as it is being laid out.
type helpPage struct {
	command.View
	width int
}

// definition is a row of a list: a term, and what it means.
type definition struct{ term, meaning string }

func (p *printer) help(t *topic) error {
	page := helpPage{width: min(cmp.Or(p.out.width, helpWidth), helpWidth)}
	page.prose("", t.description())
	page.code("Usage", t.usages())
	for _, s := range t.sections() {
		var rows []definition
		for _, child := range s.topics {
			rows = append(rows, definition{child.name, child.summary()})
		}
		page.list(s.title, rows)
	}
	page.list("Arguments", definitions(slices.DeleteFunc(t.params(), func(p command.Param) bool { return len(p.Flags) > 0 })))
	page.list("Flags", definitions(t.flags()))
	page.code("Examples", t.examples())
	return p.view(page.View)
}

func (t *topic) description() string {
	switch {
	case t.parent == nil:
		return premise
	case t.isGroup():
		return t.summary() + "."
	}
	return t.entries[0].description()
}

func (e entry) description() string { return strings.TrimSpace(e.Summary + ". " + e.Description) }

func (t *topic) usages() (usages []string) {
	for _, e := range t.entries {
		usages = append(usages, e.usage(strings.TrimSuffix(t.path()+" --"+e.variant, " --")))
	}
	if len(t.children) > 0 {
		usages = append(usages, t.path()+" COMMAND")
	}
	return usages
}

// examples of a group are the first of its first few subcommands.
func (t *topic) examples() (examples []string) {
	if t.parent == nil {
		return firstSteps()
	}
	for _, e := range t.entries {
		examples = append(examples, e.Examples...)
	}
	for _, child := range t.subcommands() {
		if own := child.examples(); t.isGroup() && len(examples) < groupExamples && len(own) > 0 && strings.HasPrefix(own[0], t.path()) {
			examples = append(examples, own[0])
		}
	}
	return examples
}

// definitions leaves out the arguments that the shell cannot give.
func definitions(params []command.Param) (rows []definition) {
	for _, p := range params {
		if forms := spellings(p); len(forms) > 0 {
			rows = append(rows, definition{strings.TrimSpace(strings.Join(forms, ", ") + " " + placeholder(p)), p.Description})
		}
	}
	return rows
}

func (h *helpPage) heading(title string) {
	h.Say("")
	h.Line(command.Strong.Of(title + ":"))
}

func (h *helpPage) code(title string, lines []string) {
	h.heading(title)
	for _, line := range lines {
		h.Say("%s", indent+line)
	}
}

func (h *helpPage) list(title string, rows []definition) {
	if len(rows) == 0 {
		return
	}
	h.heading(title)
	width := narrowestTerm
	for _, row := range rows {
		width = max(width, columns(row.term))
	}
	for _, row := range rows {
		h.prose(indent+row.term+strings.Repeat(" ", width-columns(row.term)+columnGap), row.meaning)
	}
}

// prose wraps text after a lead, and indents the later lines as far.
func (h *helpPage) prose(lead, text string) {
	current, margin := lead, strings.Repeat(" ", columns(lead))
	for i, word := range strings.Fields(text) {
		if i > 0 && columns(current)+columns(word) >= h.width {
			h.Say("%s", strings.TrimRight(current, " "))
			current = margin
		}
		current += word + " "
	}
	h.Say("%s", strings.TrimRight(current, " "))
}
