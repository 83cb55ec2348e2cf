package settings

import (
	"math"
	"strings"
	"testing"
)

func TestMemoryIsSharedOutWithinTheLimit(t *testing.T) {
	const unset = math.MaxInt64
	for _, test := range []struct {
		limit             int64
		cacheMiB, refusal string
		heap, cache       int // MiB
	}{
		{limit: unset, heap: 864, cache: 320},
		{limit: 256 << 20, heap: 192, cache: 32},
		{limit: 4 << 30, heap: 3552, cache: 1472},
		{limit: unset, cacheMiB: "32", heap: 864, cache: 32},
		{limit: unset, cacheMiB: "2048", heap: 3552, cache: 2048},
		{limit: 1 << 30, cacheMiB: "513", refusal: "TIEOUT_CACHE_MIB is over half of GOMEMLIMIT"},
		{limit: 128 << 20, refusal: "GOMEMLIMIT is 128 MiB"},
	} {
		m, err := shareMemory(test.limit, test.cacheMiB)
		if test.refusal != "" && (err == nil || !strings.Contains(err.Error(), test.refusal)) ||
			test.refusal == "" && (err != nil || m.Heap != int64(test.heap)<<20 || m.Cache != test.cache<<20) {
			t.Errorf("%+v: got %+v and %v", test, m, err)
		}
	}
}
