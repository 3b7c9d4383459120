package cli

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/command"
)

const (
	clearLine = "\r\x1b[K"
	// frameTime is also the wait for the first frame, so that quick work shows none.
	frameTime = 100 * time.Millisecond
	spinner   = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
)

// progress keeps one line of a terminal up to date, between show and clear.
type progress struct {
	to      stream
	watched bool

	mu      sync.Mutex
	message string
	// stop is nil while the line is not being drawn.
	stop    chan struct{}
	drawing sync.WaitGroup
}

func (p *printer) progress() *progress {
	return &progress{to: p.err, watched: !p.json && p.err.width > 0}
}

func (p *progress) show(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.message = strings.Join(strings.Fields(message), " "); p.stop == nil {
		stop := make(chan struct{})
		p.stop = stop
		p.drawing.Go(func() { p.draw(stop) })
	}
}

func (p *progress) clear() {
	p.mu.Lock()
	if p.stop != nil {
		close(p.stop)
		p.stop = nil
	}
	p.mu.Unlock()
	p.drawing.Wait()
}

func (p *progress) draw(stop <-chan struct{}) {
	frames, began := []rune(spinner), time.Now()
	for frame := 0; ; frame++ {
		select {
		case <-stop:
			if frame > 0 {
				fmt.Fprint(p.to, clearLine)
			}
			return
		case <-time.After(frameTime):
		}
		p.mu.Lock()
		message := p.message
		p.mu.Unlock()
		elapsed := ""
		if passed := time.Since(began).Truncate(time.Second); passed > 0 {
			elapsed = fmt.Sprintf(" (%s)", passed)
		}
		// A line that wraps could not be drawn over, and the window may have been resized.
		text := cut(string(frames[frame%len(frames)])+" "+message, widthOf(p.to.Writer)-1-len(elapsed)) + elapsed
		fmt.Fprint(p.to, clearLine+p.to.paint(command.Faint.Of(text)))
	}
}

// cut shortens text to so many columns.
func cut(text string, room int) string {
	if columns(text) <= room {
		return text
	}
	for i, r := range text {
		if room -= columns(string(r)); room < 1 {
			return text[:i] + "…"
		}
	}
	return text
}
