package xvfb_test

import (
	"image"
	"testing"

	"github.com/jezek/xgb/xproto"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/xvfb"
)

func TestAClickFocusesTheWindowThatIsThereNow(t *testing.T) {
	d := openEventDesk(t)
	windows, err := d.Windows()
	berthtest.Must(t, err)
	below := windows[0].ID
	app, err := xvfb.Dial(d.Address)
	berthtest.Must(t, err)
	defer app.Close()
	x, root := app.X()
	settle := func() xproto.Window {
		focus, err := xproto.GetInputFocus(x).Reply()
		berthtest.Must(t, err)
		return focus.Focus
	}
	wantFocus := func(when string, want xproto.Window) {
		t.Helper()
		settle()
		berthtest.Must(t, d.Act(t.Context(), func(h *xvfb.Hand) { h.Click(xvfb.Left, image.Pt(50, 50), 1) }))
		if got := settle(); got != want {
			t.Fatalf("%s, window %d has the focus, and not %d", when, got, want)
		}
	}
	dialog, err := xproto.NewWindowId(x)
	berthtest.Must(t, err)
	moveTo := func(left uint32) { xproto.ConfigureWindow(x, dialog, xproto.ConfigWindowX, []uint32{left}) }

	wantFocus("at first", below)
	xproto.CreateWindow(x, 0, dialog, root, 0, 0, 100, 100, 0, xproto.WindowClassInputOutput, 0, 0, nil)
	xproto.MapWindow(x, dialog)
	wantFocus("once a dialog has opened", dialog)
	moveTo(300)
	wantFocus("once it has moved away", below)
	moveTo(0)
	wantFocus("once it is back", dialog)
	xproto.DestroyWindow(x, dialog)
	wantFocus("once it has closed", below)
}
