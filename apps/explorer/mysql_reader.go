package explorer

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

const mysqlGrant = "GRANT SELECT, SHOW VIEW ON "

func (m *mySQL) reader(ctx context.Context, password string, limit time.Duration) (session, error) {
	hazards, err := m.hazards(ctx)
	if err == nil {
		err = m.updateReader(ctx, password)
	}
	if failure := mysqlFailure(err); failure != nil {
		return nil, cannotMakeReader(failure.Message, mysqlVariables)
	} else if err != nil {
		return nil, err
	}
	// A read-only transaction stops a function that a view calls with its definer's rights.
	conn, err := m.connectLimited(ctx, login{readerRole, password, m.owner.database}, limit, "SET SESSION TRANSACTION READ ONLY", "START TRANSACTION READ ONLY")
	return &mysqlSession{mysqlConn: conn, owner: m, hazards: hazards}, err
}

// updateReader makes the reader what it should be, whatever it was. Each database
// is granted by name, because *.* includes the password hashes.
func (m *mySQL) updateReader(ctx context.Context, password string) error {
	// An anonymous account for this host would take precedence over one for any host.
	account := readerRole + "@" + backquote(m.host)
	identity := " IDENTIFIED BY '" + password + "'"
	if m.mariaDB { // Unlike MySQL, it would log the password with the statement.
		once := sha1.Sum([]byte(password))
		identity = fmt.Sprintf(" IDENTIFIED BY PASSWORD '*%X'", sha1.Sum(once[:]))
	}
	if _, err := m.rows(ctx, "CREATE USER IF NOT EXISTS "+account+identity); err != nil {
		return err
	}
	rows, err := m.rows(ctx, "SHOW GRANTS FOR "+account)
	if err != nil {
		return err
	}
	databases, err := m.databases(ctx)
	if err != nil {
		return err
	}
	var wanted []string
	for _, name := range column(databases, 0) {
		pattern := strings.NewReplacer(`\`, `\\`, `_`, `\_`, `%`, `\%`).Replace(name)
		wanted = append(wanted, mysqlGrant+backquote(pattern)+".* TO ")
	}

	held, steps := column(rows, 0), []string{"ALTER USER " + account + identity}
	if slices.ContainsFunc(held, exceedsReading) {
		held, steps = nil, []string{"DROP USER " + account, "CREATE USER " + account + identity}
	}
	for _, grant := range wanted {
		if !slices.ContainsFunc(held, func(line string) bool { return strings.HasPrefix(line, grant) }) {
			steps = append(steps, grant+account)
		}
	}
	return m.runAll(ctx, steps...)
}

func exceedsReading(grant string) bool {
	return !strings.HasPrefix(grant, "GRANT USAGE ON ") && !strings.HasPrefix(grant, mysqlGrant+"`") ||
		strings.HasPrefix(grant, mysqlGrant+"`mysql`")
}

func (c *mysqlConn) runAll(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if _, err := c.rows(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

type mysqlSession struct {
	*mysqlConn
	owner   *mySQL
	writes  bool
	hazards []string
}

func (m *mySQL) connectLimited(ctx context.Context, as login, limit time.Duration, setup ...string) (*mysqlConn, error) {
	conn, err := m.connect(ctx, as)
	if err != nil {
		return nil, err
	}
	limited := fmt.Sprint("SET autocommit = 1, max_execution_time = ", limit.Milliseconds())
	if conn.mariaDB {
		limited = fmt.Sprint("SET autocommit = 1, max_statement_time = ", limit.Seconds())
	}
	if err := conn.runAll(ctx, append([]string{limited}, setup...)...); err != nil {
		conn.close()
		return nil, err
	}
	return conn, nil
}

func (s *mysqlSession) run(ctx context.Context, sql string, into *sheet) error {
	if err := vetMySQL(sql, s.hazards); err != nil && !s.writes {
		return err
	}
	err := s.each(ctx, sql, into.addColumn, func(values [][]byte) bool { return into.add(values) || s.writes })
	if reported, ok := errors.AsType[*mysql.MySQLError](err); ok && reported.Number == 1045 && !s.writes {
		return forbidden("%s", reported.Message) // MariaDB's word for a missing FILE privilege.
	}
	if err != nil || !s.writes {
		return err
	}
	counted, err := s.rows(ctx, "SELECT row_count() LIMIT 1")
	if err != nil {
		return err
	}
	if count, err := strconv.ParseInt(counted[0][0], 10, 64); err == nil && count >= 0 {
		into.Affected = &count
	}
	return nil
}

func (s *mysqlSession) abort(ctx context.Context) (gone bool, _ error) {
	s.socket.Close()
	_, err := s.owner.rows(ctx, "KILL CONNECTION "+s.id)
	const noSuchThread = 1094
	if reported, ok := errors.AsType[*mysql.MySQLError](err); ok && reported.Number == noSuchThread {
		return true, nil
	}
	return false, err
}
