package files

import (
	"fmt"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/reconcile"
)

// maxRows limits the different lines or entries of one table or statement file, which each take about 11 bytes.
const maxRows = 50_000_000

// repeats numbers the identical rows of one file. It is a hash table in many
// parts, which grow one at a time so that no growth doubles the memory.
type repeats struct {
	parts [256]part
	// many goes on counting for the rows whose slot is full.
	many    map[xxh3.Uint128]uint32
	rows    int
	scratch []byte
}

// part has, in each slot that is used, 56 bits of a row's hash and 8 that count it.
type part struct {
	slots []uint64
	used  int
}

const countMask = 0xff

// numberByContent sets Repeat to how often the same event has come before.
func (r *repeats) numberByContent(e *reconcile.Event) error {
	r.scratch = decode.Encode(r.scratch[:0], e)
	return r.number(e)
}

// numberByLine counts the lines that would otherwise be taken for corrections of each other.
func (r *repeats) numberByLine(e *reconcile.Event) error {
	r.scratch = append(r.scratch[:0], byte(e.Operation))
	for _, text := range [...]string{e.Reference, e.ProviderID, e.Batch, e.Line} {
		r.scratch = append(append(r.scratch, text...), 0xff)
	}
	return r.number(e)
}

func (r *repeats) number(e *reconcile.Event) error {
	hash := xxh3.Hash128(r.scratch)
	p := &r.parts[byte(hash.Hi)]
	if p.used >= len(p.slots)*17/20 {
		p.grow()
	}
	slot := p.find(hash.Lo)
	count := uint32(*slot & countMask)
	switch count {
	case 0:
		if r.rows++; r.rows > maxRows {
			return fmt.Errorf("it has over the limit of %d million rows: split it", maxRows/1_000_000)
		}
		*slot, p.used = hash.Lo&^countMask|1, p.used+1
	case countMask:
		if r.many == nil {
			r.many = map[xxh3.Uint128]uint32{}
		}
		count += r.many[hash]
		r.many[hash]++
	default:
		*slot++
	}
	e.Repeat += count
	return nil
}

// find returns the slot that has a hash, or the free one where it belongs.
func (p *part) find(hash uint64) *uint64 {
	hash &^= countMask
	i, _ := bits.Mul64(hash, uint64(len(p.slots)))
	for p.slots[i] != 0 && p.slots[i]&^countMask != hash {
		if i++; i == uint64(len(p.slots)) {
			i = 0
		}
	}
	return &p.slots[i]
}

func (p *part) grow() {
	old := p.slots
	p.slots = make([]uint64, len(old)*13/10+8)
	for _, slot := range old {
		if slot != 0 {
			*p.find(slot) = slot
		}
	}
}
