package desktop

import (
	"context"
	"fmt"
	"image"
	"strings"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/xvfb/atspi"
)

const (
	// treePatience keeps a frozen app from hanging a call.
	treePatience = 5 * time.Second
	// elementBytes is what an element takes in a reply, less its name and value.
	elementBytes = 160
)

// Inspection is what is on a screen.
type Inspection struct {
	Screen
	// Windows starts with the top one.
	Windows  []Window  `json:"windows"`
	Elements []Element `json:"elements"`
	// Reason says why there are no elements.
	Reason    string `json:"reason,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
}

// Box is a place on the screen.
type Box struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

func boxOf(r image.Rectangle) Box { return Box{r.Min.X, r.Min.Y, r.Dx(), r.Dy()} }

func (b Box) centre() image.Point { return image.Pt(b.X+b.Width/2, b.Y+b.Height/2) }

func (b Box) text() command.Text {
	return command.Faint.Of(fmt.Sprintf("%d,%d,%d,%d", b.X, b.Y, b.Width, b.Height))
}

// Window is a top-level window, or an open menu.
type Window struct {
	Title string `json:"title"`
	Box
	Popup bool `json:"popup,omitempty"`
}

// Element is a part of a window that has a name, or takes input.
type Element struct {
	Ref    string   `json:"ref"`
	Role   string   `json:"role"`
	Name   string   `json:"name"`
	Value  string   `json:"value"`
	States []string `json:"states"`
	Box
}

func (s *Service) inspectCommand() *command.Command {
	return command.New(tool("inspect", command.Read, command.Spec{
		Summary:     "List a desktop app's windows and the elements that show in them",
		Description: "Gives the generation and the refs that input tools take.",
		Examples:    []string{"berth desktop inspect editor"},
	}), func(ctx context.Context, call *command.Call, in Target) (Inspection, error) {
		now, err := s.ScreenOf(ctx, call, in)
		if err != nil {
			return Inspection{}, err
		}
		return onScreen(ctx, s, call, in, nil, func(ctx context.Context, on session) (Inspection, error) {
			on.State = now.State
			seen, err := on.inspect(ctx)
			return seen.within(command.MaxReplyBytes / 2), err
		})
	}, showInspection)
}

func (on session) windows() ([]Window, error) {
	found, err := on.conn.Windows()
	windows := make([]Window, len(found))
	for i, w := range found {
		windows[i] = Window{w.Title, boxOf(w.Bounds), w.Popup}
	}
	return windows, err
}

func (on session) inspect(ctx context.Context) (Inspection, error) {
	windows, err := on.windows()
	if err != nil {
		return Inspection{}, err
	}
	reading, cancel := context.WithTimeout(ctx, treePatience)
	defer cancel()
	tree, err := on.conn.Accessibility(reading)
	seen := Inspection{Screen: on.Screen, Windows: windows, Elements: make([]Element, len(tree.Elements)), Truncated: tree.Partial}
	for i, e := range tree.Elements {
		seen.Elements[i] = Element{e.Ref, e.Role, e.Name, e.Value, e.States, boxOf(e.Bounds)}
	}
	if len(seen.Elements) == 0 {
		seen.Reason = whyNoElements(tree, err, len(windows))
	}
	return seen, nil
}

func whyNoElements(tree atspi.Tree, err error, windows int) string {
	const instead = "; use a screenshot and coordinates"
	switch {
	case err != nil:
		return err.Error() + instead
	case tree.Partial:
		return "the app did not answer in time, and may be frozen"
	case windows == 0:
		return "the app shows no window"
	case tree.Apps == 0:
		return "the app publishes no accessibility tree" + instead
	}
	return "the app's accessibility tree has nothing that shows" + instead
}

// within drops the elements that would take the reply past a size.
func (seen Inspection) within(bytes int) Inspection {
	for i, e := range seen.Elements {
		if bytes -= elementBytes + len(e.Name) + len(e.Value); bytes < 0 {
			seen.Elements, seen.Truncated = seen.Elements[:i], true
			break
		}
	}
	return seen
}

func showInspection(v *command.View, seen Inspection) {
	showScreen(v, seen.Screen)
	if len(seen.Windows) > 0 {
		v.Table("WINDOW", "BOX")
	}
	for _, w := range seen.Windows {
		v.Row(command.Plain.Of(w.Title), w.text())
	}
	if len(seen.Elements) == 0 {
		v.Say("No elements: %s.", seen.Reason)
		return
	}
	v.Table("REF", "ROLE", "NAME", "VALUE", "STATES", "BOX")
	brief := func(text string) command.Text {
		return command.Plain.Of(fmt.Sprintf("%.60s", strings.Join(strings.Fields(text), " ")))
	}
	for _, e := range seen.Elements {
		v.Row(command.Strong.Of(e.Ref), brief(e.Role), brief(e.Name), brief(e.Value), brief(strings.Join(e.States, ",")), e.text())
	}
	if seen.Truncated {
		v.Warn("the list is not complete")
	}
}
