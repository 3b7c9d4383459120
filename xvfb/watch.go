package xvfb

import (
	"context"
	"errors"
	"image"
	"time"

	"github.com/jezek/xgb/damage"
	"github.com/jezek/xgb/xproto"

	"github.com/berth/berth/xvfb/picture"
)

// frameInterval is the least time between two looks at the screen.
const frameInterval = time.Second / 60

// Watcher follows the screen, on a connection of its own. It does no work while
// nothing is drawn, nor between calls. It is not safe for concurrent use.
type Watcher struct {
	conn   *Conn
	damage damage.Damage
	// seen is the screen as of lookedAt.
	seen     picture.Frame
	lookedAt time.Time
	encoder  picture.Encoder
}

// Patch is the new content of a part of the screen.
type Patch struct {
	Bounds image.Rectangle
	PNG    []byte
}

// Watch starts to follow a display.
func Watch(address Address) (*Watcher, error) {
	c, err := Dial(address)
	if err != nil {
		return nil, err
	}
	defer c.guard()()
	w := &Watcher{conn: c, seen: picture.New(c.Bounds().Max)}
	damage.QueryVersion(c.x, 1, 1) // The extension refuses a client that has not asked.
	if w.damage, err = damage.NewDamageId(c.x); err == nil {
		err = damage.CreateChecked(c.x, w.damage, xproto.Drawable(c.root), damage.ReportLevelNonEmpty).Check()
	}
	if err != nil {
		c.Close()
		return nil, explain(err)
	}
	return w, nil
}

// Close ends the watch.
func (w *Watcher) Close() { w.conn.Close() }

// Next waits until the screen differs from what the last call saw, and returns
// the parts that do. The first call returns the whole screen.
func (w *Watcher) Next(ctx context.Context) ([]Patch, error) {
	changes, err := w.awaitChange(ctx)
	patches := make([]Patch, len(changes))
	for i, r := range changes {
		patches[i] = Patch{r, w.encoder.PNG(w.seen.Crop(r))}
	}
	return patches, err
}

// AwaitStill returns once the screen has not changed for quiet.
func (w *Watcher) AwaitStill(ctx context.Context, quiet time.Duration) error {
	if _, err := w.awaitChange(ctx); err != nil {
		return err
	}
	for {
		listening, stop := context.WithTimeout(ctx, quiet)
		_, err := w.awaitChange(listening)
		stop()
		switch {
		case err == nil:
		case !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil:
			return err
		default: // On a busy machine the time can pass before a change is heard of.
			if changes, err := w.look(); err != nil || len(changes) == 0 {
				return err
			}
		}
	}
}

// awaitChange compares pixels, since apps often draw again what is already there.
func (w *Watcher) awaitChange(ctx context.Context) ([]image.Rectangle, error) {
	if w.lookedAt.IsZero() {
		if _, err := w.look(); err != nil {
			return nil, err
		}
		return []image.Rectangle{w.conn.Bounds()}, nil
	}
	for {
		if err := w.conn.sleep(ctx, frameInterval-time.Since(w.lookedAt)); err != nil {
			return nil, err
		}
		if err := w.conn.await(ctx, w.conn.damaged, nil); err != nil {
			return nil, err
		}
		if changes, err := w.look(); err != nil || len(changes) > 0 {
			return changes, err
		}
	}
}

func (w *Watcher) look() ([]image.Rectangle, error) {
	c := w.conn
	c.camera.Lock()
	defer c.camera.Unlock()
	damage.Subtract(c.x, w.damage, 0, 0) // What is drawn from here on is reported anew.
	now, err := c.grab(c.Bounds())
	if err != nil {
		return nil, err
	}
	w.lookedAt = time.Now()
	changes := picture.Changes(w.seen, now)
	copy(w.seen.Pix, now.Pix)
	return changes, nil
}
