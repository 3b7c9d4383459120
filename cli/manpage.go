package cli

import (
	"fmt"
	"strings"
	"time"
	"unicode"
)

// manPage is roff as it is being written.
type manPage struct{ strings.Builder }

// ManPage is berth(1), in roff.
func (s *Shell) ManPage(released time.Time) string {
	var page manPage
	// The last two requests keep flags and paths whole, and the margin ragged.
	fmt.Fprintf(&page, ".TH BERTH 1 %s \"berth %s\" \"User Commands\"\n.nh\n.ad l\n", released.UTC().Format(time.DateOnly), s.Version)
	page.section("NAME", "berth - "+lowerFirst(tagline))
	page.section("SYNOPSIS", "berth [FLAG...] COMMAND [ARGUMENT...]")
	page.section("DESCRIPTION", premise, jsonPromise)
	root := s.tree()
	everyDay := root.sections()[0]
	page.paragraph("These are the commands of every day:")
	for _, t := range everyDay.topics {
		page.list([]definition{{t.path(), t.summary()}})
	}
	page.section("OPTIONS")
	page.list(definitions(root.flags()))
	page.section("COMMANDS")
	for _, e := range s.documented() {
		fmt.Fprintf(&page, ".SS %s\n%s\n", roff(e.Shell), roff(e.description()))
		page.code(e.shellLines())
		page.list(definitions(e.params()))
	}
	page.section("ENVIRONMENT")
	page.list([]definition{
		{"BERTH_HOME", "the state folder; by default $XDG_STATE_HOME/berth, or else ~/.local/state/berth"},
		{"BROWSER", "the program that berth open and berth ui hand a link to"},
		{"NO_COLOR", "if set, output has no colour"},
	})
	page.section("FILES")
	page.list([]definition{{"agent-up.json", "a project's apps; berth apps format describes it"}})
	page.section("EXIT STATUS", exitStatuses)
	page.section("SEE ALSO", "git-worktree(1)")
	return page.String()
}

func (m *manPage) section(title string, paragraphs ...string) {
	fmt.Fprintf(m, ".SH %s\n", title)
	for i, text := range paragraphs {
		if i == 0 {
			fmt.Fprintln(m, roff(text))
		} else {
			m.paragraph(text)
		}
	}
}

func (m *manPage) paragraph(text string) { fmt.Fprintf(m, ".PP\n%s\n", roff(text)) }

func (m *manPage) code(lines []string) {
	m.WriteString(".IP\n.EX\n")
	for _, line := range lines {
		fmt.Fprintln(m, roff(line))
	}
	m.WriteString(".EE\n")
}

func (m *manPage) list(rows []definition) {
	for _, row := range rows {
		fmt.Fprintf(m, ".TP\n\\fB%s\\fR\n%s\n", roff(row.term), roff(row.meaning))
	}
}

// roff makes one line of text print as it is, so that an example can be pasted.
func roff(text string) string {
	var escaped strings.Builder
	if strings.HasPrefix(text, ".") {
		escaped.WriteString(`\&`)
	}
	names := map[rune]string{'\\': `\e`, '-': `\-`, '\'': `\(aq`, '"': `\(dq`, '`': `\(ga`, '^': `\(ha`, '~': `\(ti`, '\n': " "}
	for _, r := range text {
		switch {
		case names[r] != "":
			escaped.WriteString(names[r])
		case r > unicode.MaxASCII:
			fmt.Fprintf(&escaped, `\[u%04X]`, r)
		default:
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
