package explorer

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// vetMySQL refuses what needs no privilege, going by the statement's text.
func vetMySQL(sql string, hazards []string) error {
	if !mysqlReads(sql) {
		return forbidden("a query must be a SELECT, EXPLAIN, DESCRIBE or SHOW")
	}
	for _, name := range hazards {
		if naming(name).MatchString(sql) {
			return forbidden("a query may not name %s, which reaches the server's files, accounts or native code", name)
		}
	}
	return nil
}

// mysqlReads goes by the first word. That keeps out BEGIN NOT ATOMIC, which holds
// several statements, SET STATEMENT, which lifts limits, and SET PASSWORD. A
// comment that opens with ! or M! is code.
func mysqlReads(sql string) bool {
	const comment = `(--[ \t][^\n]*|--|#[^\n]*)\n|/\*(\*+|[^!M*][^*]*\*+)([^/*][^*]*\*+)*/`
	return regexp.MustCompile(`^([\s(]|` + comment + `)*(?i:SELECT|WITH|VALUES|TABLE|SHOW|EXPLAIN|DESCRIBE|DESC)[^\w$[:^ascii:]]`).MatchString(sql)
}

// hazards names the loadable functions, which every account may call, and the
// views and routines that lead to those, to files or to accounts with their
// definer's rights. No SELECT or function can build a name as it runs, so
// whatever uses one of them spells it out.
func (m *mySQL) hazards(ctx context.Context) (names []string, _ error) {
	var defined [][]string
	for _, sql := range []string{
		"SELECT name, 'load_file' FROM mysql.func",
		"SELECT table_name, view_definition FROM information_schema.views WHERE table_schema NOT IN " + mysqlOwnDatabases,
		"SELECT routine_name, routine_definition FROM information_schema.routines WHERE routine_schema NOT IN " + mysqlOwnDatabases,
	} {
		rows, err := m.rows(ctx, sql)
		if err != nil {
			return nil, err
		}
		defined = append(defined, rows...)
	}
	leads := []*regexp.Regexp{regexp.MustCompile("(?i)load_file|outfile|dumpfile|\\bmysql[`\"]?\\s*\\.")}
	for i := 0; i < len(leads); i++ {
		for _, object := range defined {
			if name := object[0]; leads[i].MatchString(object[1]) && !slices.Contains(names, name) {
				names, leads = append(names, name), append(leads, naming(name))
			}
		}
	}
	return names, nil
}

// naming matches a name, quoted or not. A digit may precede it, as in /*!50000name*/.
func naming(name string) *regexp.Regexp {
	spelled := strings.NewReplacer("`", "`+", `"`, `"+`).Replace(regexp.QuoteMeta(strings.ToValidUTF8(name, "\ufffd")))
	return regexp.MustCompile(`(?i)(^|[^a-z_])` + spelled + `(\W|$)`)
}
