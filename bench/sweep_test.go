package main

import (
	"slices"
	"testing"

	"github.com/berth/berth/command"
)

func TestSweepHasEveryCommandOnce(t *testing.T) {
	unswept := map[string]*command.Command{}
	for _, c := range newRegistry("", nil).All() {
		unswept[c.Name] = c
	}
	for _, e := range entries() {
		c := unswept[e.name]
		delete(unswept, e.name)
		if c == nil {
			if e.name != published {
				t.Errorf("the entry %s has no command, or is there twice", e.name)
			}
			continue
		}
		for name := range e.args {
			if !slices.ContainsFunc(c.Params(), func(p command.Param) bool { return p.Name == name }) {
				t.Errorf("%s has no argument %s", e.name, name)
			}
		}
	}
	for name := range unswept {
		t.Errorf("%s has no entry in the sweep; add one to bench/entries.go", name)
	}
}

func TestAMissMustStandOutFromTheNoise(t *testing.T) {
	for want, turns := range map[string][]float64{"": {0.2, 1, 9}, "?": {0.9, 1.2, 1.3}, "!": {1.1, 1.2, 9}} {
		if got := (finding{turns: turns, limit: 1}).mark(); got != want {
			t.Errorf("%v is marked %q, want %q", turns, got, want)
		}
	}
}
