package desktop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/xvfb"
)

type screenshotInput struct {
	Target
	Region  string `json:"region,omitempty" flag:"region" jsonschema:"only this part, as x,y,width,height"`
	MaxSize int    `json:"maxSize,omitempty" flag:"max-size" range:"16,3840" jsonschema:"scale down to this many pixels on the longer side"`
}

// Shot is a launch, with a picture of it if one was taken.
type Shot struct {
	Launch
	// Width and Height are the picture's. A point in it, divided by Scale, is a
	// point in the region.
	Width  int     `json:"width,omitempty"`
	Height int     `json:"height,omitempty"`
	Scale  float64 `json:"scale,omitempty"`
	// Note says why a picture that was asked for is missing, or may mislead.
	Note string `json:"note,omitempty"`
	command.Picture
}

func (s *Service) screenshotCommand() *command.Command {
	return command.New(tool("screenshot", command.Read, command.Spec{
		Summary:     "Take a lossless picture of a desktop app",
		Description: "To click a point in the picture, divide it by scale and add the region's corner.",
		Examples:    []string{"berth desktop screenshot editor -o editor.png", "berth desktop screenshot editor --region 0,0,400,300 -o corner.png"},
		Routes:      []command.Route{{Method: http.MethodGet, Path: Route + "/screenshot", Picture: true}},
	}), func(ctx context.Context, call *command.Call, in screenshotInput) (Shot, error) {
		return onScreen(ctx, s, call, in.Target, nil, func(_ context.Context, on session) (Shot, error) {
			region, err := parseRegion(in.Region, on.conn.Bounds())
			if err != nil {
				return Shot{}, err
			}
			return on.shoot(region, in.MaxSize)
		})
	}, showShot)
}

func parseRegion(text string, screen image.Rectangle) (image.Rectangle, error) {
	if text == "" {
		return screen, nil
	}
	var x, y, width, height int16
	if _, err := fmt.Sscanf(strings.ReplaceAll(text, " ", "")+"\n", "%d,%d,%d,%d\n", &x, &y, &width, &height); err != nil || width < 1 || height < 1 {
		return screen, command.Errorf(command.InvalidArguments, "the region %.40q is not x,y,width,height", text).WithHint("for example 0,0,400,300")
	}
	region := image.Rect(0, 0, int(width), int(height)).Add(image.Pt(int(x), int(y)))
	if !region.In(screen) {
		return screen, command.Errorf(command.InvalidArguments, "the region %s is not within the %d×%d screen", text, screen.Dx(), screen.Dy())
	}
	return region, nil
}

func (on session) shoot(region image.Rectangle, maxSize int) (Shot, error) {
	if canvas := on.call.Canvas; canvas != nil {
		maxSize = cmp.Or(maxSize, canvas.Side)
	}
	shot, err := on.conn.Screenshot(region, cmp.Or(maxSize, math.MaxInt))
	return Shot{
		Launch: on.Launch, Width: shot.Size.X, Height: shot.Size.Y, Picture: command.Picture{PNG: shot.PNG},
		Scale: float64(max(shot.Size.X, shot.Size.Y)) / float64(max(region.Dx(), region.Dy())),
	}, err
}

// pictureChoice is the argument that saves an agent a turn.
type pictureChoice struct {
	Screenshot bool `json:"screenshot,omitempty" flag:"screenshot" jsonschema:"also return the picture, once it is still"`
}

func (on session) wantsPicture(choice pictureChoice) bool {
	return choice.Screenshot || on.call.Canvas != nil && on.call.Canvas.Wanted
}

// aftermath never fails, because the work before it is done and must not be repeated.
func (on session) aftermath(ctx context.Context, choice pictureChoice) Shot {
	const quiet, patience = 200 * time.Millisecond, 3 * time.Second
	if !on.wantsPicture(choice) {
		return Shot{Launch: on.Launch}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	unsettled := errors.Join(on.conn.Steer(ctx, (*xvfb.Hand).CatchUp), on.awaitStill(ctx, quiet))
	shot, err := on.shoot(on.conn.Bounds(), 0)
	if err != nil {
		return Shot{Launch: on.Launch, Note: "there is no picture: " + on.explain(err).Error()}
	}
	if unsettled != nil {
		shot.Note = "the app was still busy when the picture was taken"
	}
	return shot
}

func (on session) awaitStill(ctx context.Context, quiet time.Duration) error {
	watcher, err := xvfb.Watch(on.conn.Address)
	if err != nil {
		return err
	}
	defer watcher.Close()
	return watcher.AwaitStill(ctx, quiet)
}

func showShot(v *command.View, shot Shot) {
	if shot.Width > 0 {
		v.Say("%s  generation %d  %d×%d  scale %.4g", shot.Application, shot.Generation, shot.Width, shot.Height, shot.Scale)
	}
	if shot.Note != "" {
		v.Warn(shot.Note)
	}
}
