package main

import (
	"errors"
	"io"
	"testing"

	"github.com/berth/berth/command"
)

func TestWhichRepliesFailTheSoak(t *testing.T) {
	const locked = "database is locked (5) (SQLITE_BUSY)"
	for name, c := range map[string]struct {
		reply
		documented, fails bool
	}{
		"a success":                     {reply{data: []byte("{}")}, false, false},
		"a documented refusal":          {reply{failure: command.Errorf(command.QueueFull, "full")}, true, false},
		"another refusal":               {reply{failure: command.Errorf(command.QueueFull, "full")}, false, true},
		"a database error in a success": {reply{data: []byte(locked)}, false, true},
		"a database error in a refusal": {reply{failure: command.Errorf(command.Unavailable, locked)}, true, true},
	} {
		tally := newTally()
		tally.noteBurst(1, true)
		tally.count("write", c.reply, c.documented)
		if err := tally.print(io.Discard); (err != nil) != c.fails {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestWhichGrowthFailsTheSoak(t *testing.T) {
	fresh := gauge{server: footprint{memory: 10, files: 25, goroutines: 12}}
	for name, c := range map[string]struct {
		// lasting is left behind by the load, and passing is not.
		lasting, passing footprint
		fails            bool
	}{
		"none":                      {},
		"memory under load":         {passing: footprint{memory: 20}, fails: true},
		"memory that stays":         {lasting: footprint{memory: 11}, fails: true},
		"a slow leak of files":      {lasting: footprint{files: 30}, fails: true},
		"a slow leak of goroutines": {lasting: footprint{goroutines: 30}, fails: true},
	} {
		load := footprint{memory: 30, files: 100, goroutines: 100}
		var during []gauge
		for i := range gaugesEachSoak {
			part := float64(i) / gaugesEachSoak
			during = append(during, fresh.plus(load, 1).plus(c.lasting, part).plus(c.passing, part))
		}
		after := fresh.plus(c.lasting, 1)
		if err := errors.Join(printFlatness(io.Discard, fresh, during, after), checkIdle(fresh, after)); (err != nil) != c.fails {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func (g gauge) plus(more footprint, part float64) gauge {
	g.server.memory += part * more.memory
	g.server.files += part * more.files
	g.server.goroutines += part * more.goroutines
	return g
}
