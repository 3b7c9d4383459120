package e2e_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
)

// testExplorerDoors needs PostgreSQL, with a table of orders.
func testExplorerDoors(t *testing.T, d database) {
	agent := startServer(d.Dir)
	id := d.Status().ID
	route := "/api/workspaces/" + id + "/applications/db/database/"
	wantAll(t, agent.want(200, "GET "+route+"databases", ""), `"databases":[`, `"postgres"]`, `"engine":"postgresql"`)
	wantAll(t, agent.want(200, "GET "+route+"tables?database=postgres", ""), `"tables":["orders"`)
	wantAll(t, agent.want(200, "POST "+route+"query", `{"sql": "SELECT note FROM orders"}`), `"columns":["note"]`, `"rows":[["first"]]`, `"truncated":false`)
	for _, operators := range []string{`"write": true`, `"timeoutSeconds": 600`} {
		wantAll(t, agent.want(400, "POST "+route+"query", `{"sql": "DELETE FROM orders", `+operators+`}`), "unknown argument")
		d.Fails(command.InvalidArguments, "call", "database_query", `{"application": "db", "sql": "DELETE FROM orders", `+operators+`}`)
	}

	for _, sql := range []string{
		"SELECT repeat('x', 500) FROM generate_series(1, 9999)", "SELECT repeat('<', 999999), repeat(chr(1), 999999), repeat(chr(34), 999999)",
		"SELECT repeat(chr(92), 500) FROM generate_series(1, 9999)", "SELECT repeat('password=a1 ', 50) FROM generate_series(1, 9999)",
	} {
		reply := agent.want(200, "POST /mcp", fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "database_query",
			"arguments": {"workspaceId": %q, "application": "db", "rowLimit": 10000, "sql": %q}}}`, id, sql))
		if len(reply) >= command.MaxReplyBytes || len(reply) < command.MaxReplyBytes/2 || !strings.Contains(reply, `"truncated":true`) {
			t.Errorf("%s: got %d bytes: %.300s", sql, len(reply), reply)
		}
	}
}

func TestExplorerReachesOnlyTheAppsOwnServer(t *testing.T) {
	t.Parallel()
	d := berthtest.New(t).Workspace(`{"name": "shop", "applications": [
		{"name": "db", "command": "sh -c 'echo ready; exec sleep 999'", "readyLog": "ready", "database": true,
			"environment": {"POSTGRES_PASSWORD": "postgres"}, "ports": [{"defaultPort": 5432, "protocol": "tcp"}]},
		{"name": "plain", "command": "sleep 999", "autostart": false, "ports": [{"protocol": "tcp"}]},
		{"name": "portless", "command": "sleep 999", "autostart": false, "database": true}
	]}`)
	wantAll(t, d.Fails(command.NotFound, "database", "list", "plain").Hint, `"database": true`)
	wantAll(t, d.Fails(command.PreconditionFailed, "database", "list", "portless").Message, "no tcp port")
	wantAll(t, d.Fails(command.PreconditionFailed, "database", "list", "db").Message, "stopped")
	d.Fails(command.InvalidArguments, "database", "query", "db", " ")

	stranger, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: portOf(d.Up().Applications[0])})
	berthtest.Must(t, err)
	defer stranger.Close()
	wantAll(t, d.Fails(command.Unavailable, "database", "list", "db").Message, "does not hold its port")
	// A connection, had one been made, would be waiting already.
	berthtest.Must(t, stranger.SetDeadline(time.Now().Add(50*time.Millisecond)))
	if _, err := stranger.Accept(); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the stranger was called: %v", err)
	}
}
