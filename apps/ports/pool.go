// Package ports hands out ports that never collide, and tells who listens on them.
package ports

import (
	"iter"
	"math/rand/v2"
)

// The pool lies above the ports that programs pick by default.
const (
	poolFirst = 10_000
	poolLast  = 65_535
	// blockedByBrowsers is the one port of the Fetch standard's list in the pool.
	blockedByBrowsers = 10_080
	// smallestPool is the fewest ports worth staying out of the ephemeral range for.
	smallestPool = 1_000
)

// span is a range of ports, both ends included.
type span struct{ first, last int }

func (s span) contains(port int) bool { return s.first <= port && port <= s.last }

// Ephemeral reports whether the kernel may pick port for a socket that asks for none.
func Ephemeral(port int) bool { return ephemeralSpan().contains(port) }

// candidates yields the pool's ports that are free now. It starts at a random
// one, so that other users and state folders rarely want the same.
func candidates() iter.Seq[int] {
	pool := poolAround(ephemeralSpan())
	return func(yield func(int) bool) {
		size := pool.last - pool.first + 1
		start := rand.IntN(size)
		for i := range size {
			port := pool.first + (start+i)%size
			if port != blockedByBrowsers && Free(port) && !yield(port) {
				return
			}
		}
	}
}

// poolAround picks the larger range that outgoing connections leave alone.
func poolAround(ephemeral span) span {
	pool := span{poolFirst, ephemeral.first - 1}
	if above := (span{max(poolFirst, ephemeral.last+1), poolLast}); above.last-above.first > pool.last-pool.first {
		pool = above
	}
	if pool.last-pool.first < smallestPool {
		return span{poolFirst, poolLast}
	}
	return pool
}
