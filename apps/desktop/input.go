package desktop

import (
	"cmp"
	"context"
	"errors"
	"image"

	"github.com/berth/berth/command"
	"github.com/berth/berth/xvfb"
	"github.com/berth/berth/xvfb/keysym"
)

const pointUsage = "x and y, or ref"

// action is the arguments of every input tool.
type action struct {
	Target
	Generation *int64 `json:"generation,omitempty" flag:"generation" required:"agent" jsonschema:"as last seen; refused if the app has restarted since"`
	pictureChoice
}

func (a action) common() action { return a }

// steps is input that has been checked and aimed.
type steps = func(*xvfb.Hand)

// inputCommand makes a tool from the function that plans its input.
func inputCommand[In interface{ common() action }](s *Service, verb string, spec command.Spec, plan func(context.Context, session, In) (steps, error)) *command.Command {
	return command.New(tool(verb, command.Write, spec), func(ctx context.Context, call *command.Call, in In) (Shot, error) {
		common := in.common()
		return onScreen(ctx, s, call, common.Target, common.Generation, func(ctx context.Context, on session) (Shot, error) {
			planned, err := plan(ctx, on, in)
			if err != nil {
				return Shot{}, err
			}
			begun := false
			err = on.conn.Act(ctx, func(h *xvfb.Hand) {
				begun = true
				planned(h)
			})
			if begun && errors.Is(err, context.DeadlineExceeded) {
				err = xvfb.ErrUnresponsive // A timeout would invite a retry, and so the same input twice.
			}
			if err != nil {
				return Shot{}, err
			}
			return on.aftermath(ctx, common.pictureChoice), nil
		})
	}, showShot)
}

type buttonChoice struct {
	Button int `json:"button,omitempty" flag:"button" range:"0,2" jsonschema:"0 left, 1 middle, 2 right"`
}

func (b buttonChoice) button() xvfb.Button { return xvfb.Left + xvfb.Button(b.Button) }

type clickInput struct {
	action
	aim
	buttonChoice
	Count int `json:"count,omitempty" flag:"count" range:"1,3" jsonschema:"2 is a double click"`
}

func (s *Service) clickCommand() *command.Command {
	return inputCommand(s, "click", command.Spec{
		Summary:  "Click a point or an element of a desktop app",
		Examples: []string{"berth desktop click editor 120 48", "berth desktop click editor --ref e1k3x9qa -o after.png"},
	}, func(ctx context.Context, on session, in clickInput) (steps, error) {
		at, err := on.point(ctx, in.aim, pointUsage)
		return func(h *xvfb.Hand) { h.Click(in.button(), at, cmp.Or(in.Count, 1)) }, err
	})
}

type fillInput struct {
	action
	Text string `json:"text" arg:"TEXT" record:"no" jsonschema:"any Unicode text; a newline is Enter, and a tab is Tab"`
	aim
	Clear bool `json:"clear,omitempty" flag:"clear" jsonschema:"first empty the field"`
}

func (s *Service) fillCommand() *command.Command {
	return inputCommand(s, "fill", command.Spec{
		Summary:     "Type text into a desktop app",
		Description: "Clicks the point or the element first; with neither, types where the focus is.",
		Examples:    []string{`berth desktop fill editor "Grüße" --ref e1k3x9qa --clear`, `berth desktop fill terminal $'ls\n'`},
	}, func(ctx context.Context, on session, in fillInput) (_ steps, err error) {
		keys, err := keysym.OfText(in.Text)
		if err != nil {
			return nil, command.Errorf(command.InvalidArguments, "%v", err).WithHint("press it as a key or a chord")
		}
		var at image.Point
		if in.given() {
			at, err = on.point(ctx, in.aim, pointUsage)
		}
		return func(h *xvfb.Hand) {
			if in.given() {
				h.Click(xvfb.Left, at, 1)
			}
			if in.Clear {
				h.Press(keysym.Control, 'a')
				h.Press(keysym.BackSpace)
			} else if in.Ref != "" { // The click left the caret in the middle of any text.
				h.Press(keysym.Control, keysym.End)
				h.Press(keysym.End)
			}
			h.Type(keys)
		}, err
	})
}

type pressInput struct {
	action
	Key string `json:"key" arg:"KEY" jsonschema:"a character, a key such as Enter or ArrowUp, an X keysym, or a chord such as Control+Shift+s"`
}

func (s *Service) pressCommand() *command.Command {
	return inputCommand(s, "press", command.Spec{
		Summary:  "Press a key or a chord in a desktop app",
		Examples: []string{"berth desktop press editor Enter", "berth desktop press editor Control+Shift+s"},
	}, func(_ context.Context, _ session, in pressInput) (steps, error) {
		chord, err := keysym.Chord(in.Key)
		if err != nil {
			return nil, command.Errorf(command.InvalidArguments, "%v", err).WithHint("give one such as a, Enter, ArrowUp, F5, Page_Down or Control+Shift+s")
		}
		return func(h *xvfb.Hand) { h.Press(chord...) }, nil
	})
}

type scrollInput struct {
	action
	aim
	DeltaX int `json:"deltaX,omitempty" flag:"dx" range:"-100,100" jsonschema:"wheel notches to the right"`
	DeltaY int `json:"deltaY,omitempty" flag:"dy" range:"-100,100" jsonschema:"wheel notches down; negative is up"`
}

func (s *Service) scrollCommand() *command.Command {
	return inputCommand(s, "scroll", command.Spec{
		Summary:  "Turn the wheel over a point, an element or the top window",
		Examples: []string{"berth desktop scroll editor --dy 5", "berth desktop scroll editor 200 300 --dy -2"},
	}, func(ctx context.Context, on session, in scrollInput) (_ steps, err error) {
		var at image.Point
		switch {
		case in.DeltaX == 0 && in.DeltaY == 0:
			err = command.Errorf(command.InvalidArguments, "give deltaX or deltaY").WithHint("at the shell they are --dx and --dy")
		case in.given():
			at, err = on.point(ctx, in.aim, pointUsage)
		default:
			at, err = on.middle()
		}
		return func(h *xvfb.Hand) { h.Scroll(at, image.Pt(in.DeltaX, in.DeltaY)) }, err
	})
}

type dragInput struct {
	action
	aim
	ToX   *int   `json:"toX,omitempty" arg:"TO_X" flag:"to-x" jsonschema:"where to let go"`
	ToY   *int   `json:"toY,omitempty" arg:"TO_Y" flag:"to-y" jsonschema:"where to let go"`
	ToRef string `json:"toRef,omitempty" flag:"to-ref" jsonschema:"an element, in place of toX and toY"`
	buttonChoice
}

func (s *Service) dragCommand() *command.Command {
	return inputCommand(s, "drag", command.Spec{
		Summary:  "Drag from one point or element of a desktop app to another",
		Examples: []string{"berth desktop drag editor 40 200 300 200"},
	}, func(ctx context.Context, on session, in dragInput) (steps, error) {
		from, err := on.point(ctx, in.aim, pointUsage)
		if err != nil {
			return nil, err
		}
		to, err := on.point(ctx, aim{in.ToX, in.ToY, in.ToRef}, "toX and toY, or toRef")
		return func(h *xvfb.Hand) { h.Drag(in.button(), from, to) }, err
	})
}
