package explorer

import (
	"context"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// postgresRole makes the reader what it should be, whatever it was. Each table is
// granted by name, because pg_read_all_data includes the password hashes. A table
// that a migration holds is left for a later call, and so that none waits for
// berth, each grant is committed at once.
const postgresRole = `DO $$
DECLARE step text;
BEGIN
	IF to_regrole('berth_reader') IS NULL THEN CREATE ROLE berth_reader; END IF;
	ALTER ROLE berth_reader LOGIN NOSUPERUSER NOCREATEDB NOCREATEROLE NOREPLICATION NOINHERIT BYPASSRLS
		CONNECTION LIMIT -1 VALID UNTIL 'infinity' PASSWORD '%s';
	ALTER ROLE berth_reader RESET ALL;
	ALTER ROLE berth_reader SET log_min_messages = panic;
	ALTER ROLE berth_reader SET temp_file_limit = '2GB';
	FOR step IN SELECT format('REVOKE %%s FROM berth_reader', roleid::regrole) FROM pg_auth_members WHERE member = to_regrole('berth_reader') LOOP
		EXECUTE step;
	END LOOP;
	SET lock_timeout = '100ms';
	SET synchronous_commit = off;
	FOR step IN
		SELECT format('GRANT CONNECT ON DATABASE %%I TO berth_reader', current_database())
			WHERE NOT has_database_privilege('berth_reader', current_database(), 'CONNECT')
		UNION SELECT format('GRANT USAGE ON SCHEMA %%I TO berth_reader', n.nspname)
			FROM ` + appRelations + ` AND NOT has_schema_privilege('berth_reader', n.oid, 'USAGE')
		UNION SELECT format('GRANT SELECT ON %%I.%%I TO berth_reader', n.nspname, c.relname)
			FROM ` + appRelations + ` AND NOT has_table_privilege('berth_reader', c.oid, 'SELECT')
	LOOP
		BEGIN
			EXECUTE step;
		EXCEPTION WHEN lock_not_available OR internal_error OR undefined_table OR invalid_schema_name THEN
		END;
		COMMIT;
	END LOOP;
END $$`

func (p *postgres) reader(ctx context.Context, password string, limit time.Duration) (session, error) {
	if p.pg.ParameterStatus("is_superuser") != "on" {
		return nil, cannotMakeReader(p.owner.user+" is no superuser", postgresVariables)
	}
	verifier, err := scramVerifier(password)
	if err != nil {
		return nil, err
	}
	if err := p.pg.Exec(ctx, fmt.Sprintf(postgresRole, verifier)).Close(); err != nil {
		return nil, err
	}
	conn, err := p.connect(ctx, login{readerRole, password, p.owner.database}, limit, settings{
		"default_transaction_read_only":       "on",
		"idle_in_transaction_session_timeout": strconv.FormatInt(limit.Milliseconds(), 10),
		"jit":                                 "off", // Compiling cannot be interrupted.
	})
	if failure := postgresFailure(err); failure != nil {
		return nil, failure.WithHint("the server, and its pg_hba.conf, must let %s log in from this machine", readerRole)
	}
	return &postgresSession{postgresConn: conn, owner: p, user: readerRole}, err
}

// scramVerifier is what a server keeps of a password (RFC 5803). Sent in its
// place, it keeps the password out of a log of statements.
func scramVerifier(password string) (string, error) {
	const iterations = 4096
	salt := []byte(rand.Text())
	salted, err := pbkdf2.Key(sha256.New, password, salt, iterations, sha256.Size)
	key := func(name string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(name))
		return mac.Sum(nil)
	}
	stored, encode := sha256.Sum256(key("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", iterations, encode(salt), encode(stored[:]), encode(key("Server Key"))), err
}

type postgresSession struct {
	*postgresConn
	owner  *postgres
	user   string
	writes bool
}

// run prepares the statement, which the server refuses to do for two. A reader's
// transaction is never committed.
func (s *postgresSession) run(ctx context.Context, sql string, into *sheet) error {
	if !s.writes {
		if err := s.pg.Exec(ctx, "BEGIN READ ONLY").Close(); err != nil {
			return err
		}
		if err := s.vet(ctx, sql); err != nil {
			return err
		}
	}
	statement, err := s.pg.Prepare(ctx, "", sql, nil)
	if err != nil {
		return err
	}
	if err := s.describe(ctx, statement.Fields, into); err != nil {
		return err
	}
	rows := s.pg.ExecPrepared(ctx, "", nil, nil, nil)
	for rows.NextRow() {
		if !into.add(rows.Values()) && !s.writes {
			return errFull
		}
	}
	tag, err := rows.Close()
	if s.writes {
		into.Affected = new(tag.RowsAffected())
	}
	return err
}

func (s *postgresSession) describe(ctx context.Context, fields []pgconn.FieldDescription, into *sheet) error {
	types, modifiers := make([]uint32, len(fields)), make([]int32, len(fields))
	for i, field := range fields {
		types[i], modifiers[i] = field.DataTypeOID, field.TypeModifier
	}
	names, err := s.askOwner(ctx, `SELECT format_type(type, modifier)
		FROM unnest($1::oid[], $2::int[]) WITH ORDINALITY AS field(type, modifier, n) ORDER BY n`, array(types), array(modifiers))
	for i, name := range names {
		into.addColumn(fields[i].Name, name[0])
	}
	return err
}

func (s *postgresSession) abort(ctx context.Context) (gone bool, _ error) {
	s.socket.Close() // A server that is waiting to send sees that first.
	left, err := s.owner.rows(ctx, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = $1 AND usename = $2", fmt.Sprint(s.pg.PID()), s.user)
	return len(left) == 0, err
}

// askOwner outlasts ctx, whose end would close the connection that abort needs.
func (s *postgresSession) askOwner(ctx context.Context, sql string, args ...string) ([][]string, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortPatience)
	defer cancel()
	return s.owner.rows(ctx, sql, args...)
}
