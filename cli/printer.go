package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/command"
)

// printer writes results to standard output, and all else to standard error.
type printer struct {
	json     bool
	out, err stream
}

// stream is an output, and what it can show.
type stream struct {
	io.Writer
	// width is 0 unless the stream is a terminal.
	width  int
	colour bool
}

func (s *Shell) printer(asJSON bool) *printer {
	return &printer{json: asJSON, out: s.stream(s.Stdout), err: s.stream(s.Stderr)}
}

func (s *Shell) stream(w io.Writer) stream {
	if !isTerminal(w) || launch.Getenv(s.Env, "TERM") == "dumb" {
		return stream{Writer: w}
	}
	return stream{Writer: w, width: widthOf(w), colour: launch.Getenv(s.Env, "NO_COLOR") == ""}
}

func widthOf(terminal io.Writer) int {
	const usualWidth = 80
	width, _, _ := term.GetSize(int(terminal.(*os.File).Fd()))
	return cmp.Or(width, usualWidth)
}

func (p *printer) result(data json.RawMessage, show func(*command.View, json.RawMessage) error) error {
	if p.json {
		_, err := p.out.Write(append(data, '\n'))
		return err
	}
	var view command.View
	if err := show(&view, data); err != nil {
		return err
	}
	return p.view(view)
}

// view writes each run of blocks that share a stream at once.
func (p *printer) view(view command.View) error {
	var pending bytes.Buffer
	for i, block := range view.Blocks {
		to := p.out
		if block.Aside {
			to = p.err
		}
		to.render(&pending, block)
		if last := i+1 == len(view.Blocks); last || view.Blocks[i+1].Aside != block.Aside {
			if _, err := pending.WriteTo(to); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *printer) failure(failure *command.Error) {
	if p.json {
		data, _ := command.Encode(struct { // Its details were JSON already.
			Error *command.Error `json:"error"`
		}{failure})
		fmt.Fprintf(p.err, "%s\n", data)
		return
	}
	var view command.View
	view.Aside(command.Bad.Of("berth: "), command.Plain.Of(failure.Message))
	for _, line := range failure.Excerpt {
		view.Aside(command.Plain.Of("  " + line))
	}
	if failure.Hint != "" {
		view.Aside(command.Faint.Of("hint: "), command.Plain.Of(failure.Hint))
	}
	_ = p.view(view) // There is nowhere left to report that.
}
