// Package databasetest describes workspaces whose app "db" is a real database
// server. Each makes its data as it starts, and so starts only once.
package databasetest

import (
	"fmt"
	"os"
	"path/filepath"
)

// ScriptName is the executable file, beside the manifest, that a Server's Script goes in.
const ScriptName = "start"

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

// Server is the two files of such a workspace.
type Server struct{ Manifest, Script string }

// Postgres needs Debian's postgresql.
func Postgres(password string) (_ Server, installed bool) {
	programs, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	if len(programs) == 0 {
		return Server{}, false
	}
	environment := fmt.Sprintf(`"BIN": %q, "POSTGRES_USER": "shop", "POSTGRES_PASSWORD": %q`, filepath.Dir(programs[0]), password)
	return Server{manifest("ready to accept connections", environment), postgresScript}, true
}

// MariaDB needs Debian's mariadb-server.
func MariaDB(password string) Server {
	environment := fmt.Sprintf(`"MARIADB_DATABASE": "shop", "MARIADB_ROOT_PASSWORD": %q`, password)
	return Server{manifest("ready for connections", environment), mariaDBScript}
}

// manifest gives no defaultPort, so the explorer must tell the engine by its greeting.
func manifest(readyLog, environment string) string {
	program := "./" + ScriptName
	if os.Geteuid() == 0 { // Neither server runs as root.
		program = "unshare --map-user=1000 --map-group=1000 " + program
	}
	return fmt.Sprintf(`{"name": "shop", "applications": [{
		"name": "db", "command": %q, "database": true, "readyLog": %q, "environment": {%s},
		"ports": [{"variable": "UNUSED_PORT"}, {"variable": "DB_PORT", "protocol": "tcp"}]
	}]}`, program, readyLog, environment)
}
