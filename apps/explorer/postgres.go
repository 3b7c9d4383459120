package explorer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/berth/berth/command"
)

// postgresBlank pins every setting that pgconn would take from a PG* variable or
// the caller's files, and that cannot be replaced once they are parsed.
const postgresBlank = "postgres://user:password@127.0.0.1:5432/database?connect_timeout=0&target_session_attrs=any" +
	"&sslmode=disable&sslcertmode=disable&sslnegotiation=postgres&sslrootcert=&sslcert=&sslkey=" +
	"&min_protocol_version=3.0&max_protocol_version=3.0&channel_binding=disable&require_auth=&service=berth&servicefile="

// appRelations is the FROM and WHERE for the app's tables and views.
const appRelations = `pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE c.relkind IN ('r', 'p', 'v', 'm') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'`

// settings are a session's parameters, by name.
type settings map[string]string

type postgres struct {
	*postgresConn
	site  *site
	owner login
}

func openPostgres(ctx context.Context, s *site, database string) (server, error) {
	p := &postgres{site: s, owner: s.variables.postgresLogin()}
	// The official image names the database after the user, and initdb does not.
	candidates := []string{p.owner.user, "postgres"}
	if named := cmp.Or(database, p.owner.database); named != "" {
		candidates = []string{named}
	}
	var err error
	for _, p.owner.database = range candidates {
		// No object of the app's may stand in for one of the catalog's.
		p.postgresConn, err = p.connect(ctx, p.owner, ownerPatience, settings{"search_path": "pg_catalog, pg_temp", "default_transaction_read_only": "off", "jit": "off"})
		if failure := postgresFailure(err); failure == nil || failure.Code != command.NotFound {
			break
		}
	}
	return p, err
}

func (p *postgres) database() string { return p.owner.database }

func (p *postgres) databases(ctx context.Context) ([][]string, error) {
	return p.rows(ctx, "SELECT datname FROM pg_database WHERE datallowconn AND NOT datistemplate ORDER BY 1")
}

func (p *postgres) tables(ctx context.Context) ([][]string, error) {
	return p.rows(ctx, `SELECT concat(nullif(n.nspname, 'public') || '.', c.relname), format('%I.%I', n.nspname, c.relname)
		FROM `+appRelations+` AND NOT c.relispartition ORDER BY n.nspname <> 'public', n.nspname, c.relname`)
}

func (p *postgres) writer(ctx context.Context, limit time.Duration) (session, error) {
	conn, err := p.connect(ctx, p.owner, limit, nil)
	return &postgresSession{postgresConn: conn, owner: p, user: p.owner.user, writes: true}, err
}

type postgresConn struct {
	pg     *pgconn.PgConn
	socket net.Conn
	// onNotice, if set, hears what the server remarks.
	onNotice func(*pgconn.Notice)
}

func (p *postgres) connect(ctx context.Context, as login, limit time.Duration, extra settings) (*postgresConn, error) {
	config, err := p.blankConfig()
	if err != nil {
		return nil, command.AsError(err)
	}
	c := &postgresConn{}
	config.User, config.Password, config.Database = as.user, as.password, as.database
	config.Host, config.Port = p.site.address.Addr().String(), p.site.address.Port()
	config.RuntimeParams = settings{
		"application_name": "berth", "statement_timeout": strconv.FormatInt(limit.Milliseconds(), 10),
		"client_encoding": "UTF8", "bytea_output": "hex", "extra_float_digits": "3", "DateStyle": "ISO",
	}
	maps.Copy(config.RuntimeParams, extra)
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		if c.onNotice != nil {
			c.onNotice(notice)
		}
	}
	if c.socket, err = p.site.dial(ctx); err != nil {
		return nil, err
	}
	// pgconn dials again only to cancel a statement, which a function can ignore.
	unused := make(chan net.Conn, 1)
	unused <- clip(c.socket, nextPostgres)
	close(unused)
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) {
		if conn, ok := <-unused; ok {
			return conn, nil
		}
		return nil, net.ErrClosed
	}
	if c.pg, err = pgconn.ConnectConfig(ctx, config); err != nil {
		c.socket.Close()
	}
	return c, err
}

// blankConfig names a service with no settings, since nothing else overrides PGSERVICE.
func (p *postgres) blankConfig() (*pgconn.Config, error) {
	services := filepath.Join(p.site.folder, "explorer-services")
	if _, err := os.Stat(services); err != nil {
		if err := renameio.WriteFile(services, []byte("[berth]\n"), 0o600); err != nil {
			return nil, err
		}
	}
	return pgconn.ParseConfig(postgresBlank + strings.ReplaceAll(url.QueryEscape(services), "+", "%20"))
}

// rows runs a statement of berth's own.
func (c *postgresConn) rows(ctx context.Context, sql string, args ...string) (rows [][]string, _ error) {
	params := make([][]byte, len(args))
	for i, arg := range args {
		params[i] = []byte(arg)
	}
	result := c.pg.ExecParams(ctx, sql, params, nil, nil, nil).Read()
	for _, values := range result.Rows {
		rows = append(rows, texts(values))
	}
	return rows, result.Err
}

func texts(values [][]byte) []string {
	row := make([]string, len(values))
	for i, value := range values {
		row[i] = string(value)
	}
	return row
}

func (c *postgresConn) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.pg.Close(ctx) // The socket closes all the same.
	c.socket.Close()
	<-c.pg.CleanupDone()
}

// array is the text of an array of numbers.
func array[Number any](numbers []Number) string {
	return "{" + strings.Join(strings.Fields(strings.Trim(fmt.Sprint(numbers), "[]")), ",") + "}"
}

// postgresFailure is nil for an error that is not a PostgreSQL server's.
func postgresFailure(err error) *command.Error {
	reported, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return nil
	}
	failure := command.Errorf(command.CommandFailed, "%s", reported.Message).WithHint("%s", reported.Hint)
	switch reported.Code {
	case "28000", "28P01": // The role or its password is refused.
		failure = loginRefused(reported.Message, postgresVariables)
	case "3D000": // The database is unknown.
		failure = command.Errorf(command.NotFound, "%s", reported.Message).WithHint(nameDatabase)
	case "25006", "42501": // The transaction is read-only, or a privilege is missing.
		failure = forbidden("%s", reported.Message)
	case "53300", "57P03": // There are too many connections, or the server is starting.
		failure = command.Errorf(command.Unavailable, "%s", reported.Message)
	}
	return failure.WithDetails(ServerError{reported.Code, reported.Detail, int(reported.Position)})
}
