package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/command"
)

const (
	// An entry takes turns for runTime times -runs, within these bounds.
	runTime          = 180 * time.Millisecond
	fewestTurns      = 3
	mostTurnsEachRun = 5
	// Within its turn, a door that is quick is called several times in a row.
	repeatTime  = 6 * time.Millisecond
	mostRepeats = 7
)

// place is where a call was made: on which size of state, and through which door.
type place struct {
	size string
	door door
}

// sample is one turn at one place, in milliseconds.
type sample struct {
	took, handler float64
	// version is what berth --version took, just beside a read at the shell.
	version float64
}

// timing is what the sweep found of one entry. Each place has a sample for each turn.
type timing struct {
	entry
	command    *command.Command
	samples    map[place][]sample
	replyBytes map[string]int
}

func benchSweep(b *bench) {
	chosen := slices.DeleteFunc(entries(), func(e entry) bool { return !b.chooses(e) })
	if len(chosen) == 0 {
		b.failure = errors.New("-only matches no command")
		return
	}
	report := sweepReport{out: os.Stdout, sizes: []string{small().name}}
	states := []*state{newState(b, small())}
	if !b.smallOnly {
		states, report.sizes = append(states, newState(b, large())), append(report.sizes, large().name)
	}
	report.printHeading()
	for _, e := range chosen {
		if states[0].lacks(e) {
			report.printLine(e.name + " is not in this binary")
		} else {
			report.add(timeEntry(e, states, b.runs))
		}
	}
	report.printVerdicts()
}

func (b *bench) chooses(e entry) bool {
	return b.only.MatchString(e.name) || slices.ContainsFunc(newRegistry("", nil).All(), func(c *command.Command) bool {
		return c.Name == e.name && b.only.MatchString(c.Shell)
	})
}

// lacks reports whether the binary is older than a command, and so does not know its words.
func (s *state) lacks(e entry) bool {
	words, _, _ := strings.Cut(s.find(e.name).Shell, " --")
	help := s.run(s.berth, append(strings.Fields(words), "--help")...)
	return !strings.Contains(help, strings.TrimSpace("berth "+words))
}

func timeEntry(e entry, states []*state, runs int) *timing {
	t := &timing{entry: e, command: states[0].find(e.name), samples: map[place][]sample{}, replyBytes: map[string]int{}}
	type visit struct {
		*state
		door door
	}
	var visits []visit
	for _, s := range states {
		defer s.hub.Take() // It keeps every request.
		for _, d := range doorsOf(t.command) {
			visits = append(visits, visit{s, d})
		}
	}
	if t.command.Risk == command.Read { // A write takes too long for its first call to stand out.
		for _, v := range visits {
			t.call(v.state, v.door)
		}
	}
	var spent time.Duration
	for turn := 0; turn < fewestTurns || turn < runs*mostTurnsEachRun && spent < time.Duration(runs)*runTime; turn++ {
		began := time.Now()
		// In a fixed order, the same door would always find the caches cold.
		for _, i := range rand.Perm(len(visits)) {
			at := place{visits[i].size.name, visits[i].door}
			t.samples[at] = append(t.samples[at], t.turn(visits[i].state, at.door))
		}
		if turn > 0 { // The first may have started a stand-in.
			spent += time.Since(began)
		}
	}
	return t
}

func (t *timing) turn(s *state, d door) sample {
	var calls []reply
	for began := time.Now(); len(calls) == 0 || len(calls) < mostRepeats && time.Since(began) < repeatTime; {
		calls = append(calls, t.call(s, d))
	}
	slices.SortFunc(calls, func(a, b reply) int { return cmp.Compare(a.took, b.took) })
	median := calls[(len(calls)-1)/2]
	found := sample{took: median.took, handler: median.handler}
	if d == shellDoor && t.command.Risk == command.Read {
		version := s.shell(false, "--version")
		version.must("--version")
		found.version = version.took
	}
	return found
}

// call makes one call, which must succeed, between the entry's own steps.
func (t *timing) call(s *state, d door) reply {
	args := arguments{}
	if maps.Copy(args, t.args); t.prepare != nil {
		maps.Copy(args, t.prepare(s))
	}
	r := s.through(d, t.command, args, t.terminal)
	what := fmt.Sprintf("%s, through %s on the %s state", t.name, d, s.size.name)
	if !bytes.Contains(r.must(what), []byte(t.want)) {
		panic(fmt.Sprintf("%s: want %s in %.2000s", what, t.want, r.data))
	}
	if (d == restDoor || d == mcpDoor) && r.header.Get("Server-Timing") == "" {
		panic(what + ": the reply does not give its handler's time")
	}
	if d == shellDoor {
		t.replyBytes[s.size.name] = len(r.data)
	}
	if t.undo != nil {
		t.undo(s)
	}
	return r
}
