package xvfb_test

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/draw"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/xvfb"
	"github.com/berth/berth/xvfb/keysym"
)

// start runs a program in a process group of its own.
func start(p xvfb.Program) (xvfb.Process, error) {
	cmd := exec.Command(p.Args[0], p.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = p.Env, p.Output, p.Output, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return xvfb.Process{}, err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait()
	}()
	return xvfb.Process{Exited: exited, Exit: func() string { return cmd.ProcessState.String() }, End: func() error {
		select {
		case <-exited:
		default:
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
			<-exited
		}
		return nil
	}}, nil
}

// desk is a display with one app on it.
type desk struct {
	*xvfb.Conn
	t       *testing.T
	display *xvfb.Display
	output  string
}

func openDesk(t *testing.T, app ...string) desk {
	t.Parallel()
	berthtest.Need(t, "Xvfb", "dbus-daemon", app[0])
	env := append(os.Environ(), "HOME="+t.TempDir(), "LC_ALL=C.UTF-8")
	display, err := xvfb.Start(t.Context(), xvfb.Options{Width: 641, Height: 481, Owner: "test", Env: env, Start: start})
	berthtest.Must(t, err)
	t.Cleanup(func() { berthtest.Must(t, display.Close()) })
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	berthtest.Must(t, err)
	defer output.Close()
	process, err := start(xvfb.Program{Args: app, Env: display.Environ(env), Output: output})
	berthtest.Must(t, err)
	t.Cleanup(func() { berthtest.Must(t, process.End()) })
	conn, err := xvfb.Dial(display.Address)
	berthtest.Must(t, err)
	t.Cleanup(conn.Close)
	berthtest.Must(t, conn.AwaitWindow(t.Context()))
	return desk{conn, t, display, output.Name()}
}

func openEventDesk(t *testing.T) desk {
	return openDesk(t, "xev", "-geometry", "600x400+0+0", "-bw", "0", "-event", "keyboard", "-event", "button")
}

// wantEvents checks all that xev has seen. +a is a press, -a a release, and a
// button has its place after an @.
func (d desk) wantEvents(want string) {
	d.t.Helper()
	pattern := regexp.MustCompile(`(?s)(Press|Release) event.*?root:\((\S+)\).*?(?:keysym \w+, (\w+)|button (\d))`)
	var events []string
	berthtest.Eventually(d.t, "xev has seen "+want, func() bool {
		output, _ := os.ReadFile(d.output)
		events = nil
		for _, match := range pattern.FindAllStringSubmatch(string(output), -1) {
			event := map[string]string{"Press": "+", "Release": "-"}[match[1]] + match[3]
			if match[4] != "" {
				event += match[4] + "@" + match[2]
			}
			events = append(events, event)
		}
		return len(events) >= len(strings.Fields(want))
	})
	if !slices.Equal(events, strings.Fields(want)) {
		d.t.Fatalf("got %v, want %s", events, want)
	}
}

func TestMouse(t *testing.T) {
	d := openEventDesk(t)
	berthtest.Must(t, d.Act(t.Context(), func(h *xvfb.Hand) {
		h.Click(xvfb.Right, image.Pt(100, 101), 2)
		h.Scroll(image.Pt(200, 201), image.Pt(1, -1))
		h.Drag(xvfb.Middle, image.Pt(300, 301), image.Pt(407, 93))
	}))
	d.wantEvents(`+3@100,101 -3@100,101 +3@100,101 -3@100,101 +4@200,201 -4@200,201 +7@200,201 -7@200,201 +2@300,301 -2@407,93`)
}

func TestLiveInputStaysDownUntilAnotherActs(t *testing.T) {
	d := openEventDesk(t)
	berthtest.Must(t, d.Steer(t.Context(), func(h *xvfb.Hand) {
		h.ButtonDown(xvfb.Left, image.Pt(100, 100))
		h.KeyDown(keysym.Shift)
	}))
	berthtest.Must(t, d.Steer(t.Context(), func(h *xvfb.Hand) {
		h.KeyDown('A')
		h.KeyUp('a')
		h.Type([]keysym.Sym{'1'}) // As on a keyboard where digits need Shift.
	}))
	other, err := xvfb.Dial(d.Address)
	berthtest.Must(t, err)
	defer other.Close()
	berthtest.Must(t, other.Act(t.Context(), func(h *xvfb.Hand) { h.Press(keysym.Control, '?') }))
	d.wantEvents(`+1@100,100 +Shift_L +A -A -Shift_L +1 +Shift_L -exclam -1@100,100 -Shift_L
		+Control_L +Shift_L +question -question -Shift_L -Control_L`)
}

func TestCancelledDragLetsGo(t *testing.T) {
	d := openEventDesk(t)
	ctx, cancel := context.WithCancel(t.Context())
	err := d.Act(ctx, func(h *xvfb.Hand) {
		cancel()
		h.Drag(xvfb.Left, image.Pt(100, 100), image.Pt(200, 200))
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	d.wantEvents("+1@100,100 -1@100,100")
}

func TestAnotherCookieOpensNothing(t *testing.T) {
	address := openEventDesk(t).Address
	address.Cookie = make([]byte, len(address.Cookie))
	if _, err := xvfb.Dial(address); !errors.Is(err, xvfb.ErrGone) {
		t.Errorf("got %v", err)
	}
}

func paint(t *testing.T, canvas draw.Image, patches ...xvfb.Patch) {
	for _, patch := range patches {
		decoded, err := png.Decode(bytes.NewReader(patch.PNG))
		berthtest.Must(t, err)
		draw.Draw(canvas, patch.Bounds, decoded, image.Point{}, draw.Src)
	}
}

func TestWatcherSendsOnlyWhatChanged(t *testing.T) {
	d := openDesk(t, "xterm", "-e", "cat")
	watcher, err := xvfb.Watch(d.Address)
	berthtest.Must(t, err)
	defer watcher.Close()
	canvas := image.NewRGBA(d.Bounds())
	// follow paints patches until the screen is still, and returns their extent.
	follow := func() (extent image.Rectangle) {
		berthtest.Eventually(t, "the patches add up to the screen", func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
			defer cancel()
			patches, err := watcher.Next(ctx)
			if !errors.Is(err, context.DeadlineExceeded) {
				berthtest.Must(t, err)
			}
			for _, patch := range patches {
				extent = extent.Union(patch.Bounds)
			}
			paint(t, canvas, patches...)
			shot, err := d.Screenshot(d.Bounds(), d.Width)
			berthtest.Must(t, err)
			screen := image.NewRGBA(d.Bounds())
			paint(t, screen, xvfb.Patch{Bounds: d.Bounds(), PNG: shot.PNG})
			return !extent.Empty() && len(patches) == 0 && bytes.Equal(canvas.Pix, screen.Pix)
		})
		return extent
	}
	if extent := follow(); extent != d.Bounds() {
		t.Errorf("the first patches cover %v", extent)
	}
	berthtest.Must(t, d.Act(t.Context(), func(h *xvfb.Hand) { h.Type([]keysym.Sym{'x'}) }))
	if extent := follow(); extent != image.Rect(0, 0, 64, 64) {
		t.Errorf("one letter changed %v", extent)
	}

	d.display.Retire()
	if err := d.Act(t.Context(), func(*xvfb.Hand) {}); !errors.Is(err, xvfb.ErrGone) {
		t.Errorf("input to a retired display: %v", err)
	}
	berthtest.Must(t, d.display.Close())
	for err == nil {
		_, err = watcher.Next(t.Context())
	}
	if <-d.Done(); !errors.Is(err, xvfb.ErrGone) {
		t.Errorf("the watch ended with %v", err)
	}
}
