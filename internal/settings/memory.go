package settings

import (
	"fmt"
	"math"
	"runtime/debug"
)

// Memory says how the service shares out what it may use, in bytes.
type Memory struct {
	// Heap is what the Go runtime is held to. The rest is for the program's own text, and for overshoot.
	Heap int64
	// Cache is for stored cases, and Step for the work in hand.
	Cache, Step int
}

const (
	defaultMemory, leastMemory = 1 << 30, 256 << 20
	// largestStep is where larger inserts stop being cheaper.
	largestStep = 256 << 20
)

// givenLimit is GOMEMLIMIT, as the runtime has read it.
var givenLimit = debug.SetMemoryLimit(-1)

// Memory takes GOMEMLIMIT for the whole process's limit.
func (s Settings) Memory() (Memory, error) { return shareMemory(givenLimit, s.CacheMiB) }

func shareMemory(limit int64, cacheMiB string) (m Memory, err error) {
	whole := int(limit)
	if limit == math.MaxInt64 {
		whole = defaultMemory
	}
	if whole < leastMemory {
		return m, fmt.Errorf("GOMEMLIMIT is %d MiB: the service needs at least %d", whole>>20, leastMemory>>20)
	}
	m.Cache = whole*3/8 - 64<<20
	if cacheMiB != "" {
		if m.Cache, err = number("TIEOUT_CACHE_MIB", cacheMiB, 1<<20); err != nil {
			return m, err
		}
		if m.Cache <<= 20; limit == math.MaxInt64 {
			whole = max(whole, 2*m.Cache)
		} else if 2*m.Cache > whole {
			return m, fmt.Errorf("TIEOUT_CACHE_MIB is over half of GOMEMLIMIT, which is %d MiB: lower it, or leave it unset", whole>>20)
		}
	}
	m.Heap, m.Step = int64(whole)*7/8-32<<20, min(whole/6, largestStep)
	return m, nil
}
