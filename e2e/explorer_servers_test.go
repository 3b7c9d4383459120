package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/apps/explorer"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
)

// ownerPassword needs quoting wherever a careless client would put it.
const ownerPassword = `it's a p@ss:/word`

// Both servers log every statement, to show what a log would give away.
const (
	postgresScript = `#!/bin/sh -e
echo "$POSTGRES_PASSWORD" >password
"$BIN/initdb" -D data --username=shop --pwfile=password --no-sync --no-locale --encoding=UTF8 --auth=scram-sha-256
exec "$BIN/postgres" -D data -p "$DB_PORT" -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off -c log_statement=all
`
	mariaDBScript = `#!/bin/sh -e
set -- --no-defaults --datadir="$PWD/data" --tmpdir="$PWD" --innodb-log-file-size=4M --innodb-flush-method=nosync --debug-no-sync
mariadb-install-db "$@" --auth-root-authentication-method=normal --force
echo "ALTER USER root@localhost IDENTIFIED BY \"$MARIADB_ROOT_PASSWORD\";" >init.sql
echo "CREATE DATABASE shop;" >>init.sql
exec /usr/sbin/mariadbd "$@" --bind-address=127.0.0.1 --port="$DB_PORT" --socket=s --init-file="$PWD/init.sql" \
	--max-allowed-packet=1G --general-log --general-log-file="$PWD/statements.log"
`
)

// database is a shell in a workspace whose app "db" is a server that has started.
type database struct{ *berthtest.Dir }

func startPostgres(t *testing.T) database {
	servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	if len(servers) == 0 {
		berthtest.Lacks(t, "Debian's postgresql")
	}
	return startDatabase(t, postgresScript, "ready to accept connections",
		fmt.Sprintf(`"BIN": %q, "POSTGRES_USER": "shop", "POSTGRES_PASSWORD": %q`, filepath.Dir(servers[0]), ownerPassword))
}

func startMariaDB(t *testing.T) database {
	berthtest.Need(t, "mariadb-install-db", "my_print_defaults", "/usr/sbin/mariadbd")
	return startDatabase(t, mariaDBScript, "ready for connections",
		fmt.Sprintf(`"MARIADB_DATABASE": "shop", "MARIADB_ROOT_PASSWORD": %q`, ownerPassword))
}

// startDatabase gives no defaultPort, so the explorer must tell the engine by its greeting.
func startDatabase(t *testing.T, script, readyLog, environment string) database {
	program := "./start"
	if os.Geteuid() == 0 { // Neither server runs as root.
		program = "unshare --map-user=1000 --map-group=1000 ./start"
	}
	d := berthtest.New(t).Workspace(fmt.Sprintf(`{"name": "shop", "applications": [{
		"name": "db", "command": %q, "database": true, "readyLog": %q, "environment": {%s},
		"ports": [{"variable": "UNUSED_PORT"}, {"variable": "DB_PORT", "protocol": "tcp"}]
	}]}`, program, readyLog, environment))
	d.Write("start", script)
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
