package db

import "context"

// Server is what the server remembers between runs. Each field is zero until
// it is first needed.
type Server struct {
	Port  int
	Token string
}

var server = query[Server]{
	"SELECT server_port, server_token FROM machine",
	func(s *Server) []any { return []any{&s.Port, &s.Token} },
}

const setServerPort = "UPDATE machine SET server_port = ?1 WHERE NOT EXISTS (SELECT 1 FROM port_allocations WHERE port = ?1)"

// Server returns the server's remembered port and token.
func (d *DB) Server(ctx context.Context) (Server, error) { return server.one(ctx, d, "") }

// InitServerToken sets the token, unless there is one.
func (d *DB) InitServerToken(ctx context.Context, token string) error {
	return d.exec(ctx, nil, "UPDATE machine SET server_token = ? WHERE server_token = ''", token)
}

// SetServerToken replaces the token.
func (d *DB) SetServerToken(ctx context.Context, token string) error {
	return d.exec(ctx, nil, "UPDATE machine SET server_token = ?", token)
}

// SetServerPort remembers the port. It fails with ErrExists when an app has a
// lease on it.
func (d *DB) SetServerPort(ctx context.Context, port int) error {
	return d.exec(ctx, ErrExists, setServerPort, port)
}
