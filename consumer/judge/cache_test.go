package judge

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tieout/tieout/reconcile"
)

func TestTheCacheGivesTheLatestCopyOrNone(t *testing.T) {
	for seed := range uint64(6) {
		random, c := rand.New(rand.NewPCG(seed, 0)), newCache(1<<20)
		latest, hits := map[reconcile.Key]reconcile.Stored{}, 0
		// Few bits make keys share buckets and tags.
		hashOf := func(key reconcile.Key) uint64 { return key.Hash() & []uint64{1<<64 - 1, 0xff_0000_0003}[seed%2] }
		for version := range uint64(20_000) {
			s := reconcile.Stored{Key: reconcile.Key("p1" + strconv.Itoa(random.IntN(3000)))}
			if c.get(hashOf(s.Key), &s) {
				if hits++; s != latest[s.Key] {
					t.Fatalf("seed %d: got version %d of %q, want %d", seed, s.Version, s.Key, latest[s.Key].Version)
				}
			}
			size := random.IntN(300)
			if random.IntN(500) == 0 {
				size = pageBytes - 100 + size
			}
			s.Version, s.Record = version, strings.Repeat(string(rune('a'+version%26)), size)
			if latest[s.Key] = s; c.put(hashOf(s.Key), s.Key, s.Version, []byte(s.Record)) != s.Record {
				t.Fatalf("seed %d: the copy of %q differs", seed, s.Key)
			}
			c.index()
		}
		if hits < 1000 {
			t.Errorf("seed %d: only %d looks found anything", seed, hits)
		}
	}
}

// listedHashes is a store of which a census asks.
type listedHashes struct {
	Store
	sorted []uint64
}

func (s listedHashes) Hashes(_ context.Context, within reconcile.HashRange, limit int) (page []uint64, _ error) {
	for i, _ := slices.BinarySearch(s.sorted, within.First); i < len(s.sorted) && s.sorted[i] <= within.Last && len(page) < limit; i++ {
		page = append(page, s.sorted[i])
	}
	return page, nil
}

func TestTheCensusNeverTakesAStoredCaseForNew(t *testing.T) {
	owned := []int32{0, 1, 3, 6}
	for _, test := range []struct{ bytes, stored, leastNew int }{{1, 0, 990}, {1, 5000, 900}, {1, 100_000, 50}, {4 << 20, 1_200_000, 950}} {
		random, store := rand.New(rand.NewPCG(1, 2)), listedHashes{}
		ownedHash := func() uint64 {
			hashes := reconcile.HashesOf(owned[random.IntN(len(owned))], 7)
			return hashes.First + random.Uint64N(hashes.Last-hashes.First)
		}
		for range test.stored {
			store.sorted = append(store.sorted, ownedHash())
		}
		c := newCensus(test.bytes, owned, 7)
		for range 4 { // steps, which store cases between the pages
			slices.Sort(store.sorted)
			if err := c.advance(t.Context(), store); err != nil {
				t.Fatal(err)
			}
			for range 100 {
				store.sorted = append(store.sorted, ownedHash())
				c.admit(store.sorted[len(store.sorted)-1])
			}
			if i := slices.IndexFunc(store.sorted, c.admit); i >= 0 {
				t.Fatalf("%+v: %d passed for new", test, store.sorted[i])
			}
		}
		seenAsNew := 0
		for range 1000 {
			if c.admit(ownedHash()) {
				seenAsNew++
			}
		}
		if seenAsNew < test.leastNew {
			t.Errorf("%+v: only %d of 1000 new cases need no query", test, seenAsNew)
		}
	}
}
