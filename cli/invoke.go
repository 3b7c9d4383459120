package cli

import (
	"context"
	"encoding/json"

	"github.com/berth/berth/command"
)

// request is a command line that is fit to run.
type request struct {
	line
	caller command.Caller
	out    *printer
}

// run takes a line that leads to an entry.
func (s *Shell) run(ctx context.Context, l line, asJSON bool) error {
	args, trailing, err := l.parse(ctx)
	if err != nil {
		return err
	}
	r := request{line: l, out: s.printer(asJSON)}
	if r.caller, err = s.operator(l); err != nil {
		return err
	}
	r.caller.Trailing = trailing
	e := l.entry()
	if e.program != nil {
		return e.program(ctx, r, args)
	}
	return s.invoke(ctx, r, e.Command, args)
}

// invoke calls a command of the registry, and prints the result.
func (s *Shell) invoke(ctx context.Context, r request, c *command.Command, args json.RawMessage) (err error) {
	if c.Follows() && r.has(followFlag) {
		ctx, stop := whileRead(ctx, s.Stdout)
		defer stop()
		emit := func(item json.RawMessage) error { return r.out.result(item, c.ShowItem) }
		if failure := s.Registry.Follow(ctx, r.caller, c.Name, args, emit); failure != nil {
			return failure
		}
		return nil
	}
	if r.caller.Canvas, err = r.canvasFor(c); err != nil {
		return err
	}
	progress := r.out.progress()
	if r.caller.Ask = r.out.asker(s.Stdin, progress); progress.watched {
		r.caller.OnProgress = progress.show
	}
	data, failure := s.Registry.Invoke(ctx, r.caller, c.Name, args)
	if progress.clear(); failure != nil {
		return failure
	}
	if s.Successor != nil {
		return nil
	}
	if r.caller.Canvas != nil && r.caller.Canvas.PNG != nil {
		return r.out.pictured(data, c, r.caller, r.flags[outputFlag])
	}
	return r.out.result(data, c.Show)
}
