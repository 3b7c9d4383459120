package supervisor

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/proc"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/xvfb"
)

// The restart policy's limits.
const (
	firstBackoff = 200 * time.Millisecond
	mostRetries  = 5
	// stableRun is how long a launch must be up for its exit to start a new count.
	stableRun = 10 * time.Second
)

// noPosition is the position of an app that the manifest no longer has.
const noPosition = -1

// app is an app's state machine. Each method is an event, and needs the
// supervisor's mutex.
type app struct {
	Application
	supervisor *supervisor
	position   int

	// run is the current launch. It is set exactly while the state is Live.
	run    *run
	family *proc.Family
	// display is that of a desktop app's current launch, once it is open.
	display *xvfb.Address
	// fingerprint and portVariables are what the last launch was given.
	fingerprint   string
	portVariables map[string]int

	activity string
	movedAt  time.Time
	unsaved  bool
}

func (a *app) dropped() bool { return a.position == noPosition }

func (a *app) doing() string { return cmp.Or(a.activity, strings.ToLower(string(a.State))) }

// moveTo is the only writer of a running supervisor's states.
func (a *app) moveTo(state State) {
	a.State, a.activity, a.movedAt = state, "", time.Now()
	a.supervisor.noteMove(a)
	a.touch()
}

// touch has the app's status saved, and wakes whoever waits on it.
func (a *app) touch() {
	a.unsaved = true
	s := a.supervisor
	s.saveSoon()
	close(s.changed)
	s.changed = make(chan struct{})
}

func (a *app) blame(problem error) {
	a.Error, a.Hint = "", ""
	if problem != nil {
		explained := command.AsError(problem)
		a.Error, a.Hint = explained.Message, explained.Hint
	}
}

// startRequested begins a launch, in place of any that is under way.
func (a *app) startRequested(o order) {
	a.Restarts++
	if a.run == nil {
		a.Restarts = 0
	}
	a.ExitCode, a.Signal = nil, ""
	a.blame(nil)
	a.begin(o)
}

func (a *app) begin(o order) {
	a.Generation++
	a.PID, a.family, a.display, a.StartedAt = nil, nil, nil, time.Time{}
	a.portVariables = o.stack.PortVariables(a.Name)
	a.Describe(o.entry, o.stack.Ports[a.Name])
	a.run = a.supervisor.startRun(a, o)
	a.moveTo(Starting)
}

// stopRequested ends the launch, after those among ending that depend on it.
func (a *app) stopRequested(ending []*run) {
	switch {
	case a.run != nil:
		a.run.cancelAfter(ending)
		if a.State != Stopping {
			a.moveTo(Stopping)
		}
	case a.State != Stopped:
		a.ExitCode, a.Signal = nil, ""
		a.blame(nil)
		a.moveTo(Stopped)
	}
}

// busy says what a starting app is doing.
func (a *app) busy(activity string) {
	if a.State == Starting {
		a.activity = activity
		a.touch()
	}
}

// planned notes what the launch is given, just before its first program runs.
func (a *app) planned(fingerprint string) {
	a.fingerprint, a.StartedAt = fingerprint, time.Now().UTC()
}

func (a *app) launched(family *proc.Family) {
	a.PID, a.family = new(family.PID()), family
	a.busy("")
}

// located notes the loopback address of each port, where it is known.
func (a *app) located(hosts []netip.Addr) {
	a.AllocatedPorts = slices.Clone(a.AllocatedPorts) // Snapshots share the old ones.
	for i, host := range hosts {
		a.AllocatedPorts[i].locate(host)
	}
	a.touch()
}

func (a *app) becameReady() {
	if a.State == Starting {
		a.ExitCode, a.Signal = nil, ""
		a.blame(nil)
		a.moveTo(Running)
	}
}

func (a *app) healthChecked(problem error) {
	switch {
	case a.State == Running && problem != nil:
		a.blame(problem)
		a.moveTo(Unhealthy)
	case a.State == Unhealthy && problem == nil:
		a.blame(nil)
		a.moveTo(Running)
	}
}

// exited says that the launch is over, though its descendants may not be yet.
func (a *app) exited() {
	if a.State != Stopping {
		a.moveTo(Stopping)
	}
}

// ended says that nothing of the launch is left.
func (a *app) ended(o outcome) {
	r := a.run
	a.run, a.PID, a.family = nil, nil, nil
	a.ExitCode, a.Signal = nil, ""
	if r.cancelled() {
		a.blame(nil)
		a.moveTo(Stopped)
		return
	}
	if o.exit != nil {
		if a.Signal = o.exit.Signal; a.Signal == "" {
			a.ExitCode = new(o.exit.Code)
		}
	}
	a.blame(o.problem)

	retries := r.retries
	if o.upFor >= stableRun {
		retries = 0
	}
	switch again := o.mayRestart && wantsRestart(r.latest.entry, o.problem != nil); {
	case again && retries < mostRetries:
		next := r.latest
		next.retries = retries + 1
		a.Restarts++
		a.begin(next)
	case again:
		a.Error = fmt.Sprintf("is in a crash loop: gave up after %d restarts; it last %s", retries, o.last())
		a.Hint = cmp.Or(a.Hint, "fix what its last lines show, then run berth up")
		fallthrough
	case o.problem != nil:
		if !r.latest.entry.Autostart {
			a.nameInHint()
		}
		a.moveTo(Failed)
	default:
		a.moveTo(Completed)
	}
}

func wantsRestart(entry *manifest.App, failed bool) bool {
	if failed {
		return entry.Restart != manifest.RestartNo
	}
	return entry.Restart == manifest.RestartAlways && !entry.Once
}

// inOrder lists the apps as the manifest does, after any that it has dropped
// and that are still stopping.
func inOrder(apps map[string]*app) []*app {
	shown := slices.DeleteFunc(slices.Collect(maps.Values(apps)), func(a *app) bool { return a.dropped() && !a.State.Live() })
	slices.SortFunc(shown, func(a, b *app) int { return cmp.Or(cmp.Compare(a.position, b.position), cmp.Compare(a.Name, b.Name)) })
	return shown
}

func snapshotOf(workspace db.Workspace, apps map[string]*app) Snapshot {
	snapshot := Snapshot{Workspace: workspace, Applications: make([]Application, 0, len(apps)), Dropped: map[string]int64{}, Displays: displays(apps)}
	for _, a := range inOrder(apps) {
		snapshot.Applications = append(snapshot.Applications, a.Application)
	}
	for name, a := range apps {
		if a.dropped() {
			snapshot.Dropped[name] = a.Generation
		}
	}
	return snapshot
}
