package ports

import (
	"context"

	"github.com/berth/berth/db"
)

// Server returns the server's port, which is chosen on first need and then
// remembered.
func Server(ctx context.Context, store *db.DB) (int, error) {
	if server, err := store.Server(ctx); server.Port != 0 || err != nil {
		return server.Port, err
	}
	return MoveServer(ctx, store, 0)
}

// MoveServer gives the server a new port in place of one that it cannot have.
func MoveServer(ctx context.Context, store *db.DB, from int) (int, error) {
	return store.LeaseServerPort(ctx, from, candidates())
}
