package command

import (
	"fmt"
	"strings"
)

// View is a result laid out for a person. A feature says what to show; the
// shell decides on alignment and colour, and disarms control characters.
type View struct {
	Blocks []Block
}

// Block is a line or a table.
type Block struct {
	// Header is set for a table, whose columns are aligned.
	Header []string
	// Rows holds a table's rows, or the one row whose texts make up a line.
	Rows [][]Text
	// Aside marks a remark that is not the result, and goes to standard error.
	Aside bool
	// Picture marks characters that are to be looked at, and go to a terminal only.
	Picture bool
}

// Text is a piece of text with a tone.
type Text struct {
	Value string
	Tone  Tone
}

// Tone says how a text should strike the reader.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Strong
	Faint
	Good
	Caution
	Bad
	// Label is a name that recurs among others, and is told apart by colour.
	Label
	// Stark is white on black, whatever the terminal's own colours.
	Stark
	// Verbatim text is written exactly as it is, control characters included.
	Verbatim
)

// Of gives text the tone.
func (t Tone) Of(text string) Text { return Text{text, t} }

// Line adds a line made of texts.
func (v *View) Line(texts ...Text) { v.Blocks = append(v.Blocks, Block{Rows: [][]Text{texts}}) }

// Say adds a line of plain text.
func (v *View) Say(format string, args ...any) { v.Line(Plain.Of(fmt.Sprintf(format, args...))) }

// Aside adds a remark.
func (v *View) Aside(texts ...Text) {
	v.Blocks = append(v.Blocks, Block{Rows: [][]Text{texts}, Aside: true})
}

// Warn adds a remark about something amiss.
func (v *View) Warn(text string) { v.Aside(Caution.Of("warning: "), Plain.Of(text)) }

// Picture adds lines of block characters.
func (v *View) Picture(lines string) {
	for line := range strings.SplitSeq(lines, "\n") {
		v.Blocks = append(v.Blocks, Block{Rows: [][]Text{{Stark.Of(line)}}, Picture: true})
	}
}

// Table starts a table, which Row then fills.
func (v *View) Table(header ...string) { v.Blocks = append(v.Blocks, Block{Header: header}) }

// Row adds a row to the table that was started last.
func (v *View) Row(cells ...Text) {
	table := &v.Blocks[len(v.Blocks)-1]
	table.Rows = append(table.Rows, cells)
}
