package reconcile

import (
	"encoding/binary"
	"slices"
	"strings"
)

// Mailbag sorts messages by their case, and numbers the cases from 0 in order of first mention.
// It copies them into large runs of text, so that millions give the garbage collector nothing to follow.
type Mailbag struct {
	// runs hold keys and letters. A letter is the distance back to its case's last, or 0, and a body.
	runs    []string
	filling strings.Builder
	cases   []addressee
	// slots is a hash table. Each used one has the low half of a key's hash, and its case's number plus 1.
	// The top half would not do: it follows the partition.
	slots []uint64
	// fetched only keeps the compiler from dropping reads whose purpose is to be early.
	fetched  uint64
	messages int
}

// place is a run's index times runBytes, plus an offset in it. No letter is at 0, which follows no key.
type place uint64

type addressee struct{ key, last place }

// runBytes is more than the largest key or letter.
const runBytes = 256 << 10

// Cases returns how many cases the bag has.
func (b *Mailbag) Cases() int { return len(b.cases) }

// Messages returns how many messages have been added.
func (b *Mailbag) Messages() int { return b.messages }

// Bytes returns about how much text the bag holds.
func (b *Mailbag) Bytes() int { return max(0, len(b.runs)-1)*runBytes + b.filling.Len() }

// Key returns the key of case number n.
func (b *Mailbag) Key(n int) Key {
	r := b.readerAt(b.cases[n].key)
	return Key(r.sized())
}

// Find returns the number of a case, or -1.
func (b *Mailbag) Find(key Key) int {
	if len(b.slots) == 0 {
		return -1
	}
	return int(uint32(*b.slotOf([]byte(key), uint32(key.Hash())))) - 1
}

// Address returns the number of a case, which it adds if need be.
func (b *Mailbag) Address(key Key) int {
	b.makeSlots(1)
	return b.address([]byte(key), uint32(key.Hash()))
}

func (b *Mailbag) address(key []byte, tag uint32) int {
	slot := b.slotOf(key, tag)
	if *slot == 0 {
		b.cases = append(b.cases, addressee{key: b.room(len(key))})
		b.write(key, uint64(len(key)))
		*slot = uint64(tag)<<32 | uint64(len(b.cases))
	}
	return int(uint32(*slot)) - 1
}

// Add copies a run of messages into the bag, and calls filed with the number of each one's case.
func (b *Mailbag) Add(messages []byte, filed func(n int)) (err error) {
	var group [32]struct {
		key, body []byte
		tag       uint32
	}
	for len(messages) > 0 {
		size := 0
		for ; size < len(group) && len(messages) > 0; size++ {
			m := &group[size]
			if m.key, m.body, messages, err = cutMessage(messages); err != nil {
				return err
			}
			m.tag = uint32(HashOfKey(m.key))
		}
		// Read together, the group's slots come from memory in the time of one.
		b.makeSlots(size)
		for i := range group[:size] {
			b.fetched += b.slots[int(group[i].tag)&(len(b.slots)-1)]
		}
		for i := range group[:size] {
			n := b.address(group[i].key, group[i].tag)
			b.addLetter(&b.cases[n], group[i].body)
			filed(n)
		}
	}
	return nil
}

func (b *Mailbag) addLetter(to *addressee, body []byte) {
	at, back := b.room(len(body)), place(0)
	if to.last != 0 {
		back = at - to.last
	}
	b.write(body, uint64(back), uint64(len(body)))
	to.last, b.messages = at, b.messages+1
}

// AppendMessages appends those of case number n, in the order in which they were added.
func (b *Mailbag) AppendMessages(messages []Message, n int) []Message {
	first := len(messages)
	for at := b.cases[n].last; at != 0; {
		r := b.readerAt(at)
		back := place(r.uvarint())
		if messages, at = append(messages, Message(r.sized())), at-back; back == 0 {
			break
		}
	}
	slices.Reverse(messages[first:])
	return messages
}

// Reset empties the bag. The keys and messages that it has given out stay as they are.
func (b *Mailbag) Reset() {
	if len(b.cases) == 0 {
		return
	}
	// A table that one large step has grown would cost every small one its size.
	if clear(b.slots); len(b.slots) > 64*len(b.cases) {
		b.slots = nil
	}
	last := b.runs[len(b.runs)-1]
	clear(b.runs)
	b.runs, b.cases, b.messages = append(b.runs[:0], last), b.cases[:0], 0
}

func (b *Mailbag) readerAt(at place) reader { return reader{rest: b.runs[at/runBytes][at%runBytes:]} }

// room returns where write will put a text of this size.
func (b *Mailbag) room(size int) place {
	if len(b.runs) == 0 || b.filling.Len()+2*binary.MaxVarintLen64+size > runBytes {
		b.filling.Reset()
		b.filling.Grow(runBytes)
		b.runs = append(b.runs, "")
	}
	return place((len(b.runs)-1)*runBytes + b.filling.Len())
}

// write adds a number or two, then a text.
func (b *Mailbag) write(text []byte, numbers ...uint64) {
	prefix := make([]byte, 0, 2*binary.MaxVarintLen64)
	for _, n := range numbers {
		prefix = binary.AppendUvarint(prefix, n)
	}
	b.filling.Write(prefix)
	b.filling.Write(text)
	b.runs[len(b.runs)-1] = b.filling.String()
}

// slotOf returns the slot that has a key, or the free one where it belongs.
func (b *Mailbag) slotOf(key []byte, tag uint32) *uint64 {
	for i := int(tag); ; i++ {
		slot := &b.slots[i&(len(b.slots)-1)]
		if *slot == 0 || uint32(*slot>>32) == tag && string(b.Key(int(uint32(*slot))-1)) == string(key) {
			return slot
		}
	}
}

// makeSlots keeps a third of the table free, with up to 32 more cases in it.
func (b *Mailbag) makeSlots(more int) {
	if 3*(len(b.cases)+more) <= 2*len(b.slots) {
		return
	}
	old := b.slots
	b.slots = make([]uint64, max(64, 2*len(old)))
	mask := uint64(len(b.slots) - 1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		i := slot >> 32
		for b.slots[i&mask] != 0 {
			i++
		}
		b.slots[i&mask] = slot
	}
}
