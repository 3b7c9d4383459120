package e2e_test

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/apps/explorer"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/dockertest"
	"github.com/berth/berth/internal/netns"
)

const postgresReaders = "SELECT count(*) FROM pg_stat_activity WHERE usename = 'berth_reader' AND state = 'active'"

func TestExplorerOnPostgres(t *testing.T) {
	t.Parallel()
	d := startPostgres(t)
	d.Env = append(d.Env, "PGSERVICE=absent", "PGSERVICEFILE=/absent", "PGHOST=/absent", "PGPORT=x", "PGUSER=x", "PGPASSWORD=x", "PGDATABASE=x",
		"PGOPTIONS=-c nonsense=1", "PGTZ=x", "PGSSLMODE=verify-full", "PGSSLROOTCERT=system", "PGSSLCERTMODE=x", "PGSSLNEGOTIATION=direct",
		"PGCONNECT_TIMEOUT=x", "PGTARGETSESSIONATTRS=standby", "PGCHANNELBINDING=require", "PGREQUIREAUTH=none", "PGMINPROTOCOLVERSION=9")
	d.write(`DO $$ BEGIN
		CREATE TABLE orders (id serial PRIMARY KEY, note text);
		INSERT INTO orders (note) VALUES ('first');
		CREATE FUNCTION stubborn() RETURNS int LANGUAGE plpgsql AS
			'BEGIN LOOP BEGIN PERFORM set_config(''statement_timeout'', ''0'', false), pg_sleep(99); EXCEPTION WHEN query_canceled THEN END; END LOOP; END';
	END $$`)
	d.wantConcurrentFirstQueries("SELECT current_user, * FROM orders")
	commands := timelineOf(d.Dir, "db", "--kind", "command")
	if actionsOf(commands) != "database_query" || strings.Contains(string(commands.Events[0].Details), "orders") {
		t.Errorf("want the write alone, without its statement: got %+v", commands)
	}
	for _, test := range []struct {
		name string
		run  func(*testing.T, database)
	}{
		{"values", testPostgresValues}, {"later tables", testPostgresLaterTables}, {"time", testPostgresTime},
		{"doors", testExplorerDoors}, {"guards", testPostgresGuards}, {"login", testPostgresLogin},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, d.in(t)) })
	}
}

func testPostgresValues(t *testing.T, d database) {
	result := d.read(`SELECT NULL::int, '', 'NULL', '\x00ff'::bytea, '{"n": 9007199254740993}'::jsonb, 9223372036854775807,
		12345678901234567890.1234567890::numeric(30,10), 0.1::float8 + 0.2, '🦀<b>', ARRAY[1, NULL];`)
	d.wantRows(result, `[[null,"","NULL","\\x00ff","{\"n\": 9007199254740993}","9223372036854775807",`+
		`"12345678901234567890.1234567890","0.30000000000000004","🦀<b>","{1,NULL}"]]`)
	wantAll(t, fmt.Sprint(result.Types), "[integer text text bytea jsonb bigint numeric(30,10) double precision text integer[]]")
	d.wantRows(d.read("SELECT 1 WHERE false"), "[]")
	d.wantRows(d.read("show transaction_read_only"), `[["on"]]`)
	wantAll(t, *d.read("EXPLAIN (ANALYZE, COSTS off) TABLE orders").Rows[0][0], "Scan on orders")
	for _, sql := range []string{"-- why so slow\nEXPLAIN TABLE orders", "/* é */ EXPLAIN(FORMAT 'json')TABLE orders", "EXPLAIN (TABLE orders)"} {
		wantAll(t, *d.read(sql).Rows[0][0], "Seq Scan")
	}
	wantAll(t, d.OK("database", "query", "db", "SELECT note, NULL AS nothing FROM orders"), "note   nothing\nfirst  NULL\n")
	wantAll(t, string(d.Fails(command.CommandFailed, asAgent("EXPLAIN SELECT absent")...).Details), "42703", "16")
	if result := d.read("SELECT $$" + ownerPassword + "$$"); !result.Redacted || *result.Rows[0][0] == ownerPassword {
		t.Errorf("got %+v", result)
	}
	d.wantTruncation("SELECT generate_series(1, 10000000)", "SELECT repeat(repeat('x', 10000), 10000), NULL, 'after'")
}

func testPostgresLaterTables(t *testing.T, d database) {
	d.write(`DO $$ BEGIN
		CREATE ROLE clerk; CREATE SCHEMA "Sales" AUTHORIZATION clerk; SET ROLE clerk;
		CREATE TABLE "Sales"."a""b" AS SELECT 7; ALTER TABLE "Sales"."a""b" ENABLE ROW LEVEL SECURITY;
	END $$`, "CREATE DATABASE other", "REVOKE CONNECT ON DATABASE other FROM PUBLIC")
	tables := berthtest.JSON[explorer.Tables](d.Dir, "database", "tables", "db")
	wantAll(t, fmt.Sprint(tables.Tables), `[orders Sales.a"b]`)
	d.wantRows(d.read("TABLE "+tables.Identifiers[1]), `[["7"]]`)
	d.wantRows(d.read("SELECT count(*) FROM information_schema.columns WHERE table_name = 'orders'"), `[["2"]]`)
	wantAll(t, d.OK("database", "list", "db"), "other\npostgres\n")
	wantAll(t, d.OK("database", "query", "db", "-d", "other", "SELECT current_database()"), "other")
	d.Fails(command.NotFound, "database", "tables", "db", "-d", "absent")
}

func testPostgresTime(t *testing.T, d database) {
	d.Fails(command.Timeout, "database", "query", "db", "--timeout", "1", "SELECT stubborn()")
	d.wantRows(d.write(postgresReaders), `[["0"]]`)

	interrupted := d.Command("database", "query", "db", "--timeout", "600", "SELECT stubborn()")
	berthtest.Must(t, interrupted.Start())
	berthtest.Eventually(t, "the statement runs", func() bool { return *d.write(postgresReaders + " AND wait_event = 'PgSleep'").Rows[0][0] == "1" })
	berthtest.Must(t, interrupted.Process.Signal(syscall.SIGINT))
	_ = interrupted.Wait()
	d.wantRows(d.write(postgresReaders), `[["0"]]`)
}

func testPostgresGuards(t *testing.T, d database) {
	const notSelect, denied = "must be a SELECT", "permission denied"
	d.write("CREATE EXTENSION tablefunc", "ALTER ROLE berth_reader SUPERUSER", "GRANT pg_read_all_data TO berth_reader")
	d.wantRefused(command.Forbidden, map[string]string{
		"TABLE pg_authid": denied, "TABLE pg_shadow": denied, "SELECT pg_read_file('PG_VERSION')": denied,
		"DELETE FROM orders": notSelect, "WITH gone AS (DELETE FROM orders RETURNING id) TABLE gone": notSelect,
		"EXPLAIN ANALYZE DELETE FROM orders": notSelect, "SELECT 1 INTO copied": notSelect, "SET TRANSACTION READ WRITE": notSelect,
		"DO $$ BEGIN END $$": notSelect, "COPY orders TO PROGRAM 'touch ran'": notSelect, "SET ROLE shop": notSelect,
		"ALTER ROLE berth_reader PASSWORD 'x'": notSelect, "/* /* */ SHOW */ DO $$ BEGIN END $$": notSelect,
		"SELECT nextval('orders_id_seq')": denied, "SELECT * FROM orders FOR UPDATE": "",
		"SELECT set_config('transaction_read_only', NULL, false)": "set_config", "SELECT lo_from_bytea(0, 'x')": "lo_from_bytea",
		"SELECT query_to_xml('SELECT 1', true, true, '')": "query_to_xml", "SELECT pg_logical_emit_message(false, 'a', 'b')": "pg_logical",
		"SELECT * FROM crosstab('SELECT 1, 2, 3') AS t(a int, b int)": "SQL from text",
	})
	d.wantRefused(command.CommandFailed, map[string]string{"SELECT 1; SELECT 2": "multiple commands", "SHOW ALL; COMMIT": "multiple commands"})

	d.write(`DO $$ BEGIN
		CREATE EXTENSION dblink; CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
		CREATE FOREIGN TABLE program (line text) SERVER files OPTIONS (program 'touch ran');
		CREATE FUNCTION peek(text) RETURNS text SECURITY DEFINER LANGUAGE sql AS 'SELECT pg_read_file($1)';
		CREATE FUNCTION relay() RETURNS text LANGUAGE sql AS 'SELECT peek(''PG_VERSION'')';
		CREATE OPERATOR !!! (FUNCTION = peek, RIGHTARG = text);
		CREATE PROCEDURE wipe() SECURITY DEFINER LANGUAGE sql AS 'DELETE FROM orders';
		CREATE VIEW peeked AS SELECT peek('PG_VERSION'); CREATE VIEW output AS TABLE program; CREATE VIEW logins AS TABLE pg_shadow;
		CREATE VIEW feeds AS SELECT subconninfo FROM pg_subscription; CREATE TABLE lines (line text) PARTITION BY LIST (line);
		CREATE FOREIGN TABLE piped PARTITION OF lines DEFAULT SERVER files OPTIONS (program 'touch ran');
	END $$`)
	d.wantRefused(command.Forbidden, map[string]string{
		`SELECT U&"p\0065ek"('PG_VERSION')`: "peek", "SELECT !!! 'PG_VERSION'": "peek", "TABLE peeked": "peek", "SELECT relay()": "relay",
		"EXPLAIN ANALYZE SELECT * FROM peek('PG_VERSION')": "peek", "SELECT dblink_exec('host=/absent', 'DELETE FROM orders')": "dblink_exec",
		"CALL wipe()": notSelect, "TABLE output": "foreign table", "TABLE logins": "passwords",
		"TABLE lines": "piped, a foreign table", "TABLE feeds": "passwords", "-- c\nEXPLAIN(ANALYZE)TABLE output": "foreign table",
	})
	d.wantRows(d.read("SELECT id, note, (SELECT count(*) > 0 FROM pg_roles) FROM orders"), `[["1","first","t"]]`)
	if result := d.write("UPDATE orders SET note = 'changed'"); *result.Affected != 1 {
		t.Errorf("got %+v", result)
	}
	d.wantRows(d.read("SELECT note FROM orders"), `[["changed"]]`)
}

func testPostgresLogin(t *testing.T, d database) {
	log := d.OK("logs", "db", "--raw", "-n", "5000")
	if wantAll(t, log, "ALTER ROLE berth_reader"); regexp.MustCompile(`[A-Z2-7]{26}-x1`).MatchString(log) {
		t.Error("the reader's password is in the server's log")
	}
	d.Write("agent-up.json", strings.Replace(d.Read("agent-up.json"), "p@ss", "wrong", 1))
	wantAll(t, d.Fails(command.PreconditionFailed, "database", "list", "db").Hint, "POSTGRES_PASSWORD")
}

func TestExplorerOnPostgresContainer(t *testing.T) {
	t.Parallel()
	if !netns.Enter(t) {
		return
	}
	docker := dockertest.Start(t)
	docker.Postgres(t, "postgres")
	d := database{dockerMachine(t, docker).Workspace(`{"name": "shop", "services": [{
		"name": "db", "image": "postgres", "database": true, "environmentFiles": [".env"], "ports": [{"defaultPort": 5432, "protocol": "tcp"}]
	}]}`)}
	d.Write(".env", "POSTGRES_PASSWORD=postgres\n")
	d.Up()
	d.write("CREATE TABLE orders AS SELECT 7")
	d.wantRows(d.read("SELECT current_user, current_database(), * FROM orders"), `[["berth_reader","postgres","7"]]`)
}
