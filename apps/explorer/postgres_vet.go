package explorer

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"
)

// postgresHazards says what is wrong with any of the functions in $1 and the
// relations in $2, with their partitions. Objects from 16384 up did not come with the server.
const postgresHazards = `
WITH RECURSIVE mighty AS (
	SELECT p.oid, p.proname FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang
	WHERE p.oid >= 16384 AND (p.prosecdef OR p.probin ~ 'dblink' OR l.lanispl AND NOT l.lanpltrusted)
		AND p.prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype) AND has_function_privilege('berth_reader', p.oid, 'EXECUTE')
), called AS (SELECT oid, proname, provolatile, probin FROM pg_proc WHERE oid = ANY ($1::oid[])
), scanned(oid) AS (SELECT unnest($2::oid[]) UNION SELECT inhrelid FROM pg_inherits JOIN scanned ON inhparent = scanned.oid)
SELECT format('call %I, which acts with rights other than the caller''s', proname) FROM called WHERE oid IN (SELECT oid FROM mighty)
UNION ALL SELECT format('call %I, which could call %I', proname, (SELECT min(proname::text) FROM mighty)) FROM called
	WHERE oid >= 16384 AND provolatile <> 'i' AND EXISTS (TABLE mighty)
UNION ALL SELECT format('call %I, which does more than read', proname) FROM called WHERE oid < 16384 AND proname ~
	'^(set_config|lo_.*|lowrite|.*_to_xml.*|ts_stat|ts_rewrite|pg_notify|pg_logical_emit_message|pg_(cancel|terminate)_backend|pg_(try_)?advisory_.*)$'
UNION ALL SELECT format('call %I, which runs SQL from text', proname) FROM called
	WHERE probin ~ 'tablefunc|pgxml' AND proname ~ '^(crosstab.*|connectby|xpath_table)$'
UNION ALL SELECT format('read %I, a foreign table', relname) FROM pg_class WHERE oid IN (TABLE scanned) AND relkind = 'f'
UNION ALL SELECT format('read %s, a view of passwords', ev_class::regclass) FROM pg_rewrite WHERE ev_class = ANY ($2::oid[]) AND ev_class >= 16384
	AND ev_action::text ~ format(':relid (%s) ', array_to_string('{pg_authid, pg_shadow, pg_user_mapping, pg_subscription}'::regclass[]::oid[], '|'))`

// vet refuses what privileges cannot: PostgreSQL lets every role call dblink or a
// SECURITY DEFINER function, unless that is taken from the app's roles too.
//
// It judges the server's own parse tree, in which views, operators and casts have
// become the functions that they call. The statement's text could hide those.
func (s *postgresSession) vet(ctx context.Context, sql string) error {
	// A comment with a slash could nest, and so end where this does not expect.
	const opening = `(?i)^(\s|--[^\r\n]*[\r\n]|/\*[^/]*\*/)*`
	if regexp.MustCompile(opening + `SHOW\s`).MatchString(sql) {
		return nil
	}
	// The tree of an EXPLAIN leaves out what is explained. Spaces keep an error's position.
	explain := regexp.MustCompile(opening + `EXPLAIN\b(\s*\(([\w\s,]|'\w*')*\)|(\s+(ANALY[SZ]E|VERBOSE)\b)*)(\s|\b)`).FindString(sql)
	tree, err := s.parseTree(ctx, strings.Repeat(" ", utf8.RuneCountInString(explain))+sql[len(explain):])
	if err != nil {
		return err
	}
	const selectCommand = 1
	if commands := numbersAfter(tree, ":commandType"); len(commands) == 0 || slices.ContainsFunc(commands, func(n uint64) bool { return n != selectCommand }) {
		return forbidden("a query must be a SELECT, EXPLAIN or SHOW that changes nothing")
	}
	functions := numbersAfter(tree, ":funcid", ":opfuncid", ":aggfnoid", ":winfnoid")
	hazards, err := s.askOwner(ctx, postgresHazards, array(functions), array(numbersAfter(tree, ":relid")))
	if len(hazards) > 0 {
		return forbidden("a query may not %s", hazards[0][0])
	}
	return err
}

// parseTree returns the words of a statement's tree. Nothing is planned or run,
// and the transaction keeps the views as they are.
func (s *postgresSession) parseTree(ctx context.Context, sql string) (words []string, _ error) {
	if err := s.pg.Exec(ctx, "SET client_min_messages = log; SET debug_pretty_print = off; SET debug_print_rewritten = on").Close(); err != nil {
		return nil, err
	}
	s.onNotice = func(notice *pgconn.Notice) { words = append(words, strings.Fields(notice.Detail)...) }
	_, err := s.pg.Prepare(ctx, "", sql, nil)
	if s.onNotice = nil; err != nil {
		return nil, err
	}
	return words, s.pg.Exec(ctx, "SET client_min_messages = error; SET debug_print_rewritten = off").Close()
}

func numbersAfter(words []string, keys ...string) (numbers []uint64) {
	for i := 1; i < len(words); i++ {
		if slices.Contains(keys, words[i-1]) {
			if number, err := strconv.ParseUint(strings.TrimRight(words[i], "})"), 10, 32); err == nil {
				numbers = append(numbers, number)
			}
		}
	}
	return numbers
}
