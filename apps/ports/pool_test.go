package ports

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed of the property tests; -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestThePoolAvoidsTheEphemeralRangeWhereThereIsRoom(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first := rapid.IntRange(1024, poolLast).Draw(t, "first")
		ephemeral := span{first, poolLast - rapid.IntRange(0, poolLast-first).Draw(t, "above")}
		pool := poolAround(ephemeral)
		if pool.first < poolFirst || pool.last > poolLast || pool.last-pool.first < smallestPool {
			t.Fatalf("the pool is %v", pool)
		}
		room := max(ephemeral.first-poolFirst, poolLast-ephemeral.last) > smallestPool
		if room && pool.first <= ephemeral.last && ephemeral.first <= pool.last {
			t.Fatalf("%v overlaps %v", pool, ephemeral)
		}
	})
}
