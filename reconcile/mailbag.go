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
	slots    []uint64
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
	slot, _ := b.slotOf([]byte(key))
	return int(uint32(*slot)) - 1
}

// Address returns the number of a case, which it adds if need be.
func (b *Mailbag) Address(key Key) int { return b.address([]byte(key)) }

func (b *Mailbag) address(key []byte) int {
	if 2*len(b.cases) >= len(b.slots) {
		b.grow()
	}
	slot, tag := b.slotOf(key)
	if *slot == 0 {
		b.cases = append(b.cases, addressee{key: b.room(len(key))})
		b.write(key, uint64(len(key)))
		*slot = tag | uint64(len(b.cases))
	}
	return int(uint32(*slot)) - 1
}

// Add copies the first of a run of messages into the bag, and returns the number of its case.
func (b *Mailbag) Add(messages []byte) (n int, rest []byte, err error) {
	key, body, rest, err := cutMessage(messages)
	if err != nil {
		return 0, nil, err
	}
	n = b.address(key)
	at, back := b.room(len(body)), place(0)
	if last := b.cases[n].last; last != 0 {
		back = at - last
	}
	b.write(body, uint64(back), uint64(len(body)))
	b.cases[n].last, b.messages = at, b.messages+1
	return n, rest, nil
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
func (b *Mailbag) slotOf(key []byte) (slot *uint64, tag uint64) {
	// The top of a hash is its partition, which is much the same throughout a bag.
	tag = HashOfKey(key) << 32
	mask := uint64(len(b.slots) - 1)
	for i := tag >> 32; ; i++ {
		slot = &b.slots[i&mask]
		if *slot == 0 || *slot>>32 == tag>>32 && string(b.Key(int(uint32(*slot))-1)) == string(key) {
			return slot, tag
		}
	}
}

func (b *Mailbag) grow() {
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
