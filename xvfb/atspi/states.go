package atspi

// states is a set of AtspiStateType.
type states []uint32

// The states, by their numbers in the protocol.
const (
	active        = 1
	busy          = 3
	checked       = 4
	editable      = 7
	enabled       = 8
	expandable    = 9
	expanded      = 10
	focusable     = 11
	focused       = 12
	modal         = 16
	pressed       = 20
	selected      = 23
	sensitive     = 24
	showing       = 25
	visible       = 30
	indeterminate = 32
	required      = 33
	invalid       = 36
)

func (s states) has(state int) bool { return state/32 < len(s) && s[state/32]>>(state%32)&1 != 0 }

// names leaves out what holds for nearly every element.
func (s states) names() []string {
	names := []string{}
	for _, state := range []struct {
		name  string
		holds bool
	}{
		{"disabled", !s.has(enabled) && !s.has(sensitive)},
		{"editable", s.has(editable)}, {"focused", s.has(focused)}, {"checked", s.has(checked)},
		{"indeterminate", s.has(indeterminate)}, {"pressed", s.has(pressed)}, {"selected", s.has(selected)},
		{"expanded", s.has(expanded)}, {"collapsed", s.has(expandable) && !s.has(expanded)},
		{"active", s.has(active)}, {"modal", s.has(modal)}, {"busy", s.has(busy)},
		{"required", s.has(required)}, {"invalid", s.has(invalid)},
	} {
		if state.holds {
			names = append(names, state.name)
		}
	}
	return names
}
