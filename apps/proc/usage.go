package proc

import "time"

// Usage is what some processes use together.
type Usage struct {
	// CPU is their time so far, with that of the children they have waited for.
	CPU time.Duration
	// Resident counts a page once for each process that shares it.
	Resident int64
}
