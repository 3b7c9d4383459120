package e2e_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/dockertest"
	"github.com/berth/berth/internal/netns"
)

// BERTH_MODEL_STEPS and BERTH_MODEL_SEED ask for other histories.
const defaultSteps = 60

// model is what a stack should look like after a history of steps. Each step
// acts on the real one too.
type model struct {
	*berthtest.Dir
	t      *testing.T
	random *rand.Rand
	// entries makes each app's manifest entry, at a revision.
	entries map[string]func(revision int) string
	// leftovers, if set, lists what an engine holds.
	leftovers func() []string

	// written and launched hold each app's revision in the file and in its last launch.
	written, launched map[string]int
	// states lacks the apps that are Stopped.
	states      map[string]supervisor.State
	generations map[string]int64
	strangers   []net.Listener
	history     []string
}

func TestRandomHistoriesLeaveNothing(t *testing.T) {
	t.Parallel()
	newModel(t, berthtest.New(t).Folder()).run(setting(t, "BERTH_MODEL_STEPS", defaultSteps))
}

// A step with a container is slow, so this history is shorter.
func TestRandomHistoriesLeaveNoContainer(t *testing.T) {
	t.Parallel()
	if !netns.Enter(t) {
		return
	}
	docker := dockertest.Start(t)
	docker.Busybox(t, "box")
	m := newModel(t, dockerMachine(t, docker).Folder())
	m.entries["c"] = func(revision int) string {
		return fmt.Sprintf(`{"name": "c", "image": "box", "command": "/bin/testapp -host 0.0.0.0", "volumes": [%q], "environment": {"REVISION": %d},
			"ports": [{"variable": "PORT", "defaultPort": 80, "healthCheck": "/health"}]}`, filepath.Dir(berthtest.Binary())+"/testapp:/bin/testapp:ro", revision)
	}
	m.leftovers = func() []string { return containersAndNetworks(t, docker) }
	m.run(setting(t, "BERTH_MODEL_STEPS", defaultSteps/4))
}

// setting reads a variable, since flags do not follow a test into its namespaces.
func setting(t *testing.T, name string, absent int) int {
	value, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(absent)))
	berthtest.Must(t, err)
	return value
}

func newModel(t *testing.T, d *berthtest.Dir) *model {
	berthtest.Need(t, "setsid")
	// Each app has a daemon that leaves its session and ignores TERM.
	d.Write("start", "#!/bin/sh\n(trap '' TERM; setsid sleep 3600 &)\nexec testapp\n")
	m := &model{
		Dir: d, t: t, random: rand.New(rand.NewPCG(uint64(setting(t, "BERTH_MODEL_SEED", 1)), 0)), entries: map[string]func(int) string{},
		written: map[string]int{}, launched: map[string]int{}, states: map[string]supervisor.State{}, generations: map[string]int64{},
	}
	for _, name := range []string{"a", "b", "c"} {
		m.entries[name] = func(revision int) string {
			return fmt.Sprintf(`{"name": %q, "command": "./start", "stopTimeout": 0.02, "environment": {"REVISION": %d}, "ports": [{"variable": "PORT"}]}`, name, revision)
		}
	}
	return m
}

func (m *model) run(length int) {
	for name := range m.entries {
		m.written[name] = 1
	}
	m.writeManifest()
	m.up()
	steps := []func(){m.up, m.up, m.down, m.downOne, m.restart, m.crash, m.edit, m.killSupervisor, m.takePort, m.race, m.race}
	for range length {
		steps[m.random.IntN(len(steps))]()
		m.check()
	}
	m.down()
	for _, lease := range berthtest.JSON[[]apps.Lease](m.Dir, "ports", "list") {
		taken := slices.ContainsFunc(m.strangers, func(l net.Listener) bool { return l.Addr().(*net.TCPAddr).Port == lease.Port })
		m.expect(lease.InUse == taken, "port %d: in use is %t", lease.Port, lease.InUse)
	}
	for _, stranger := range m.strangers {
		conn, err := net.Dial("tcp", stranger.Addr().String())
		berthtest.Must(m.t, err)
		conn.Close()
	}
}

func (m *model) expect(holds bool, format string, args ...any) {
	m.t.Helper()
	if !holds {
		m.t.Fatalf("%s\nafter %d steps, the last being:\n%s", fmt.Sprintf(format, args...), len(m.history), strings.Join(m.history[max(0, len(m.history)-12):], "\n"))
	}
}

func (m *model) do(args ...string) {
	m.history = append(m.history, strings.Join(args, " "))
	result := m.Run(args...)
	m.expect(result.Status == 0, "%+v", result)
}

// pick returns one of the names, or nothing if there are none.
func (m *model) pick(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return names[m.random.IntN(len(names))]
}

func (m *model) declared() []string { return slices.Sorted(maps.Keys(m.written)) }

func (m *model) running() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.states)), func(name string) bool { return m.states[name] != supervisor.Running })
}

func (m *model) writeManifest() {
	var processes, containers []string
	for _, name := range m.declared() {
		if entry := m.entries[name](m.written[name]); strings.Contains(entry, `"image"`) {
			containers = append(containers, entry)
		} else {
			processes = append(processes, entry)
		}
	}
	m.Write("agent-up.json", fmt.Sprintf(`{"name": "model", "applications": [%s], "services": [%s]}`, strings.Join(processes, ","), strings.Join(containers, ",")))
}

// started notes a start of the named apps, which also drops the undeclared ones.
func (m *model) started(names ...string) {
	maps.DeleteFunc(m.states, func(name string, _ supervisor.State) bool { return m.written[name] == 0 })
	for _, name := range names {
		m.states[name], m.launched[name] = supervisor.Running, m.written[name]
	}
}

func (m *model) up() {
	before := generationsOf(m.Status())
	untouched := slices.DeleteFunc(m.running(), func(name string) bool { return m.launched[name] != m.written[name] })
	m.do("up")
	m.started(m.declared()...)
	for name, generation := range generationsOf(m.Status()) {
		m.expect(slices.Contains(untouched, name) == (generation == before[name]), "%s went from generation %d to %d", name, before[name], generation)
	}
}

func (m *model) down() {
	m.do("down")
	clear(m.states)
	m.expect(m.Processes() == nil, "processes are left: %v", m.Processes())
	if m.leftovers != nil {
		left := m.leftovers()
		m.expect(len(left) == 0, "left on the engine: %v", left)
	}
}

func (m *model) downOne() {
	if name := m.pick(m.running()); name != "" {
		m.do("down", name)
		delete(m.states, name)
	}
}

func (m *model) restart() {
	name := m.pick(m.declared())
	m.do("apps", "restart", name)
	m.started(name)
}

func (m *model) crash() {
	if name := m.pick(m.running()); name != "" && m.written[name] != 0 {
		m.history = append(m.history, "crash "+name)
		m.Get(name, "/exit/1")
		m.Await(name, supervisor.Failed)
		m.states[name] = supervisor.Failed
	}
}

// edit changes an entry, drops it or brings it back.
func (m *model) edit() {
	name := m.pick(slices.Sorted(maps.Keys(m.entries)))
	if m.written[name] = len(m.history) + 1; m.random.IntN(3) == 0 && len(m.written) > 1 {
		delete(m.written, name)
	}
	m.history = append(m.history, fmt.Sprintf("edit %s to revision %d", name, m.written[name]))
	m.writeManifest()
}

func (m *model) killSupervisor() {
	if len(m.running()) == 0 {
		return
	}
	m.history = append(m.history, "kill the supervisor")
	signalOwn(m.Dir, m.Supervisor(), syscall.SIGKILL)
	for _, app := range m.Status().Applications {
		m.expect(!app.State.Live() && (app.State == supervisor.Failed || m.states[app.Name] != supervisor.Running), "%s is %s", app.Name, app.State)
	}
	m.settle()
}

func (m *model) takePort() {
	for _, app := range m.Status().Applications {
		if app.State.Live() || portOf(app) == 0 {
			continue
		}
		if stranger, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(portOf(app))); err == nil {
			m.t.Cleanup(func() { stranger.Close() })
			m.history, m.strangers = append(m.history, "a stranger takes the port of "+app.Name), append(m.strangers, stranger)
			return
		}
	}
}

// race runs commands from several processes at once, and may kill the
// supervisor under them. Any order is right, so the model only settles afterwards.
func (m *model) race() {
	name := m.pick(m.declared())
	choices := [][]string{{"up"}, {"up"}, {"down"}, {"up", name}, {"apps", "restart", name}, {"status"}}
	kill := m.random.IntN(3) == 0
	results := make([]berthtest.Result, 4)
	var calls sync.WaitGroup
	for i := range results {
		args := choices[m.random.IntN(len(choices))]
		m.history = append(m.history, fmt.Sprintf("at once: %v, killing: %t", args, kill))
		calls.Go(func() { results[i] = m.Run(append(slices.Clone(args), "--json")...) })
	}
	if pid := m.Supervisor(); kill && pid != 0 {
		_ = syscall.Kill(pid, syscall.SIGKILL) // A down may have got there first.
	}
	calls.Wait()
	for _, result := range results {
		lost := strings.Contains(result.Stderr, string(command.Conflict)) || kill && strings.Contains(result.Stderr, "supervisor died")
		m.expect(result.Status == 0 || lost, "%+v", result)
	}
	m.settle()
}

func (m *model) settle() {
	if m.random.IntN(2) == 0 {
		m.down()
		return
	}
	m.do("up")
	m.started(m.declared()...)
}

// check compares the real stack with the model.
func (m *model) check() {
	w, processes := m.Status(), 0
	for _, app := range w.Applications {
		want, known := m.states[app.Name]
		if !known {
			want = supervisor.Stopped
		}
		m.expect(app.State == want, "%s is %s (%s), not %s", app.Name, app.State, app.Error, want)
		m.expect(app.Generation >= m.generations[app.Name], "%s went back to generation %d", app.Name, app.Generation)
		if m.generations[app.Name] = app.Generation; want != supervisor.Running {
			continue
		}
		revision := m.Get(app.Name, "/env/REVISION")
		m.expect(revision == strconv.Itoa(m.launched[app.Name]), "%s runs revision %s, not %d", app.Name, revision, m.launched[app.Name])
		if app.Kind == "Process" {
			processes += 2
		}
	}
	for _, name := range m.running() {
		_, err := w.Application(name)
		m.expect(err == nil, "%s is not listed", name)
	}
	own := slices.DeleteFunc(m.Processes(), func(pid int) bool {
		line := berthtest.CommandLine(pid)
		return line == "" || strings.Contains(line, "apps supervise") || strings.Contains(line, "docker")
	})
	m.expect(len(own) == processes, "%d processes run, not %d", len(own), processes)
}
