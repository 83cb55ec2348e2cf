package judge

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strings"

	"github.com/tieout/tieout/reconcile"
)

// cache holds the cases that were stored last. It is a log whose oldest page is dropped for each new
// one, and an index into it. A page never changes, so records are read in place, and has no pointers.
type cache struct {
	pages   []string
	filling strings.Builder
	// filled numbers the page that is filling, from 1. A place is that times pageBytes, plus an offset.
	filled uint64
	// buckets has, in each slot that is used, a tag from the key's hash and a place. One bucket is one line of the processor's cache.
	buckets [][8]uint64
	// unindexed holds what has been put since the last index. Indexed all together, its reads of memory overlap.
	unindexed []placed
}

// placed is where a case was put, or 0 if it was too large.
type placed struct{ hash, place uint64 }

const (
	pageBytes = 256 << 10
	// An entry is a version, the sizes of a key and a record, the key and the record.
	entryHeader = 8 + 4 + 4
	// placeBits outlasts any process: 2^52 bytes are over a year at 100 MB a second.
	placeBits = 52
	placeMask = 1<<placeBits - 1
	// bytesPerSlot is below the size of the average case, so that buckets are seldom full.
	bytesPerSlot = 110
)

func newCache(bytes int) cache {
	slots := bytes / (bytesPerSlot + 8)
	return cache{pages: make([]string, max(2, slots*bytesPerSlot/pageBytes)), buckets: make([][8]uint64, max(64, slots/8))}
}

func (c *cache) bucketOf(hash uint64) (bucket *[8]uint64, tag uint64) {
	// The top of a hash is its partition.
	i, _ := bits.Mul64(hash<<24, uint64(len(c.buckets)))
	return &c.buckets[i], hash << placeBits
}

// read returns the entry that a slot points to, unless its page is gone.
func (c *cache) read(slot uint64) (s reconcile.Stored, kept bool) {
	page := slot & placeMask / pageBytes
	if page == 0 || page+uint64(len(c.pages)) <= c.filled {
		return s, false
	}
	entry := c.pages[page%uint64(len(c.pages))][slot%pageBytes:]
	header := []byte(entry[:entryHeader])
	keyEnd := entryHeader + binary.LittleEndian.Uint32(header[8:])
	record := entry[keyEnd : keyEnd+binary.LittleEndian.Uint32(header[12:])]
	return reconcile.Stored{Key: reconcile.Key(entry[entryHeader:keyEnd]), Version: binary.LittleEndian.Uint64(header), Record: record}, true
}

// get fills in s from its key, and reports whether it could. All that has been put must have been indexed.
func (c *cache) get(hash uint64, s *reconcile.Stored) bool {
	bucket, tag := c.bucketOf(hash)
	for _, slot := range bucket {
		if slot&^placeMask != tag {
			continue
		}
		if found, kept := c.read(slot); kept && found.Key == s.Key {
			s.Version, s.Record = found.Version, found.Record
			return true
		}
	}
	return false
}

// index leaves no older copy of a case to be found: it has the same tag, and a bucket has each tag once.
func (c *cache) index() {
	for _, p := range c.unindexed {
		bucket, tag := c.bucketOf(p.hash)
		// The slot with this tag counts as the oldest of all.
		oldest := uint64(math.MaxUint64)
		for i, slot := range bucket {
			age := slot&placeMask + 1
			if slot&^placeMask == tag && slot != 0 {
				age = 0
			}
			oldest = min(oldest, age<<3|uint64(i))
		}
		bucket[oldest&7] = tag | p.place
	}
	c.unindexed = c.unindexed[:0]
}

// put keeps a case, and returns a copy of its record.
func (c *cache) put(hash uint64, key reconcile.Key, version uint64, record []byte) string {
	size := entryHeader + len(key) + len(record)
	if size > pageBytes {
		c.unindexed = append(c.unindexed, placed{hash, 0})
		return string(record)
	}
	if c.filling.Len() == 0 || c.filling.Len()+size > pageBytes {
		c.filling.Reset()
		c.filling.Grow(pageBytes)
		c.filled++
	}
	c.unindexed = append(c.unindexed, placed{hash, (c.filled*pageBytes + uint64(c.filling.Len())) & placeMask})

	var header [entryHeader]byte
	binary.LittleEndian.PutUint64(header[:], version)
	binary.LittleEndian.PutUint32(header[8:], uint32(len(key)))
	binary.LittleEndian.PutUint32(header[12:], uint32(len(record)))
	c.filling.Write(header[:])
	c.filling.WriteString(string(key))
	c.filling.Write(record)
	page := c.filling.String()
	c.pages[c.filled%uint64(len(c.pages))] = page
	return page[len(page)-len(record):]
}
