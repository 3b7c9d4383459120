// Package doctor checks what berth needs of the machine, and gives the fix for
// each thing that is amiss.
//
// A check only looks: it changes nothing, starts no daemon, and talks over Unix
// sockets alone.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/home"
	"github.com/berth/berth/serve"
)

// patience is for all the checks together, since they run side by side.
const patience = 8 * time.Second

// State is the outcome of a check.
type State string

// The states.
const (
	OK State = "ok"
	// Absent is for an optional part that is not there.
	Absent State = "absent"
	// Skipped is for what could be checked only over a network.
	Skipped State = "skipped"
	// Warning is for a fault that leaves most of berth working.
	Warning State = "warning"
	// Failed is for a fault in what every user needs.
	Failed State = "failed"
)

// Check is what was found of one part.
type Check struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Report has every check, always in the same order.
type Report struct {
	Release string  `json:"release"`
	Checks  []Check `json:"checks"`
}

func (s State) because(format string, args ...any) Check {
	return Check{State: s, Detail: fmt.Sprintf(format, args...)}
}

// from explains a state by an error, whose hint is the fix.
func (s State) from(err error) Check {
	failure := command.AsError(err)
	return Check{State: s, Detail: failure.Message, Fix: failure.Hint}
}

func (c Check) withFix(format string, args ...any) Check {
	c.Fix = fmt.Sprintf(format, args...)
	return c
}

func silent(what string) Check { return Warning.because("%s did not answer within %v", what, patience) }

func outOfTime(ctx context.Context) bool { return errors.Is(ctx.Err(), context.DeadlineExceeded) }

// exam is one run of the checks.
type exam struct {
	dir     home.Dir
	server  *serve.Service
	release string
	call    *command.Call
}

// Command is berth doctor.
func Command(dir home.Dir, server *serve.Service, release string) *command.Command {
	return command.New(command.Spec{
		Name: "check_machine", Shell: "doctor", Risk: command.Read,
		Summary: "Check what berth needs of this machine, and give the fix for each fault",
		Description: "It checks git, the state folder, the server, Docker, Xvfb, D-Bus and the keyring, changes nothing, and uses no network. " +
			"It fails only if something that every user needs is broken.",
		Examples: []string{"berth doctor", "berth doctor --json"},
	}, func(ctx context.Context, call *command.Call, _ struct{}) (Report, error) {
		report := exam{dir, server, release, call}.run(ctx)
		if err := ctx.Err(); err != nil {
			return Report{}, err
		}
		return report, report.failure()
	}, showReport)
}

func (e exam) run(ctx context.Context) Report {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	parts := []struct {
		name  string
		check func(context.Context) Check
	}{
		{"git", e.git}, {"state", e.stateFolder}, {"database", e.database}, {"server", e.serverState}, {"docker", e.docker},
		{"xvfb", e.xvfb}, {"dbus", e.dbus}, {"at-spi", e.accessibility}, {"keyring", e.keyring},
	}
	report := Report{Release: e.release, Checks: make([]Check, len(parts))}
	var checking sync.WaitGroup
	for i, part := range parts {
		checking.Go(func() {
			report.Checks[i] = part.check(ctx)
			report.Checks[i].Name = part.name
		})
	}
	checking.Wait()
	return report
}

func (r Report) failure() error {
	var failed, excerpt []string
	for _, check := range r.Checks {
		if check.State == Failed {
			failed = append(failed, check.Name)
		}
	}
	if len(failed) == 0 {
		return nil
	}
	for _, line := range r.lines() {
		excerpt = append(excerpt, line[0].Value+line[1].Value)
	}
	return command.Errorf(command.PreconditionFailed, "something that berth needs is broken: %s", strings.Join(failed, ", ")).
		WithDetails(r, excerpt...).WithHint("apply the fix under each line that says failed, and run berth doctor again")
}

// lines aligns by itself, since an error's excerpt cannot hold a table.
func (r Report) lines() (lines [][2]command.Text) {
	const margin = "%-9s%-10s"
	tones := map[State]command.Tone{OK: command.Good, Absent: command.Faint, Skipped: command.Faint, Warning: command.Caution, Failed: command.Bad}
	for _, check := range r.Checks {
		lines = append(lines, [2]command.Text{tones[check.State].Of(fmt.Sprintf(margin, check.State, check.Name)), command.Plain.Of(check.Detail)})
		if check.Fix != "" {
			lines = append(lines, [2]command.Text{command.Faint.Of(fmt.Sprintf(margin+"fix: ", "", "")), command.Plain.Of(check.Fix)})
		}
	}
	return lines
}

func showReport(view *command.View, report Report) {
	for _, line := range report.lines() {
		view.Line(line[:]...)
	}
}
