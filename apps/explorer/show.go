package explorer

import (
	"fmt"
	"strings"

	"github.com/berth/berth/command"
)

// widestCell keeps one long value from pushing a table's other columns out of sight.
const widestCell = 80

func showDatabases(v *command.View, list Databases) {
	showNames(v, list.Databases, list.Truncated, list.Application+" has no databases.")
}

func showTables(v *command.View, list Tables) {
	showNames(v, list.Tables, list.Truncated, list.Database+" has no tables.")
}

func showNames(v *command.View, names []string, truncated bool, none string) {
	if len(names) == 0 {
		v.Say("%s", none)
	}
	for _, name := range names {
		v.Say("%s", name)
	}
	if truncated {
		v.Aside(command.Caution.Of("There are more."))
	}
}

func showResult(v *command.View, r Result) {
	if len(r.Columns) == 0 {
		if r.Affected != nil && *r.Affected > 0 {
			v.Say("Done: %s.", countRows(*r.Affected))
		} else {
			v.Say("Done.")
		}
		return
	}
	clipped := false
	oneLine := strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)
	v.Table(r.Columns...)
	for _, row := range r.Rows {
		cells := make([]command.Text, len(row))
		for i, value := range row {
			switch {
			case value == nil:
				cells[i] = command.Faint.Of("NULL")
			case len(row) == 1:
				cells[i] = command.Plain.Of(*value)
			default:
				line := oneLine.Replace(*value)
				cells[i] = command.Plain.Of(command.Clip(line, widestCell))
				clipped = clipped || cells[i].Value != line
			}
		}
		v.Row(cells...)
	}
	remark := countRows(int64(len(r.Rows)))
	switch {
	case len(r.Cut) > 0:
		remark += "; the last is too long, and was cut"
	case r.Truncated:
		remark += "; there are more"
	}
	if clipped {
		remark += "; --json shows more of the long values"
	}
	v.Aside(command.Faint.Of(remark))
}

func countRows(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return fmt.Sprint(n, " rows")
}
