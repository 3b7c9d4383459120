package xvfb

import (
	"context"
	"errors"
	"image"
	"slices"
	"unicode/utf8"

	"github.com/jezek/xgb/xproto"

	"github.com/berth/berth/xvfb/atspi"
)

// Window is a top-level window that shows on the screen.
type Window struct {
	ID     xproto.Window
	Title  string
	Bounds image.Rectangle
	// Popup marks a menu, a tooltip or the like, which is never given the focus.
	Popup bool
}

// Windows lists the windows, from the top one down.
func (c *Conn) Windows() ([]Window, error) {
	windows, err := c.stack()
	for i, w := range windows {
		title := c.property(w.ID, c.atoms.name)
		if len(title) == 0 {
			title = c.property(w.ID, xproto.AtomWmName)
		}
		windows[i].Title = decodeTitle(title)
	}
	return windows, err
}

// Accessibility reads as much of the apps' trees as they tell before ctx ends.
func (c *Conn) Accessibility(ctx context.Context) (atspi.Tree, error) {
	return atspi.Read(ctx, c.AccessibilityBus, c.Bounds())
}

// AwaitWindow returns once a window shows.
func (c *Conn) AwaitWindow(ctx context.Context) error {
	for {
		if windows, err := c.stack(); err != nil || len(windows) > 0 {
			return err
		}
		if err := c.await(ctx, c.mapped, nil); err != nil {
			return err
		}
	}
}

// stack is Windows without the titles.
func (c *Conn) stack() ([]Window, error) {
	defer c.guard()()
	tree, err := xproto.QueryTree(c.x, c.root).Reply()
	if err != nil {
		return nil, explain(err)
	}
	asked := c.survey(tree.Children)
	xproto.NoOperation(c.x) // It sends the questions off.
	return c.stackOf(asked)
}

// survey is questions about the root's children, from the bottom one up.
type survey struct {
	ids        []xproto.Window
	attributes []xproto.GetWindowAttributesCookie
	geometries []xproto.GetGeometryCookie
}

func (c *Conn) survey(ids []xproto.Window) *survey {
	s := &survey{ids: ids}
	for _, id := range ids {
		s.attributes = append(s.attributes, xproto.GetWindowAttributes(c.x, id))
		s.geometries = append(s.geometries, xproto.GetGeometry(c.x, xproto.Drawable(id)))
	}
	return s
}

func (c *Conn) stackOf(asked *survey) (windows []Window, _ error) {
	defer c.guard()()
	for i, id := range slices.Backward(asked.ids) {
		a, errAttributes := asked.attributes[i].Reply()
		g, errGeometry := asked.geometries[i].Reply()
		if err := explain(errors.Join(errAttributes, errGeometry)); errors.Is(err, ErrGone) {
			return nil, err
		} else if err != nil || a.MapState != xproto.MapStateViewable || a.Class != xproto.WindowClassInputOutput {
			continue
		}
		border := 2 * int(g.BorderWidth)
		bounds := image.Rect(0, 0, int(g.Width)+border, int(g.Height)+border).Add(image.Pt(int(g.X), int(g.Y)))
		// Toolkits map helper windows of one pixel, or off the screen.
		if g.Width > 1 && bounds.Overlaps(c.Bounds()) {
			windows = append(windows, Window{ID: id, Bounds: bounds, Popup: a.OverrideRedirect})
		}
	}
	return windows, nil
}

// property is empty if the window has none, or is gone.
func (c *Conn) property(window xproto.Window, name xproto.Atom) []byte {
	const mostWords = 256
	defer c.guard()()
	reply, err := xproto.GetProperty(c.x, false, window, name, xproto.AtomAny, 0, mostWords).Reply()
	if err != nil {
		return nil
	}
	return reply.Value
}

// decodeTitle takes what is not UTF-8 for Latin-1, as old programs write it.
func decodeTitle(title []byte) string {
	if utf8.Valid(title) {
		return string(title)
	}
	runes := make([]rune, len(title))
	for i, b := range title {
		runes[i] = rune(b)
	}
	return string(runes)
}
