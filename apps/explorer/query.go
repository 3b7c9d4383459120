package explorer

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/home"
)

const (
	defaultRows    = 200
	defaultSeconds = 10
	// backstop is how long after berth the server ends a statement by itself,
	// which matters only if berth has died.
	backstop = 2 * time.Second
	// abortPatience is how long a server may take to end a session.
	abortPatience = 10 * time.Second
	abortPoll     = 5 * time.Millisecond
)

// queryInput keeps SQL off the timeline, which agents read: a write may set a password.
type queryInput struct {
	databaseInput
	SQL      string `json:"sql" arg:"SQL" record:"no" jsonschema:"the statement"`
	RowLimit int    `json:"rowLimit,omitempty" flag:"rows,n" range:"1,10000" jsonschema:"200 by default"`
	Seconds  int    `json:"timeoutSeconds,omitempty" flag:"timeout" range:"1,3600" only:"operator" jsonschema:"seconds until the statement is ended; 10 by default"`
	Write    bool   `json:"write,omitempty" flag:"write" only:"operator" jsonschema:"run any statement with the app's own login, and commit it"`
}

func (s *Service) query(ctx context.Context, call *command.Call, in queryInput) (none Result, _ error) {
	if strings.TrimSpace(in.SQL) == "" || strings.ContainsRune(in.SQL, 0) {
		return none, command.Errorf(command.InvalidArguments, "the statement is empty, or has a NUL character")
	}
	opening, cancel := context.WithTimeout(ctx, ownerPatience)
	defer cancel()
	v, err := s.visit(opening, call, in.databaseInput)
	if err != nil {
		return none, err
	}
	defer v.close()

	limit := time.Duration(cmp.Or(in.Seconds, defaultSeconds)) * time.Second
	var conn session
	if in.Write {
		call.Writes()
		conn, err = v.writer(opening, limit+backstop)
	} else {
		conn, err = v.logInReader(opening, call, limit+backstop)
	}
	if err != nil {
		return none, v.explain(opening, err)
	}
	defer conn.close()

	into := newSheet(v.source(), cmp.Or(in.RowLimit, defaultRows), call.Scrub)
	err = v.runWithin(ctx, limit, conn, in.SQL, into)
	return into.Result, err
}

// logInReader gives the role a new password each time, so that none is kept
// anywhere. Calls take turns until they have logged in with theirs.
func (v visit) logInReader(ctx context.Context, call *command.Call, limit time.Duration) (session, error) {
	turn, err := home.AwaitLock(ctx, filepath.Join(v.folder, "explorer-"+home.Hash(v.name)+".lock"), func() {})
	if err != nil {
		return nil, command.AsError(err)
	}
	defer turn.Close()
	password := rand.Text() + "-x1" // The ending satisfies a server's rules for passwords.
	call.Conceal(password)
	return v.reader(ctx, password, limit)
}

// runWithin returns when the server has no work left for the statement. Hanging
// up would not do: a server notices that only when it next has rows to send.
func (v visit) runWithin(ctx context.Context, limit time.Duration, conn session, sql string, into *sheet) error {
	running, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	began := time.Now()
	err := conn.run(running, sql, into)
	into.Milliseconds = time.Since(began).Milliseconds()
	if errors.Is(err, errFull) {
		return v.abort(ctx, conn)
	}
	if err == nil {
		return nil
	}
	failure := command.AsError(v.explain(running, err))
	if _, reported := failure.Details.(ServerError); reported || failure.Code == command.Forbidden {
		return failure // The statement is over, or never began.
	}
	interrupted := running.Err() != nil
	if errors.Is(running.Err(), context.DeadlineExceeded) {
		failure = command.Errorf(command.Timeout, "the statement was ended after %v", limit).
			WithHint("ask for less; the operator can allow more with --timeout")
		failure.Retryable = false
	}
	if err := v.abort(ctx, conn); err != nil && interrupted {
		return err
	}
	return failure
}

func (v visit) abort(ctx context.Context, conn session) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortPatience)
	defer cancel()
	for ; ; time.Sleep(abortPoll) {
		switch gone, err := conn.abort(ctx); {
		case ctx.Err() != nil:
			return command.Errorf(command.CommandFailed, "%s was told to end the statement, and has not yet", v.name).
				WithHint("berth apps restart ends it")
		case gone || err != nil:
			return v.explain(ctx, err)
		}
	}
}
