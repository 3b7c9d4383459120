package e2e_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/apps/explorer"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/databasetest"
)

// ownerPassword needs quoting wherever a careless client would put it.
const ownerPassword = `it's a p@ss:/word`

// database is a shell in a workspace whose app "db" is a server that has started.
type database struct{ *berthtest.Dir }

func startPostgres(t *testing.T) database {
	server, installed := databasetest.Postgres(ownerPassword)
	if !installed {
		berthtest.Lacks(t, "Debian's postgresql")
	}
	return startDatabase(t, server)
}

func startMariaDB(t *testing.T) database {
	berthtest.Need(t, "mariadb-install-db", "my_print_defaults", "/usr/sbin/mariadbd")
	return startDatabase(t, databasetest.MariaDB(ownerPassword))
}

func startDatabase(t *testing.T, server databasetest.Server) database {
	d := berthtest.New(t).Workspace(server.Manifest)
	d.Write(databasetest.ScriptName, server.Script)
	d.Up()
	return database{d}
}

// in returns the same shell for a subtest.
func (d database) in(t *testing.T) database {
	machine := *d.Machine
	machine.T = t
	return database{machine.In(d.Path)}
}

func (d database) write(statements ...string) (last explorer.Result) {
	d.T.Helper()
	for _, sql := range statements {
		last = berthtest.JSON[explorer.Result](d.Dir, "database", "query", "db", "--write", sql)
	}
	return last
}

// asAgent is the arguments of berth for an agent's query.
func asAgent(sql string) []string {
	args, _ := json.Marshal(map[string]string{"application": "db", "sql": sql})
	return []string{"call", "database_query", string(args)}
}

func (d database) read(sql string) explorer.Result {
	d.T.Helper()
	return berthtest.JSON[explorer.Result](d.Dir, asAgent(sql)...)
}

// wantRows compares rows as JSON.
func (d database) wantRows(result explorer.Result, want string) {
	d.T.Helper()
	if got, _ := command.Encode(result.Rows); string(got) != want {
		d.T.Errorf("got the rows %.500s, want %s", got, want)
	}
}

// wantRefused checks that each statement fails for the reason that it is paired with.
func (d database) wantRefused(code command.Code, reasons map[string]string) {
	d.T.Helper()
	for sql, reason := range reasons {
		if failure := d.Fails(code, asAgent(sql)...); !strings.Contains(failure.Message, reason) {
			d.T.Errorf("%s: want %q in %q", sql, reason, failure.Message)
		}
	}
}

func (d database) wantConcurrentFirstQueries(sql string) {
	var queries sync.WaitGroup
	for range 6 {
		queries.Go(func() {
			if result := d.Run(asAgent(sql)...); result.Status != 0 || !strings.Contains(result.Stdout, "berth_reader") {
				d.T.Errorf("got %+v", result)
			}
		})
	}
	queries.Wait()
}

// wantTruncation needs a statement of ten million rows, and one of a 100 MB value, NULL and "after".
func (d database) wantTruncation(manyRows, hugeValue string) {
	d.T.Helper()
	if result := d.read(manyRows); len(result.Rows) != 200 || !result.Truncated {
		d.T.Errorf("got %d rows, truncated: %t", len(result.Rows), result.Truncated)
	}
	for limit, truncated := range map[string]bool{"2": true, "3": false} {
		if result := berthtest.JSON[explorer.Result](d.Dir, "database", "query", "db", "-n", limit, manyRows+" LIMIT 3"); result.Truncated != truncated {
			d.T.Errorf("3 rows within %s: got %+v", limit, result)
		}
	}
	result := d.read(hugeValue)
	if row := result.Rows[0]; !result.Truncated || fmt.Sprint(result.Cut) != "[0]" || row[1] != nil || !strings.HasPrefix(*row[0], "xxxx") || *row[2] != "after" {
		d.T.Errorf("got %.20q, cut %v", *row[0], result.Cut)
	}
}
