package proc

import "time"

// Usage is what some processes use together.
type Usage struct {
	// CPU is their time so far, with that of the children they have waited for.
	CPU time.Duration
	// Resident counts a page once for each process that shares it.
	Resident int64
}

// PIDsSince is PIDs from any reading that began after the given time, so that
// a round over many families needs only one.
func (f *Family) PIDsSince(asked time.Time) []int { return pidsOf(f.members().asOf(asked)) }
