package e2e_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/berth/berth/apps/explorer"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
)

// The server has the test database and anonymous accounts that it is installed with.
func TestExplorerOnMariaDB(t *testing.T) {
	t.Parallel()
	d := startMariaDB(t)
	d.write("CREATE TABLE orders ENGINE=MyISAM AS SELECT 1 AS id, 'first' AS note")
	d.wantConcurrentFirstQueries("SELECT current_user(), note FROM orders")

	// An agent's limit is fixed, so it runs out beside the rest.
	slow := make(chan berthtest.Result, 1)
	go func() { slow <- d.Run(asAgent("SELECT sleep(600) AS slow")...) }()
	for _, test := range []struct {
		name string
		run  func(*testing.T, database)
	}{{"values", testMariaDBValues}, {"later tables", testMariaDBLaterTables}, {"guards", testMariaDBGuards}} {
		t.Run(test.name, func(t *testing.T) { test.run(t, d.in(t)) })
	}
	wantAll(t, (<-slow).Stderr, "the statement was ended")
	d.wantRows(d.write("SELECT count(*) FROM information_schema.processlist WHERE user = 'berth_reader' AND info IS NOT NULL"), `[["0"]]`)

	log := d.Read("statements.log")
	if wantAll(t, log, "ALTER USER berth_reader"); regexp.MustCompile(`[A-Z2-7]{26}-x1`).MatchString(log) {
		t.Error("the reader's password is in the server's log")
	}
	d.Write("agent-up.json", strings.Replace(d.Read("agent-up.json"), "p@ss", "wrong", 1))
	wantAll(t, d.Fails(command.PreconditionFailed, "database", "list", "db").Hint, "MYSQL_ROOT_PASSWORD")
}

func testMariaDBValues(t *testing.T, d database) {
	d.write("CREATE TABLE kinds (a int, b text, c blob, d json, e bigint unsigned, f bigint, g decimal(30,10), h double, i bit(9), j datetime(6), k bool) CHARSET utf8mb4",
		`INSERT INTO kinds VALUES (NULL, '🦀<b>', 0x00ff, '{"n": 9007199254740993}', 18446744073709551615, -9223372036854775808,
			12345678901234567890.1234567890, 0.1e0 + 0.2e0, 257, '2020-01-02 03:04:05.000006', 2)`)
	result := d.read("/* all */ -- of them\n(select *, '' FROM kinds);")
	d.wantRows(result, `[[null,"🦀<b>","0x00ff","{\"n\": 9007199254740993}","18446744073709551615","-9223372036854775808",`+
		`"12345678901234567890.1234567890","0.30000000000000004","0x0101","2020-01-02 03:04:05.000006","2",""]]`)
	wantAll(t, fmt.Sprint(result.Types), "[int text blob text unsigned bigint bigint decimal double bit datetime tinyint varchar]")
	d.wantRows(d.read("SELECT 1234567e0, cast(1500000 AS float)"), `[["1234567","1500000"]]`)
	wantAll(t, *d.read("SHOW CREATE TABLE kinds").Rows[0][1], "CREATE TABLE")
	d.wantTruncation("SELECT seq FROM seq_1_to_10000000", "SELECT repeat(repeat('x', 10000), 10000), NULL, 'after'")
}

func testMariaDBLaterTables(t *testing.T, d database) {
	d.write("CREATE DATABASE mysq_", "CREATE TABLE mysq_.`a``b` AS SELECT 7") // As a pattern, its name matches mysql.
	wantAll(t, d.OK("database", "list", "db"), "mysq_\nshop\ntest\n")
	tables := berthtest.JSON[explorer.Tables](d.Dir, "database", "tables", "db", "-d", "mysq_")
	wantAll(t, fmt.Sprint(tables.Tables), "[a`b]")
	d.wantRows(d.read("SELECT * FROM mysq_."+tables.Identifiers[0]), `[["7"]]`)
	d.Fails(command.NotFound, "database", "tables", "db", "-d", "absent")
}

func testMariaDBGuards(t *testing.T, d database) {
	const notSelect, denied = "must be a SELECT", "denied"
	d.write("CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM orders; RETURN 1; END", "CREATE VIEW wiped AS SELECT wipe()",
		"CREATE FUNCTION peek() RETURNS text RETURN load_file('init.sql')", "CREATE VIEW peeked AS SELECT peek()", "CREATE VIEW logins AS SELECT * FROM mysql.user",
		"CREATE SEQUENCE test.numbers", "GRANT ALL ON *.* TO berth_reader@localhost")
	d.wantRefused(command.Forbidden, map[string]string{
		"SELECT * FROM mysql.global_priv": denied, "SELECT * FROM mysql.user": denied, "SHOW CREATE USER root@localhost": denied,
		"SELECT 1 INTO OUTFILE 'written'": denied, "SELECT wipe()": "READ ONLY", "SELECT peek()": "peek", "SELECT * FROM/*!50000Peeked*/": "peeked", "SELECT * FROM `logins`": "logins",
		"SELECT * FROM wiped": "READ ONLY", "SELECT nextval(test.numbers)": "",
		"DELETE FROM orders": notSelect, "CREATE TABLE test.made (a int)": notSelect, "SET PASSWORD = PASSWORD('x')": notSelect,
		"SET STATEMENT max_statement_time = 0 FOR SELECT 1": notSelect, "BEGIN NOT ATOMIC SELECT 1; SELECT 2; END": notSelect,
		"/*M! SET STATEMENT max_statement_time = 0 FOR */ SELECT 1": notSelect, "LOAD DATA LOCAL INFILE 'start' INTO TABLE orders": notSelect,
	})
	d.wantRefused(command.CommandFailed, map[string]string{"SELECT 1; SELECT 2": "syntax"})
	d.wantRows(d.read("SELECT load_file('"+d.Path+"/start'), note FROM orders"), `[[null,"first"]]`)

	if result := d.Run("database", "query", "db", "--write", "LOAD DATA LOCAL INFILE 'start' INTO TABLE orders"); result.Status != 1 {
		t.Errorf("the server was given a file of the caller's: %+v", result)
	}
	if result := d.write("UPDATE orders SET note = 'again'"); *result.Affected != 1 {
		t.Errorf("got %+v", result)
	}
	d.wantRows(d.read("SELECT note FROM orders"), `[["again"]]`)
}
