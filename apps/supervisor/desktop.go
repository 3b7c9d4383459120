package supervisor

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/probe"
	"github.com/berth/berth/apps/proc"
	"github.com/berth/berth/command"
	"github.com/berth/berth/home"
	"github.com/berth/berth/xvfb"
)

const (
	// displayGrace is how long a display's programs get to exit.
	displayGrace = 2 * time.Second
	// displayPatience bounds a display's start.
	displayPatience = time.Minute
)

func (r *run) runDesktop(plan launch.Plan) outcome {
	if runtime.GOOS != "linux" {
		return outcome{problem: command.Errorf(command.StartFailed, "is a desktop application, and those run on Linux only").
			WithHint(`set "autostart": false on it to run the rest without this error`)}
	}
	kept := r.supervisor.home.Desktop(r.stack.Workspace.ID)
	// Two apps in one folder would meet at a single-instance lock, as two worktrees would.
	configHome := filepath.Join(kept, "config-"+home.Hash(r.entry.Name))
	if err := os.MkdirAll(configHome, 0o700); err != nil {
		return outcome{problem: err}
	}
	plan.Env = r.stack.DesktopEnv(plan, configHome, r.nixLibraries(kept))
	display, err := r.openDisplay(launch.Getenv(plan.Env, "XDG_CONFIG_HOME"))
	if err != nil {
		return outcome{problem: err}
	}
	plan.Env = display.Environ(plan.Env)
	result := r.attendOn(display, plan)
	r.survivor = errors.Join(r.survivor, display.Close())
	return result
}

func (r *run) attendOn(display *xvfb.Display, plan launch.Plan) outcome {
	r.tell(func(a *app) { a.display = &display.Address })
	defer context.AfterFunc(r.ctx, display.Retire)()
	r.lost = make(chan error, 1)
	ctx, stopWatching := context.WithCancel(context.Background())
	var (
		watching sync.WaitGroup
		loss     error
	)
	watching.Go(func() {
		if death := display.Wait(ctx); death != nil {
			loss = command.Errorf(command.StartFailed, "lost its display: %v", death).WithHint("berth up starts it on a new one")
			r.lost <- loss
		}
	})
	subject := &probe.Subject{AwaitWindow: func(ctx context.Context) error { return awaitWindow(ctx, display.Address) }}
	result := r.attend(plan, subject, noWindDown)
	// An app sees its display go before the supervisor does, and quits.
	if result.exit != nil && !display.Answers() {
		time.AfterFunc(displayGrace, stopWatching)
	} else {
		stopWatching()
	}
	if watching.Wait(); loss != nil {
		result.problem = loss
	}
	return result
}

func awaitWindow(ctx context.Context, address xvfb.Address) error {
	conn, err := xvfb.Dial(address)
	if err == nil {
		defer conn.Close()
		err = conn.AwaitWindow(ctx)
	}
	if err != nil {
		<-ctx.Done() // A display that has died is reported by its watcher.
		return errors.New("it had opened no window")
	}
	return nil
}

func (r *run) openDisplay(configHome string) (*xvfb.Display, error) {
	r.tell(func(a *app) { a.busy("opening its display") })
	ctx, cancel := context.WithTimeout(r.ctx, displayPatience)
	defer cancel()
	display, err := xvfb.Start(ctx, xvfb.Options{
		Width: r.entry.Window.Width, Height: r.entry.Window.Height,
		Owner: r.supervisor.displayOwner(),
		// Services that the bus starts for the app, such as dconf, keep their files with the app's.
		Env:   append(launch.Inheritable(r.stack.Inherited), "XDG_CONFIG_HOME="+configHome),
		Start: r.supervisor.startForDisplay,
	})
	if err == nil {
		return display, nil
	}
	problem := command.Errorf(command.StartFailed, "cannot open its display: %v", err)
	if missing, ok := errors.AsType[*xvfb.MissingError](err); ok {
		problem.Hint = missing.Hint()
	}
	return nil, problem
}

func (s *supervisor) startForDisplay(p xvfb.Program) (xvfb.Process, error) {
	path, err := launch.LookPath(p.Args[0], p.Env, "/")
	if err != nil {
		return xvfb.Process{}, exec.ErrNotFound
	}
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return xvfb.Process{}, err
	}
	defer nothing.Close()
	family, err := s.reaper.Start(proc.Program{Path: path, Args: p.Args, Env: p.Env, Dir: "/", Stdin: nothing, Stdout: p.Output, Stderr: p.Output})
	if err != nil {
		return xvfb.Process{}, err
	}
	return xvfb.Process{
		Exited: family.Exited(),
		Exit:   func() string { return family.Exit().String() },
		End:    func() error { return family.End(displayGrace) },
	}, nil
}

// nixLibraries is empty if nix-shell fails. The app may not need them, and the
// reason is in its log.
func (r *run) nixLibraries(cacheDir string) string {
	shell, found := r.stack.FindNixShell(cacheDir)
	if !found {
		return ""
	}
	release, err := r.supervisor.installs.take(r.ctx, shell.Cache)
	if err != nil {
		return ""
	}
	defer release()
	if list, cached := shell.Libraries(); cached {
		return list
	}
	r.tell(func(a *app) { a.busy("reading shell.nix") })
	if p, err := r.spawn(shell.Plan, spawning{args: shell.Plan.Command}); err == nil {
		p.awaitExit(r.ctx)
		report(p.end(0))
	}
	list, _ := shell.Libraries()
	return list
}

// displayOwner is the same for a successor, and for no other state folder.
func (s *supervisor) displayOwner() (owner string) {
	s.locked(func() { owner = home.Hash("display" + s.workspace.AuditKey) })
	return owner
}

func (s *supervisor) sweepDisplays() { report(xvfb.Sweep(s.displayOwner())) }

// displays needs mu.
func displays(apps map[string]*app) map[string]xvfb.Address {
	open := map[string]xvfb.Address{}
	for name, a := range apps {
		if a.display != nil && (a.State == Starting || a.State.Up()) {
			open[name] = *a.display
		}
	}
	return open
}
