package explorer

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/berth/berth/command"
)

const (
	// readerRole is the role that berth makes on each server.
	readerRole   = "berth_reader"
	nameDatabase = `name one with --database, or "database"; berth database list shows them`
)

// Engine is the protocol that a server speaks.
type Engine string

// The engines. MariaDB counts as MySQL.
const (
	PostgreSQL Engine = "postgresql"
	MySQL      Engine = "mysql"
)

// server is a connection with the owner's login.
type server interface {
	database() string
	// databases has a name in each row, and tables a name and an identifier.
	databases(context.Context) ([][]string, error)
	tables(context.Context) ([][]string, error)
	// reader brings the reader role up to date, gives it the password, and logs in.
	reader(ctx context.Context, password string, limit time.Duration) (session, error)
	writer(ctx context.Context, limit time.Duration) (session, error)
	close()
}

// session is a further connection, for one statement of the caller's.
type session interface {
	// run returns errFull if it stopped reading because the sheet was full.
	run(ctx context.Context, sql string, into *sheet) error
	// abort has the server end the session, and reports whether it is gone.
	abort(context.Context) (gone bool, _ error)
	close()
}

// visit is one call's use of an app's server.
type visit struct {
	server
	*site
	engine Engine
}

func (s *Service) visit(ctx context.Context, call *command.Call, in databaseInput) (v visit, err error) {
	if v.site, err = s.locate(ctx, call, in.appInput); err != nil {
		return v, err
	}
	if v.engine, err = v.identify(ctx); err != nil {
		return v, v.explain(ctx, err)
	}
	if v.engine == PostgreSQL {
		v.server, err = openPostgres(ctx, v.site, in.Database)
	} else {
		v.server, err = openMySQL(ctx, v.site, in.Database)
	}
	return v, v.explain(ctx, err)
}

func (v visit) source() Source {
	return Source{v.supervisor.WorkspaceID, v.name, v.engine, v.database()}
}

// identify takes the word of a well-known defaultPort, and otherwise asks.
func (s *site) identify(ctx context.Context) (Engine, error) {
	switch s.port.DefaultPort {
	case 5432:
		return PostgreSQL, nil
	case 3306:
		return MySQL, nil
	}
	conn, err := s.dial(ctx)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	// PostgreSQL answers this offer of GSSAPI encryption with one letter. MySQL has
	// sent its greeting by then: a length of three bytes, a zero, and its version.
	const offer, greetingPatience = "\x00\x00\x00\x08\x04\xd2\x16\x30", 5 * time.Second
	_ = conn.SetDeadline(time.Now().Add(greetingPatience)) // The read fails too.
	_, _ = io.WriteString(conn, offer)
	reply := make([]byte, 5)
	switch n, _ := conn.Read(reply); {
	case n == 1 && (reply[0] == 'N' || reply[0] == 'G'):
		return PostgreSQL, nil
	case n == len(reply) && reply[3] == 0 && (reply[4] == 10 || reply[4] == 0xff):
		return MySQL, nil
	}
	return "", command.Errorf(command.PreconditionFailed, "%s answers as neither PostgreSQL nor MySQL on its port %d", s.name, s.port.AllocatedPort).
		WithHint("the explorer knows only those and MariaDB, on the app's first tcp port")
}

// explain gives a code to whatever went wrong on the way to a server or in it.
func (s *site) explain(ctx context.Context, err error) error {
	if coded, ok := errors.AsType[*command.Error](err); ok {
		return coded
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	if failure := postgresFailure(err); failure != nil {
		return failure
	}
	if failure := mysqlFailure(err); failure != nil {
		return failure
	}
	return command.Errorf(command.Unavailable, "the connection to %s failed: %v", s.name, err).WithHint("berth logs may say why")
}

// ServerError is the details of an error that the server reported.
type ServerError struct {
	SQLState string `json:"sqlState"`
	Detail   string `json:"detail,omitempty"`
	// Position counts characters of the statement, from 1.
	Position int `json:"position,omitempty"`
}

func forbidden(format string, args ...any) *command.Error {
	return command.Errorf(command.Forbidden, format, args...).
		WithHint("a query only reads; the operator can do more with berth database query --write")
}

func loginRefused(message, variables string) *command.Error {
	return command.Errorf(command.PreconditionFailed, "the server refused the login: %s", message).
		WithHint("set %s in the app's environment to what the server was set up with", variables)
}

func cannotMakeReader(cause, variables string) *command.Error {
	return command.Errorf(command.PreconditionFailed, "cannot make the role %s, which queries run as: %s", readerRole, cause).
		WithHint("set %s in the app's environment to a superuser's", variables)
}
