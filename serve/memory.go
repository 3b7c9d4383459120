package serve

import (
	"runtime/debug"
	"runtime/metrics"
)

const (
	// gcPercent spends a few megabytes, since a busy proxy would otherwise
	// collect its small heap dozens of times a second.
	gcPercent = 400
	// notableBytes is less than a burst of calls allocates, and more than the
	// server's own timers do between two looks.
	notableBytes = 1 << 20
)

// trimmer hands back the memory of a burst of work, once that is over. The
// runtime would hold it for minutes.
type trimmer struct {
	// The counts of bytes ever allocated, as of the last look and the last trim.
	looked, trimmed uint64
}

func (t *trimmer) look() {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	now := sample[0].Value.Uint64()
	if now-t.looked < notableBytes && now-t.trimmed > notableBytes {
		debug.FreeOSMemory()
		debug.FreeOSMemory() // A sync.Pool outlasts one collection.
		t.trimmed = now
	}
	t.looked = now
}
