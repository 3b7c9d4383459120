// Package explorer is the commands that read a workspace's PostgreSQL, MySQL and
// MariaDB servers.
//
// The login that an app declares, the owner's, runs only SQL that is written
// here, and the operator's writes. Every other statement runs as the reader, a
// role that may do nothing but SELECT.
package explorer

import (
	"context"
	"net/http"
	"time"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/command"
	"github.com/berth/berth/home"
)

const (
	route = "/api/workspaces/{workspaceId}/applications/{application}/database/"
	// ownerPatience bounds what berth itself asks of a server in one call.
	ownerPatience = 20 * time.Second
)

// Service holds what the commands need.
type Service struct {
	home home.Dir
	apps *apps.Service
}

// New returns the service for a state folder.
func New(dir home.Dir, workspaces *apps.Service) *Service {
	return &Service{home: dir, apps: workspaces}
}

// Commands lists the commands, in the order in which help shows them.
func (s *Service) Commands() []*command.Command {
	return []*command.Command{
		command.New(tool("list", http.MethodGet, "databases", command.Spec{
			Summary:  "List the databases of a PostgreSQL or MySQL app",
			Examples: []string{"berth database list db"},
		}), s.list, showDatabases),
		command.New(tool("tables", http.MethodGet, "tables", command.Spec{
			Summary:  "List a database's tables and views",
			Examples: []string{"berth database tables db", "berth database tables db --database shop_test"},
		}), s.tables, showTables),
		command.New(tool("query", http.MethodPost, "query", command.Spec{
			Summary:     "Run one read-only SQL statement",
			Description: "Each value is exact text, or null; binary is hex.",
			Examples: []string{
				`berth database query db 'SELECT * FROM orders ORDER BY id DESC' -n 5`,
				`berth database query db --write 'DELETE FROM sessions'`,
			},
		}), s.query, showResult),
	}
}

// tool completes a spec with what all of these commands share.
func tool(verb, method, resource string, spec command.Spec) command.Spec {
	spec.Name, spec.Shell = "database_"+verb, "database "+verb
	spec.Risk, spec.Audience, spec.Toolset = command.Read, command.Anyone, command.Orchestration
	spec.Routes = []command.Route{{Method: method, Path: route + resource}}
	return spec
}

type appInput struct {
	apps.Target
	Application string `json:"application" arg:"APP" complete:"database apps" jsonschema:"the database app"`
}

type databaseInput struct {
	appInput
	Database string `json:"database,omitempty" flag:"database,d" jsonschema:"by default, the app's own"`
}

// Source says where an answer comes from.
type Source struct {
	WorkspaceID string `json:"workspaceId"`
	Application string `json:"application"`
	Engine      Engine `json:"engine"`
	// Database is the one that was asked for, or else the default, if there is one.
	Database string `json:"database"`
}

// Databases is a server's databases, less its templates and its own.
type Databases struct {
	Source
	Databases []string `json:"databases"`
	Truncated bool     `json:"truncated"`
}

// Tables is a database's tables and views.
type Tables struct {
	Source
	Tables []string `json:"tables"`
	// Identifiers holds each of Tables as SQL must spell it.
	Identifiers []string `json:"identifiers"`
	Truncated   bool     `json:"truncated"`
}

func (s *Service) list(ctx context.Context, call *command.Call, in appInput) (list Databases, _ error) {
	ctx, cancel := context.WithTimeout(ctx, ownerPatience)
	defer cancel()
	v, err := s.visit(ctx, call, databaseInput{appInput: in})
	if err != nil {
		return list, err
	}
	defer v.close()
	rows, err := v.databases(ctx)
	kept := fitting(rows)
	return Databases{v.source(), column(kept, 0), len(kept) < len(rows)}, v.explain(ctx, err)
}

func (s *Service) tables(ctx context.Context, call *command.Call, in databaseInput) (list Tables, _ error) {
	ctx, cancel := context.WithTimeout(ctx, ownerPatience)
	defer cancel()
	v, err := s.visit(ctx, call, in)
	if err != nil {
		return list, err
	}
	defer v.close()
	if v.database() == "" {
		return list, command.Errorf(command.InvalidArguments, "%s has no default database", v.name).WithHint(nameDatabase)
	}
	rows, err := v.tables(ctx)
	kept := fitting(rows)
	return Tables{v.source(), column(kept, 0), column(kept, 1), len(kept) < len(rows)}, v.explain(ctx, err)
}

// fitting returns as many of the first rows as a reply has room for.
func fitting(rows [][]string) [][]string {
	room := replyRoom
	for i, row := range rows {
		for _, name := range row {
			room -= cost(name)
		}
		if room < 0 {
			return rows[:i]
		}
	}
	return rows
}

func column(rows [][]string, index int) []string {
	values := make([]string, len(rows))
	for i, row := range rows {
		values[i] = row[index]
	}
	return values
}
