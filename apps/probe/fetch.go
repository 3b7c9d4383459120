package probe

import (
	"context"
	"fmt"
	"io"
	"net/http"
)

// Fetch hands read the body at a path on one of the app's ports. It follows no
// redirect. An error completes a sentence about the path.
func (s *Subject) Fetch(ctx context.Context, index int, path string, read func(io.Reader) error) error {
	conn, err := s.connect(ctx, s.Ports[index])
	s.listeners = nil // Kept until the next fetch, they would pin pages that are otherwise garbage.
	if err != nil {
		return fmt.Errorf("cannot be reached: %w", err)
	}
	return get(ctx, conn, s.App.Ports[index].Protocol, path, func(response *http.Response) error {
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("answered %d", response.StatusCode)
		}
		return read(response.Body)
	})
}
