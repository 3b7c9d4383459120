package supervisor

import (
	"context"
	"os"
	"time"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/logs"
	"github.com/berth/berth/apps/proc"
)

// program is a started command, with its output going to the app's log.
type program struct {
	*proc.Family
	stdin    *os.File
	captures []*logs.Capture
}

// spawning says how to start a program.
type spawning struct {
	args []string
	// keepStdin keeps its input open, since watchers quit when that ends.
	keepStdin bool
	watch     func(line string) (done bool)
}

func (r *run) spawn(plan launch.Plan, how spawning) (_ *program, err error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	path, err := launch.LookPath(how.args[0], plan.Env, plan.Dir)
	if err != nil {
		return nil, err
	}
	p := new(program)
	defer func() {
		if err != nil {
			p.release()
		}
	}()
	child := proc.Program{Path: path, Args: how.args, Env: plan.Env, Dir: plan.Dir}
	if child.Stdin, p.stdin, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer child.Stdin.Close()
	if !how.keepStdin {
		p.stdin.Close()
	}
	if child.Stdout, err = r.capture(p, logs.Stdout, plan, how.watch); err != nil {
		return nil, err
	}
	defer child.Stdout.Close()
	if child.Stderr, err = r.capture(p, logs.Stderr, plan, how.watch); err != nil {
		return nil, err
	}
	defer child.Stderr.Close()

	if p.Family, err = r.supervisor.reaper.Start(child); err != nil {
		return nil, launch.ExecFailure(how.args[0], err)
	}
	return p, nil
}

// capture returns a pipe into the app's log, which p reads until it is released.
func (r *run) capture(p *program, stream logs.Stream, plan launch.Plan, watch func(string) bool) (*os.File, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	source := logs.Source{App: r.entry.Name, Stream: stream, Secrets: plan.Secrets, Watch: watch}
	p.captures = append(p.captures, r.supervisor.logs.Capture(reader, source))
	return writer, nil
}

// awaitExit also returns when ctx ends.
func (p *program) awaitExit(ctx context.Context) {
	select {
	case <-p.Exited():
	case <-ctx.Done():
	}
}

// end ends the program's whole family, and stores the last of its output.
func (p *program) end(grace time.Duration) error {
	defer p.release()
	return p.End(grace)
}

func (p *program) release() {
	p.stdin.Close()
	for _, capture := range p.captures {
		capture.Finish()
	}
}
