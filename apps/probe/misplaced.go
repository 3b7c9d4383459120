package probe

import (
	"net/netip"
	"slices"
	"time"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/command"
)

const (
	lookEvery = 500 * time.Millisecond
	// plainCase is how long an app may sit on a well-known development port.
	// On any other it gets a quarter of its readyTimeout, since it may have
	// opened a side port, for metrics say, and still be booting.
	plainCase = 1500 * time.Millisecond
)

// misplacement watches for an app that listens elsewhere than on its port.
type misplacement struct {
	subject  *Subject
	index    int
	lookedAt time.Time
	found    netip.AddrPort
	since    time.Time
}

// look returns the verdict once the app has been misplaced for long enough.
func (m *misplacement) look() error {
	s := m.subject
	if s.ContainerRuns != nil || time.Since(m.lookedAt) < lookEvery {
		return nil
	}
	m.lookedAt = time.Now()
	listeners, _ := ports.Listening(s.Family.PIDs(), s.Run) // The timeout still comes.
	if found := misplaced(s.App.Ports[m.index], s.Ports[m.index], s.Ports, listeners); found != m.found {
		m.found, m.since = found, m.lookedAt
	}
	patience := s.App.ReadyTimeout / 4
	if isUsual(s.App.Ports[m.index], int(m.found.Port())) {
		patience = plainCase
	}
	if m.lookedAt.Sub(m.since) < patience {
		return nil
	}
	return m.verdict()
}

func (m *misplacement) verdict() error {
	if !m.found.IsValid() {
		return nil
	}
	return wrongPort(m.subject.App, m.index, m.subject.Ports[m.index], m.found)
}

// misplaced returns where an app listens in place of the port that it was
// given. The address is not valid if it holds that port, or shows no other.
func misplaced(port manifest.Port, given int, allGiven []int, listeners ports.Listeners) (found netip.AddrPort) {
	if listeners.Host(given).IsValid() {
		return found
	}
	proven := slices.DeleteFunc(slices.Clone(listeners), func(l ports.Listener) bool { return l.Presumed })
	for _, address := range proven.Own() {
		switch number := int(address.Port()); {
		case number == given, isUsual(port, number) && !slices.Contains(allGiven, number):
			return address
		case !found.IsValid() && !slices.Contains(allGiven, number) && !ports.Ephemeral(number) && !isDebugger(number):
			found = address
		}
	}
	return found
}

// wrongPort explains what misplaced found.
func wrongPort(app *manifest.App, index, given int, found netip.AddrPort) *command.Error {
	if int(found.Port()) == given {
		return command.Errorf(command.StartFailed, "is listening on %v, and not on loopback", found).
			WithHint("have it listen on 127.0.0.1")
	}
	wrong := command.Errorf(command.StartFailed, "was given %d, listening on %d", given, found.Port())
	switch variable := app.Ports[index].Variable; {
	case app.Dotnet:
		return wrong.WithHint(`add --no-launch-profile to its "arguments", and leave its URLs to ASPNETCORE_URLS`)
	case variable == "":
		return wrong.WithHint(`give the port a "variable", and have the app read that`)
	default:
		return wrong.WithHint("have it read $%s, or put the port in its command, as in --port {{%[1]s}}", variable)
	}
}

// isUsual reports whether a server would take this port when told of none. Many
// count upwards from their default until one is free.
func isUsual(port manifest.Port, number int) bool {
	return slices.ContainsFunc([]int{port.DefaultPort, 3000, 4000, 4200, 4321, 5000, 5173, 8000}, func(usual int) bool {
		return usual != 0 && usual <= number && number < usual+5
	}) || number == 8080
}

// isDebugger knows the ports of Delve, the JVM, debugpy and Node.
func isDebugger(number int) bool {
	return slices.Contains([]int{2345, 5005, 5678, 9229, 9230}, number)
}
