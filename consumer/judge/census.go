package judge

import (
	"context"
	"math/bits"

	"github.com/tieout/tieout/reconcile"
)

// census is a Bloom filter of the stored cases, so that a new one needs no query. It is taken a page
// of hashes at a time, and vouches only for those that it has passed.
type census struct {
	words []uint64
	// left holds the ranges that are still to be counted, in order.
	left []reconcile.HashRange
	// room is how many more cases are worth counting. Past that it stops, and stays right about the rest.
	room int
}

const (
	censusPage = 500_000
	// With fewer bits than this for each case, over a tenth of new ones would pass for known.
	leastBitsPerCase = 5
)

// newCensus takes the partitions in order.
func newCensus(bytes int, owned []int32, partitions int32) census {
	c := census{words: make([]uint64, max(1024, bytes/8))}
	c.room = len(c.words) * 64 / leastBitsPerCase
	for _, partition := range owned {
		hashes := reconcile.HashesOf(partition, partitions)
		if last := len(c.left) - 1; last >= 0 && c.left[last].Last+1 == hashes.First {
			c.left[last].Last = hashes.Last
		} else {
			c.left = append(c.left, hashes)
		}
	}
	return c
}

// advance counts a page. No Save may be under way, or its cases could be missed.
func (c *census) advance(ctx context.Context, store Store) error {
	for wanted := min(censusPage, c.room); wanted > 0 && len(c.left) > 0; {
		hashes, err := store.Hashes(ctx, c.left[0], wanted)
		if err != nil {
			return err
		}
		for _, hash := range hashes {
			c.set(hash)
		}
		if len(hashes) == wanted && hashes[wanted-1] < c.left[0].Last {
			c.left[0].First = hashes[wanted-1] + 1
		} else {
			c.left = c.left[1:]
		}
		wanted, c.room = wanted-len(hashes), c.room-len(hashes)
	}
	return nil
}

func (c *census) isCounting() bool { return len(c.left) > 0 && c.room > 0 }

func (c *census) covers(hash uint64) bool { return len(c.left) == 0 || hash < c.left[0].First }

// bitsOf keeps a case's bits in one word, so that a look costs one read of memory.
func (c *census) bitsOf(hash uint64) (word *uint64, mask uint64) {
	// The top of a hash is its partition, so it is stirred first.
	i, stirred := bits.Mul64(hash*0x9e3779b97f4a7c15, uint64(len(c.words)))
	return &c.words[i], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(stirred>>58)
}

func (c *census) set(hash uint64) {
	word, mask := c.bitsOf(hash)
	*word |= mask
}

// admit counts a case that is about to be stored, and reports whether it is sure that none with this hash has been.
func (c *census) admit(hash uint64) (isNew bool) {
	if !c.covers(hash) {
		return false
	}
	word, mask := c.bitsOf(hash)
	isNew = *word&mask != mask
	*word |= mask
	return isNew
}
