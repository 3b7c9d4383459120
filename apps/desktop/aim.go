package desktop

import (
	"context"
	"image"

	"github.com/berth/berth/command"
)

// aim is the arguments that pick a point.
type aim struct {
	X   *int   `json:"x,omitempty" arg:"X" flag:"x" jsonschema:"screen pixels from the left"`
	Y   *int   `json:"y,omitempty" arg:"Y" flag:"y" jsonschema:"from the top"`
	Ref string `json:"ref,omitempty" flag:"ref" jsonschema:"an element, in place of x and y"`
}

func (a aim) given() bool { return a != aim{} }

// point resolves an aim. usage names its arguments, for the error.
func (on session) point(ctx context.Context, a aim, usage string) (image.Point, error) {
	switch {
	case a.Ref != "" && a.X == nil && a.Y == nil:
		return on.pointOf(ctx, a.Ref)
	case a.Ref != "" || a.X == nil || a.Y == nil:
		return image.Point{}, command.Errorf(command.InvalidArguments, "give either %s", usage)
	}
	point := image.Pt(*a.X, *a.Y)
	if !point.In(on.conn.Bounds()) {
		return point, command.Errorf(command.InvalidArguments, "%d,%d is outside the %d×%d screen", point.X, point.Y, on.Width, on.Height)
	}
	return point, nil
}

// pointOf reads the tree afresh, since the element may have moved or gone.
func (on session) pointOf(ctx context.Context, ref string) (image.Point, error) {
	seen, err := on.inspect(ctx)
	if err != nil {
		return image.Point{}, err
	}
	for _, e := range seen.Elements {
		if e.Ref == ref {
			return e.centre(), nil
		}
	}
	if seen.Truncated {
		return image.Point{}, command.Errorf(command.Timeout, "%s did not say in time where %.40q is", on.Application, ref).WithHint("give x and y instead")
	}
	return image.Point{}, command.Errorf(command.NotFound, "no element that shows has the ref %.40q", ref).WithHint("inspect the app again for its current refs")
}

// middle is the centre of what shows of the top window.
func (on session) middle() (image.Point, error) {
	windows, err := on.conn.Windows()
	area := on.conn.Bounds()
	if len(windows) > 0 {
		area = area.Intersect(windows[0].Bounds)
	}
	return boxOf(area).centre(), err
}
