package logs

import (
	"context"
	"time"
)

const (
	followPause = 25 * time.Millisecond
	followBatch = 4096
)

// Follow emits what Read returns and then all that comes later, until ctx ends
// or emit fails. It emits no empty page. In pages after the first, Truncated
// means that the follower fell so far behind that rotation dropped lines.
//
// If apps is not nil, it supplies the names in place of q.Apps. It is asked
// whenever there is new output, so a new app's first lines are not missed.
func Follow(ctx context.Context, dir string, q Query, apps func() []string, emit func(Page) error) error {
	if apps == nil {
		apps = q.names
	}
	ticker := time.NewTicker(followPause)
	defer ticker.Stop()
	for first, missed := true, false; ctx.Err() == nil; first = false {
		page, lost, err := read(dir, q, apps)
		if err != nil {
			return err
		}
		q.After, q.Limit, missed = page.Cursor, followBatch, missed || lost
		more := page.Truncated && len(page.Lines) > 0
		if len(page.Lines) > 0 {
			page.Truncated, missed = missed || first && page.Truncated, false
			if err := emit(page); err != nil {
				return err
			}
		}
		if !more {
			select {
			case <-ctx.Done():
			case <-ticker.C:
			}
		}
	}
	return ctx.Err()
}
