package supervisor

import (
	"cmp"
	"net/netip"
	"time"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/db"
	"github.com/berth/berth/xvfb"
)

// State is where an app is in its life.
type State string

// The states of an app.
const (
	Stopped   State = "Stopped"
	Starting  State = "Starting"
	Running   State = "Running"
	Unhealthy State = "Unhealthy"
	Completed State = "Completed"
	Stopping  State = "Stopping"
	Failed    State = "Failed"
)

// Up reports whether the app has become ready and has not exited.
func (s State) Up() bool { return s == Running || s == Unhealthy }

// Live reports whether the app may have processes.
func (s State) Live() bool { return s.Up() || s.passing() }

// passing reports whether the state will change by itself.
func (s State) passing() bool { return s == Starting || s == Stopping }

// Application is an app as users see it.
type Application struct {
	Name       string        `json:"name"`
	Kind       manifest.Kind `json:"kind"`
	State      State         `json:"state"`
	PID        *int          `json:"pid"`
	Generation int64         `json:"generation"`
	Restarts   int           `json:"restarts"`
	ExitCode   *int          `json:"exitCode"`
	Signal     string        `json:"signal"`
	// Error is what last went wrong, and Hint what to do about it.
	Error          string `json:"error"`
	Hint           string `json:"hint,omitempty"`
	Database       bool   `json:"database"`
	AllocatedPorts []Port `json:"allocatedPorts"`
	// StartedAt is when the last launch ran its first program.
	StartedAt time.Time `json:"startedAt,omitzero"`
}

// Port is a port of an app. Until it is leased its number is 0, and it has no URL.
type Port struct {
	Variable      string `json:"variable"`
	DefaultPort   int    `json:"defaultPort"`
	AllocatedPort int    `json:"allocatedPort"`
	Protocol      string `json:"protocol"`
	URL           string `json:"url"`
}

// Describe makes the application stand for a manifest entry with these ports.
func (a *Application) Describe(entry *manifest.App, numbers []int) {
	a.Name, a.Kind, a.Database = entry.Name, entry.Kind, entry.Database
	a.State = cmp.Or(a.State, Stopped)
	a.AllocatedPorts = make([]Port, len(entry.Ports))
	for i, p := range entry.Ports {
		a.AllocatedPorts[i] = Port{Variable: p.Variable, DefaultPort: p.DefaultPort, AllocatedPort: numbers[i], Protocol: p.Protocol}
		a.AllocatedPorts[i].locate(ports.Loopback4)
	}
	if !entry.Autostart {
		a.nameInHint() // The hint may be that of a supervisor's death, which knows no manifest.
	}
}

func (p *Port) locate(host netip.Addr) {
	if p.AllocatedPort != 0 && host.IsValid() {
		p.URL = p.Protocol + "://" + netip.AddrPortFrom(host, uint16(p.AllocatedPort)).String()
	}
}

// Snapshot is a workspace's apps at one moment, in the order of its manifest.
type Snapshot struct {
	Workspace    db.Workspace  `json:"workspace"`
	Applications []Application `json:"applications"`
	// Dropped holds the last generation of each app that the manifest had once.
	Dropped map[string]int64 `json:"dropped,omitempty"`
	// Listeners holds each running process's view of the ports, after Inspect.
	Listeners map[string]ports.Listeners `json:"listeners,omitempty"`
	// Displays holds each desktop app's display, for the generation that is listed.
	Displays map[string]xvfb.Address `json:"displays,omitempty"`
	// Culprit is the app that kept a request from doing its job.
	Culprit *Application `json:"culprit,omitempty"`
}
