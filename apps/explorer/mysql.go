package explorer

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/berth/berth/command"
)

const mysqlOwnDatabases = "('mysql', 'sys', 'information_schema', 'performance_schema')"

// mySQL is a MySQL or MariaDB server.
type mySQL struct {
	*mysqlConn
	site  *site
	owner login
}

func openMySQL(ctx context.Context, s *site, database string) (_ server, err error) {
	m := &mySQL{site: s, owner: s.variables.mysqlLogin()}
	m.owner.database = cmp.Or(database, m.owner.database)
	if m.mysqlConn, err = m.connect(ctx, m.owner); err != nil {
		return nil, err
	}
	// The server's modes would change how names are quoted.
	_, err = m.rows(ctx, "SET sql_mode = '', sql_quote_show_create = 1")
	if err == nil && m.owner.database == "" {
		var all [][]string
		if all, err = m.databases(ctx); len(all) == 1 {
			m.owner.database = all[0][0]
		}
	}
	if err != nil {
		m.close()
	}
	return m, err
}

func (m *mySQL) database() string { return m.owner.database }

func (m *mySQL) databases(ctx context.Context) ([][]string, error) {
	return m.rows(ctx, "SELECT schema_name FROM information_schema.schemata WHERE schema_name NOT IN "+mysqlOwnDatabases+" ORDER BY 1")
}

func (m *mySQL) tables(ctx context.Context) ([][]string, error) {
	rows, err := m.rows(ctx, "SHOW TABLES FROM "+backquote(m.owner.database))
	for i, row := range rows {
		rows[i] = append(row, backquote(row[0]))
	}
	return rows, err
}

func (m *mySQL) writer(ctx context.Context, limit time.Duration) (session, error) {
	conn, err := m.connectLimited(ctx, m.owner, limit)
	return &mysqlSession{mysqlConn: conn, owner: m, writes: true}, err
}

func backquote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// mysqlConn uses the driver without database/sql, which would repeat a statement
// on a new connection, and read all the rows that nobody wants.
type mysqlConn struct {
	conn    driver.Conn
	socket  net.Conn
	id      string
	host    string
	mariaDB bool
}

// connect keeps the driver's defaults: one statement at a time, and no local files.
func (m *mySQL) connect(ctx context.Context, as login) (_ *mysqlConn, err error) {
	c := &mysqlConn{}
	if c.socket, err = m.site.dial(ctx); err != nil {
		return nil, err
	}
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName = as.user, as.password, as.database
	config.Addr, config.Logger = m.site.address.String(), &mysql.NopLogger{}
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) {
		if as.user == readerRole {
			return clip(c.socket, nextMySQL), nil
		}
		return c.socket, nil
	}
	connector, err := mysql.NewConnector(config)
	if err == nil {
		c.conn, err = connector.Connect(ctx)
	}
	if err != nil {
		c.socket.Close()
		return nil, err
	}
	var facts [][]string
	if _, err = c.rows(ctx, "SET NAMES utf8mb4"); err == nil {
		facts, err = c.rows(ctx, "SELECT connection_id(), substring_index(user(), '@', -1), version() LIMIT 1")
	}
	if len(facts) == 0 {
		c.close()
		return nil, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	c.id, c.host, c.mariaDB = facts[0][0], facts[0][1], strings.Contains(facts[0][2], "MariaDB")
	return c, nil
}

// each hands the rows of a statement to take, until it has had enough.
func (c *mysqlConn) each(ctx context.Context, sql string, column func(name, typeName string), take func([][]byte) bool) error {
	rows, err := c.conn.(driver.QueryerContext).QueryContext(ctx, sql, nil)
	if err != nil {
		return err
	}
	names := rows.Columns()
	types, values := make([]string, len(names)), make([]driver.Value, len(names))
	for i, name := range names {
		types[i] = rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
		column(name, strings.ToLower(types[i]))
	}
	for err == nil && len(names) > 0 {
		if err = rows.Next(values); err == nil && !take(mysqlTexts(values, types)) {
			c.socket.Close() // Closing the rows would read them to their end.
			err = errFull
		}
	}
	if closeErr := rows.Close(); err == nil || errors.Is(err, io.EOF) {
		return closeErr
	}
	return err
}

// mysqlTexts gives binary values as hex literals.
func mysqlTexts(values []driver.Value, types []string) [][]byte {
	row := make([][]byte, len(values))
	for i, value := range values {
		switch raw, isBytes := value.([]byte); {
		case value == nil:
		case !isBytes:
			row[i], _ = json.Marshal(value) // A finite number. fmt would give a million an exponent.
		case strings.HasSuffix(types[i], "BLOB"), strings.HasSuffix(types[i], "BINARY"), types[i] == "BIT", types[i] == "GEOMETRY", types[i] == "VECTOR":
			row[i] = fmt.Appendf(nil, "0x%x", raw[:min(len(raw), valueSample)])
		default:
			row[i] = raw
		}
	}
	return row
}

// rows runs a statement of berth's own.
func (c *mysqlConn) rows(ctx context.Context, sql string) (rows [][]string, err error) {
	err = c.each(ctx, sql, func(string, string) {}, func(values [][]byte) bool {
		rows = append(rows, texts(values))
		return true
	})
	return rows, err
}

func (c *mysqlConn) close() { c.conn.Close() }

// mysqlFailure is nil for an error that is not a MySQL server's.
func mysqlFailure(err error) *command.Error {
	reported, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return nil
	}
	failure := command.Errorf(command.CommandFailed, "%s", reported.Message)
	switch reported.Number {
	case 1045, 1130, 1698: // The password, the host or the plugin denies access.
		failure = loginRefused(reported.Message, mysqlVariables)
	case 1046: // No database is selected.
		failure.Hint = nameDatabase
	case 1049: // The database is unknown.
		failure = command.Errorf(command.NotFound, "%s", reported.Message).WithHint(nameDatabase)
	case 1044, 1142, 1143, 1227, 1370, 1792: // A privilege is missing, or the transaction is read-only.
		failure = forbidden("%s", reported.Message)
	case 1040: // There are too many connections.
		failure = command.Errorf(command.Unavailable, "%s", reported.Message)
	}
	return failure.WithDetails(ServerError{SQLState: strings.TrimRight(string(reported.SQLState[:]), "\x00")})
}
