package viewer

import (
	"context"
	"image"
	"strings"
	"time"
	"unicode"

	"github.com/coder/websocket/wsjson"

	"github.com/berth/berth/xvfb"
	"github.com/berth/berth/xvfb/keysym"
)

const (
	// queuedInputs is how many events can wait while another caller has the turn.
	queuedInputs = 256
	// mostNotches bounds one turn of the wheel.
	mostNotches = 100
	// releasePatience need not outlast a tool's turn, which releases everything itself.
	releasePatience = time.Second
)

// event is a message from the page. Its type says which other fields are set.
type event struct {
	Type       string `json:"type"`
	Generation int64  `json:"generation"`
	X          int    `json:"x"`
	Y          int    `json:"y"`
	// Button is 0 for the left one, 1 for the middle and 2 for the right.
	Button int    `json:"button"`
	DeltaX int    `json:"deltaX"`
	DeltaY int    `json:"deltaY"`
	Key    string `json:"key"`
	Text   string `json:"text"`
}

// listen returns when the socket closes, as it does at a malformed or oversized message.
func (s *stream) listen(ctx context.Context) {
	for {
		var e event
		switch err := wsjson.Read(ctx, s.socket, &e); {
		case err != nil:
			return
		case e.Type == "drawn":
			s.drawn()
		case e.Type == "move" && len(s.inputs) > queuedInputs/2: // The rest of the room is for what must not be lost.
		default:
			select {
			case s.inputs <- e:
			case <-ctx.Done():
				return
			}
		}
	}
}

// steer gives the input that was meant for this generation, until ctx ends.
func (s *stream) steer(ctx context.Context, conn *xvfb.Conn, generation int64) {
	// A page that only watched must not let go of what another one holds.
	mayHold := false
	for {
		select {
		case e := <-s.inputs:
			if e.Generation == generation {
				mayHold = e.Type == "keyDown" || e.Type == "buttonDown" || mayHold && e.Type != "release"
				_ = conn.Steer(ctx, func(h *xvfb.Hand) { e.perform(h, conn.Bounds()) }) // The person sees what came of it.
			}
		case <-ctx.Done():
			if mayHold {
				last, cancel := context.WithTimeout(context.WithoutCancel(ctx), releasePatience)
				_ = conn.Steer(last, (*xvfb.Hand).ReleaseAll)
				cancel()
			}
			return
		}
	}
}

// perform skips a key that X has no name for.
func (e event) perform(h *xvfb.Hand, screen image.Rectangle) {
	at := image.Pt(clamp(e.X, 0, screen.Max.X-1), clamp(e.Y, 0, screen.Max.Y-1))
	button := xvfb.Left + xvfb.Button(clamp(e.Button, 0, 2))
	switch e.Type {
	case "move":
		h.Move(at)
	case "buttonDown":
		h.ButtonDown(button, at)
	case "buttonUp":
		h.Move(at)
		h.ButtonUp(button)
	case "wheel":
		h.Scroll(at, image.Pt(clamp(e.DeltaX, -mostNotches, mostNotches), clamp(e.DeltaY, -mostNotches, mostNotches)))
	case "keyDown":
		if key, known := keysym.Named(e.Key); known {
			h.KeyDown(key)
		}
	case "keyUp":
		if key, known := keysym.Named(e.Key); known {
			h.KeyUp(key)
		}
	case "text":
		keys, _ := keysym.OfText(strings.Map(typable, e.Text)) // It fails only at what was taken out.
		h.Type(keys)
	case "release":
		h.ReleaseAll()
	}
}

func typable(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' {
		return -1
	}
	return r
}

func clamp(n, least, most int) int { return min(max(n, least), most) }
